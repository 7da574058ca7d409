"""Finds a moving arm on its trajectory. Lag along the path is no distance from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hardware_guard_ros.motion.bodies import Bodies
from hardware_guard_ros.motion.plan import Held
from hardware_guard_ros.motion.robot import Arm, Posture
from hardware_guard_ros.motion.shapes import CORNERS, moved
from hardware_guard_ros.motion.trajectory import Array, Trajectory

SLACK = 0.25  # of path_m: the arm may be anywhere on the path that is this near
AHEAD_S = 1.0
AROUND_S = 0.5
SPEED_FACTOR = 1.5
SPEED_MARGIN = 0.05


class Place(NamedTuple):
    earliest_s: float
    latest_s: float
    off_path_m: float
    too_fast: int | None  # the joint


def too_fast(speeds: Sequence[float], expected: Array) -> int | None:
    excess = np.array(speeds) - (SPEED_FACTOR * expected + SPEED_MARGIN)
    return int(excess.argmax()) if excess.max() > 0 else None


class Straying:
    """How far any point of an arm is, in one posture, from where it is in another."""

    def __init__(self, bodies: Bodies, arm: Arm, posture: Posture) -> None:
        self.reach = bodies.reach(arm)
        self._robot, self._arm = bodies.robot, arm
        self._posture = posture
        own = [body for body in bodies.all if body.arm == arm.name]
        self._corners = {}  # of a box around all that each joint carries
        for joint in {body.joint for body in own}:
            points = np.concatenate([body.points for body in own if body.joint == joint])
            self._corners[joint] = (points.min(0) + points.max(0)) / 2 + CORNERS * np.ptp(
                points, axis=0
            )

    def between(self, a: Array, b: Array, held: Held | None) -> float:
        arm, robot = self._arm, self._robot
        carried = list(self._corners.items())
        if held:
            carried.append((arm.tool_joint, moved(arm.tool, CORNERS * held.size)))

        def corners(q: Array) -> Array:
            joints = self._posture.set(robot.configuration({arm.name: q})).joints
            return np.array([moved(joints[joint], points) for joint, points in carried])

        return float(np.linalg.norm(corners(a) - corners(b), axis=2).max())


class Tracker:
    def __init__(
        self,
        trajectory: Trajectory,
        straying: Straying,
        path_m: float,
        held: Held | None,
    ) -> None:
        assert trajectory.velocities is not None
        self._times, self._positions = trajectory.times, trajectory.positions
        self._speeds = np.abs(trajectory.velocities)
        self._straying, self._held = straying, held
        self._reach, self._slack_m = straying.reach, SLACK * path_m
        self._corners = trajectory.positions * self._reach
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
        return Place(
            self._earliest_s,
            max(self._latest_s, self._earliest_s),
            self._straying.between(q, start + shares[best] * (end - start), self._held),
            too_fast(speeds, planned),
        )

    def _segments(self, from_s: float, to_s: float) -> slice:
        first, last = np.searchsorted(self._times[1:-1], [from_s, max(from_s, to_s)], side="right")
        return slice(int(first), int(last) + 1)

    def _time(self, segment: int, share: float) -> float:
        start, end = self._times[segment], self._times[segment + 1]
        return float(start + min(max(share, 0.0), 1.0) * (end - start))
