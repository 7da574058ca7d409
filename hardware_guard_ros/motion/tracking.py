"""Finds a moving arm on its trajectory. Lag along the path is no distance from it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hardware_guard_ros.motion.trajectory import Array, Trajectory

AHEAD_S = 1.0
AROUND_S = 0.5
SPEED_FACTOR = 1.5
SPEED_NOISE = 0.1


class Place(NamedTuple):
    earliest_s: float
    latest_s: float
    off_path_m: float
    too_fast: int | None  # the joint


class Tracker:
    def __init__(
        self,
        trajectory: Trajectory,
        reach_m: Array,
        slack_m: float,
        displacement_m: Callable[[Array, Array], float],
    ) -> None:
        """`reach_m` is the most that each joint moves any link, for each radian.

        The arm may be anywhere within `slack_m` of the nearest place on the path.
        """
        assert trajectory.velocities is not None
        self._times, self._positions = trajectory.times, trajectory.positions
        self._speeds = np.abs(trajectory.velocities)
        self._reach, self._slack_m, self._displacement_m = reach_m, slack_m, displacement_m
        self._corners = trajectory.positions * reach_m
        self._edges = np.diff(self._corners, axis=0)
        self._lengths = np.maximum(np.linalg.norm(self._edges, axis=1), 1e-9)
        self._earliest_s = self._latest_s = 0.0

    def locate(self, positions: Sequence[float], speeds: Sequence[float]) -> Place:
        q = np.array(positions)
        # Only from where it has surely been: a path may cross itself, and an arm never goes back.
        near = self._segments(self._earliest_s, self._latest_s + AHEAD_S)
        edges, lengths = self._edges[near], self._lengths[near]
        offsets = q * self._reach - self._corners[near]
        along = np.einsum("ij,ij->i", offsets, edges) / lengths**2
        shares = along.clip(0, 1)
        distances = np.linalg.norm(offsets - shares[:, None] * edges, axis=1)
        best = int(distances.argmin())
        fitting = np.flatnonzero(distances <= distances[best] + self._slack_m)
        first, last = fitting[0], fitting[-1]
        earliest_s = self._time(near.start + first, along[first] - self._slack_m / lengths[first])
        self._earliest_s = max(self._earliest_s, earliest_s)
        self._latest_s = self._time(near.start + last, along[last] + self._slack_m / lengths[last])

        corner = near.start + best
        start, end = self._positions[corner], self._positions[corner + 1]
        around = self._segments(self._earliest_s - AROUND_S, self._latest_s + AROUND_S)
        planned = self._speeds[around.start : around.stop + 1].max(axis=0)
        excess = np.array(speeds) - (SPEED_FACTOR * planned + SPEED_NOISE)
        return Place(
            self._earliest_s,
            max(self._latest_s, self._earliest_s),
            self._displacement_m(q, start + shares[best] * (end - start)),
            int(excess.argmax()) if excess.max() > 0 else None,
        )

    def _segments(self, from_s: float, to_s: float) -> slice:
        first, last = np.searchsorted(self._times[1:-1], [from_s, max(from_s, to_s)], side="right")
        return slice(int(first), int(last) + 1)

    def _time(self, segment: int, share: float) -> float:
        start, end = self._times[segment], self._times[segment + 1]
        return float(start + min(max(share, 0.0), 1.0) * (end - start))
