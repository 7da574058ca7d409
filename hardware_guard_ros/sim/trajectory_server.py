"""The sim's joint trajectory controller."""

from typing import Any

import numpy as np
from control_msgs.action import FollowJointTrajectory

from hardware_guard_ros.motion.trajectory import Array, Trajectory
from hardware_guard_ros.sim.plant import Plant
from hardware_guard_ros.sim.server import Server

FEEDBACK_S = 0.05
STOPPED_VELOCITY = 0.01
Result = FollowJointTrajectory.Result


class TrajectoryServer(Server):
    def __init__(self, node: Any, name: str, plant: Plant, columns: dict[str, int]) -> None:
        self.names = list(columns)
        self._curve: Trajectory | None = None
        self._fed_back_s = 0.0
        super().__init__(node, FollowJointTrajectory, name, plant, list(columns.values()))

    def valid(self, goal: Any) -> bool:
        points, count = goal.trajectory.points, len(self.names)
        if not points or sorted(goal.trajectory.joint_names) != sorted(self.names):
            return False
        shapes = {(len(p.positions), len(p.velocities), len(p.accelerations)) for p in points}
        if shapes not in ({(count, 0, 0)}, {(count, count, 0)}, {(count, count, count)}):
            return False
        numbers = np.array([[*p.positions, *p.velocities, *p.accelerations] for p in points])
        times = np.array([_seconds(point.time_from_start) for point in points])
        at_rest = np.all(np.abs(points[-1].velocities) < 1.2e-7)  # a float's epsilon
        sane = np.all(np.abs(numbers) < 1e9)  # and so no NaN
        return bool(sane and at_rest and times[0] >= 0 and np.all(np.diff(times) > 0))

    def begin(self, goal: Any) -> None:
        sent = goal.trajectory
        order = [sent.joint_names.index(name) for name in self.names]
        times = np.array([_seconds(point.time_from_start) for point in sent.points])
        if stamp_s := _seconds(sent.header.stamp):
            times += stamp_s - self.plant.time_s
        # What is already due is skipped; the last point is then reached as fast as limits allow.
        times[-1] = max(times[-1], 1e-3)
        due = times <= 0
        now = (self.plant.positions, self.plant.velocities, np.zeros_like(self.plant.positions))
        tables = []
        for field, present in zip(("positions", "velocities", "accelerations"), now, strict=True):
            rows = np.array([getattr(point, field) for point in sent.points])
            tables.append(
                np.vstack([present[self.columns], rows[~due][:, order]]) if rows.size else None
            )
        assert tables[0] is not None
        self._curve = Trajectory(np.concatenate([[0], times[~due]]), tables[0], *tables[1:])
        self._path_tolerance = self._tolerances(goal.path_tolerance)
        self._goal_tolerance = self._tolerances(goal.goal_tolerance)
        self._late_s = self._curve.duration_s + (_seconds(goal.goal_time_tolerance) or np.inf)
        self._fed_back_s = 0.0

    def hold(self) -> None:
        self._curve = None

    def preempted(self) -> Any:
        return Result(error_code=Result.INVALID_GOAL, error_string="preempted by a new goal")

    def setpoint(self, dt: float) -> tuple[Array, Array] | None:
        """Where the joints should be after this tick, and their speed. None: come to rest."""
        if self._curve is None:
            return None
        times = np.minimum([self.elapsed_s, self.elapsed_s + dt], self._curve.duration_s)
        self.elapsed_s += dt
        before, after = self._curve.at(times)
        if self.active:
            self._judge(self._curve, before)
        return (after, (after - before) / dt) if self._curve else None

    def _judge(self, curve: Trajectory, desired: Array) -> None:
        actual = self.plant.positions[self.columns]
        error = np.abs(desired - actual)
        stopped = np.all(np.abs(self.plant.velocities[self.columns]) <= STOPPED_VELOCITY)
        if self.elapsed_s <= curve.duration_s:
            if np.any(error > self._path_tolerance):
                self._abort(Result.PATH_TOLERANCE_VIOLATED, "path tolerance violated")
        elif stopped and np.all(error <= self._goal_tolerance):
            self.finish("succeed", Result())
        elif self.elapsed_s > self._late_s:
            self._abort(Result.GOAL_TOLERANCE_VIOLATED, "goal tolerance violated")
        if self.active and self.elapsed_s - self._fed_back_s >= FEEDBACK_S:
            self._fed_back_s = self.elapsed_s
            message = FollowJointTrajectory.Feedback(joint_names=self.names)
            message.desired.positions, message.actual.positions = desired.tolist(), actual.tolist()
            message.error.positions = (desired - actual).tolist()
            self.feedback(message)

    def _abort(self, code: int, text: str) -> None:
        self.hold()
        self.finish("abort", Result(error_code=code, error_string=text))

    def _tolerances(self, given: Any) -> Array:
        named = {each.name: each.position for each in given if each.position > 0}
        return np.array([named.get(name, np.inf) for name in self.names])


def _seconds(time: Any) -> float:
    return float(time.sec + time.nanosec * 1e-9)
