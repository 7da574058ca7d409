"""The space that bodies take as the joints follow a path."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hardware_guard_ros.motion.bodies import Body
from hardware_guard_ros.motion.robot import Posture
from hardware_guard_ros.motion.trajectory import Array

CELL_M = 0.16  # the most that any link moves within one cell
MAX_CELLS = 256


@dataclass(frozen=True)
class Path:
    """Straight lines between configurations of the whole robot."""

    knots: Array  # rising; a distance or a time
    corners: Array
    pad_m: float = 0.0  # how far a link may be from them, on the true curve


class Sweep:
    """A path, cut into cells. Places on it are in metres of the fastest link's greatest travel."""

    def __init__(
        self, path: Path, bodies: Sequence[Body], posture: Posture, pace: float = 0.0
    ) -> None:
        """`pace` is the most knots a second at which the path will be taken."""
        self.path, self.bodies = path, bodies
        self.reach = np.array([body.reach for body in bodies])
        steps = np.diff(path.corners, axis=0)
        lengths = np.maximum(np.abs(steps) @ self.reach.max(axis=0), 1e-9)
        self.places = np.concatenate([[0.0], np.cumsum(lengths)])
        self.length = float(self.places[-1])
        self._places: list[float] = self.places.tolist()
        self._slopes = steps / lengths[:, None]
        self.top_rate = pace * float((lengths / np.diff(path.knots)).max())  # places a second
        self._posture = posture
        self._joints: dict[float, list[Any]] = {}

        count = min(int(self.length / CELL_M) + 1, MAX_CELLS)
        self.half = self.length / count / 2
        self.middles: list[float] = [(2 * i + 1) * self.half for i in range(count)]
        # [cell, joint]: the most that the joint turns for each unit of place.
        self.turns = (
            np.abs(self._slopes).repeat(count, axis=0) if len(steps) == 1 else self._turns()
        )
        frames = np.array([[j.homogeneous for j in self.joints(at)] for at in self.middles])
        carried = frames[:, [body.joint for body in bodies], :3]
        centers = np.array([body.center for body in bodies])
        # [cell, body]: spheres that hold each body throughout the cell.
        self.centers = (carried[..., :3] @ centers[..., None])[..., 0] + carried[..., 3]
        self.radii = np.array([body.radius for body in bodies])

    def joints(self, place: float) -> list[Any]:
        if (found := self._joints.get(place)) is None:
            i = bisect_right(self._places, place, 1, len(self._places) - 1) - 1
            q = self.path.corners[i] + self._slopes[i] * (place - self._places[i])
            found = self._joints[place] = self._posture.set(q).copy()
        return found

    @property
    def visited(self) -> list[float]:
        return list(self._joints)

    def where(self, body: Body, place: float) -> Any:
        return self.joints(place)[body.joint] * body.shape.placement

    def knot(self, place: float) -> float:
        return float(np.interp(place, self.places, self.path.knots))

    def _turns(self) -> Array:
        middles, inner = np.array(self.middles), self.places[1:-1]
        firsts = np.searchsorted(inner, middles - self.half, side="right")
        lasts = np.searchsorted(inner, middles + self.half, side="left")
        turns = np.abs(self._slopes)
        return np.array(
            [turns[i : max(i, j) + 1].max(axis=0) for i, j in zip(firsts, lasts, strict=True)]
        )
