"""The space that bodies take as the joints follow a path."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hardware_guard_ros.motion.bodies import Body
from hardware_guard_ros.motion.robot import Posture
from hardware_guard_ros.motion.trajectory import Array

CELL_M = 0.5  # the most that all links together move within one cell
MAX_HALVINGS = 8


@dataclass(frozen=True)
class Path:
    """Straight lines between configurations of the whole robot."""

    knots: Array  # rising; a distance or a time
    corners: Array
    pad_m: float = 0.0  # how far a link may be from them, on the true curve


class Sweep:
    """A path, halved again and again into cells. A place on it runs from 0 to 1, by link travel."""

    def __init__(
        self, path: Path, bodies: Sequence[Body], posture: Posture, pace: float = 0.0
    ) -> None:
        """`pace` is the most knots a second at which the path will be taken."""
        self.path, self.bodies = path, bodies
        self.reach = np.array([body.reach for body in bodies])
        steps = path.corners[1:] - path.corners[:-1]
        travel = np.maximum(np.abs(steps) @ self.reach.max(axis=0), 1e-12)
        travel_m = float(travel.sum())
        shares = travel / travel_m
        self.places = np.concatenate([[0.0], shares.cumsum()])
        self.rates: Array = shares / (path.knots[1:] - path.knots[:-1])  # places for each knot
        self.top_rate = pace * float(self.rates.max())  # places a second
        self._places: list[float] = self.places.tolist()
        self._slopes = steps / shares[:, None]
        self._posture = posture
        self.visited: dict[float, list[Any]] = {}

        count = 2 ** min(max(math.ceil(math.log2(travel_m / CELL_M)), 0), MAX_HALVINGS)
        self.half: float = 0.5 / count
        self.middles: list[float] = [(2 * i + 1) * self.half for i in range(count)]
        # [cell, joint]: the most that the joint turns for each unit of place.
        self.turns = (
            np.abs(self._slopes).repeat(count, axis=0) if len(steps) == 1 else self._turns()
        )
        frames = np.array([[j.homogeneous for j in self.joints(at)] for at in self.middles])
        carried = frames[:, [body.joint for body in bodies], :3]
        centers = np.array([body.center for body in bodies])
        # [cell, body]: spheres that hold each body at the cell's middle.
        self.centers = np.einsum("cbij,bj->cbi", carried[..., :3], centers) + carried[..., 3]
        self.radii = np.array([body.radius for body in bodies])

    def joints(self, place: float) -> list[Any]:
        if (found := self.visited.get(place)) is None:
            i = bisect_right(self._places, place, 1, len(self._places) - 1) - 1
            q = self.path.corners[i] + self._slopes[i] * (place - self._places[i])
            found = self.visited[place] = self._posture.set(q).copy()
        return found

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
