"""Inverse kinematics that stays near the present posture."""

from typing import Any

import numpy as np
import pinocchio as pin

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.motion.robot import Arm, Robot
from hardware_guard_ros.motion.trajectory import Array

EXACT = 1e-7
GOOD_M, GOOD_RAD = 2e-4, 2e-3  # for an arm with too few joints, or a rounded quaternion
ITERATIONS = 60
MAX_STEP_RAD = 0.4
LEVER_M = 0.3  # makes a turn comparable with a distance
WAYPOINTS = 12
LINE_STEP_M, LINE_STEP_RAD, LINE_JUMP_RAD = 0.005, 0.02, 0.15
REGULAR = 0.02  # the least singular value of a posture whose branch is beyond doubt
_WEIGHTS: Array = np.array([1, 1, 1, LEVER_M, LEVER_M, LEVER_M])


class Solver:
    def __init__(self, robot: Robot, arm: Arm, data: Any) -> None:
        """Solvers share their `data`, whose size grows with the cube of the robot's joints."""
        self._model, self._data, self._arm = robot.model, data, arm
        self._rest = robot.configuration({arm.name: np.zeros(len(arm.joints))})
        self._drives = robot.coupling[:, arm.index]
        self._to_tool = _WEIGHTS[:, None] * arm.tool.toActionMatrixInverse()

    def pose(self, q: Array) -> Any:
        pin.forwardKinematics(self._model, self._data, self._rest + self._drives @ q)
        return self._data.oMi[self._arm.tool_joint] * self._arm.tool

    def reach(self, start: Array, target: Any) -> Array:
        """The posture at the target that is on the same branch as `start`."""
        begin = self.pose(start)
        q, miss = self._descend(start, target, start)
        if miss or self._flips(start, q, begin, target):
            # Walk there instead, from a little aside: the start may be singular.
            for nudge in (0.0, 0.2, -0.2):
                near = (start + nudge).clip(self._arm.lower, self._arm.upper)
                for share in np.linspace(0, 1, WAYPOINTS + 1)[1:]:
                    near, near_miss = self._descend(near, _between(begin, target, share), start, 12)
                near, near_miss = self._descend(near, target, start)
                if not near_miss and not self._flips(start, near, begin, target):
                    return near
                if not near_miss:
                    q, miss = near, None
            raise self._unreachable(miss or self._flip_text(start, q), q)
        return q

    def line(self, start: Array, target: Any, count: int) -> Array:
        """Postures at even steps along the tool's straight line, the start included."""
        begin, rows = self.pose(start), [start]
        for share in np.linspace(0, 1, count + 1)[1:]:
            q, miss = self._descend(rows[-1], _between(begin, target, share), start)
            if miss or np.abs(q - rows[-1]).max() > LINE_JUMP_RAD:
                why = miss or f"it passes a singularity: {self._flip_text(rows[-1], q)}"
                raise self._unreachable(f"at {share:.0%} of the straight line, {why}", q)
            rows.append(q)
        return np.array(rows)

    def line_steps(self, start: Array, target: Any) -> int:
        distance, angle = _apart(self.pose(start), target)
        return min(int(max(distance / LINE_STEP_M, angle / LINE_STEP_RAD)) + 4, 1000)

    def _jacobian(self, q: Array) -> Array:
        whole = self._rest + self._drives @ q
        local = pin.computeJointJacobian(self._model, self._data, whole, self._arm.tool_joint)
        jacobian: Array = self._to_tool @ local.reshape(6, -1) @ self._drives
        return jacobian

    def _descend(
        self, q: Array, target: Any, start: Array, iterations: int = ITERATIONS
    ) -> tuple[Array, str | None]:
        """Damped least squares. Returns where it got, and how it misses if it does."""
        lower, upper = np.minimum(self._arm.lower, start), np.maximum(self._arm.upper, start)
        for _ in range(iterations):
            offset = self.pose(q).actInv(target)
            error = np.concatenate([offset.translation, LEVER_M * pin.log3(offset.rotation)])
            size = float(error @ error)
            if size < EXACT**2:
                return q, None
            jacobian, damping = self._jacobian(q), np.eye(6) * (0.02 * min(size, 0.1) + 1e-8)
            step = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + damping, error)
            if (stuck := ((q <= lower) & (step < 0)) | ((q >= upper) & (step > 0))).any():
                jacobian = jacobian * ~stuck
                step = jacobian.T @ np.linalg.solve(jacobian @ jacobian.T + damping, error)
            largest = float(np.abs(step).max())
            if largest < EXACT:
                break
            q = (q + step * min(1.0, MAX_STEP_RAD / largest)).clip(lower, upper)
        distance, angle = _apart(self.pose(q), target)
        if distance < GOOD_M and angle < GOOD_RAD:
            return q, None
        return q, f"the nearest posture found misses by {distance:.3f} m and {angle:.3f} rad"

    def _flips(self, start: Array, end: Array, begin: Any, target: Any) -> bool:
        """A swing out of all proportion to the tool's move, or a change of branch."""
        distance, angle = _apart(begin, target)
        if np.abs(end - start).max() > min(np.pi, 0.6 + 1.5 * angle + 6 * distance):
            return True
        if len(start) != 6:
            return False
        jacobians = np.array([self._jacobian(start), self._jacobian(end)])
        crossed = np.linalg.det(jacobians).prod() < 0
        return bool(crossed and np.linalg.svd(jacobians, compute_uv=False).min() > REGULAR)

    def _flip_text(self, start: Array, end: Array) -> str:
        i = int(np.abs(end - start).argmax())
        return (
            f"the arm would flip, turning {self._arm.names[i]} by {abs(end[i] - start[i]):.2f} rad"
        )

    def _unreachable(self, why: str, q: Array) -> Refusal:
        arm = self._arm
        at_limit = np.flatnonzero((q <= arm.lower) | (q >= arm.upper))
        limit = f", with {arm.names[at_limit[0]]} at its limit" if len(at_limit) else ""
        return Refusal(
            "unreachable",
            f"Arm {arm.name} cannot reach that pose from here: {why}{limit}. Choose another pose, "
            "or change posture first with move_joints.",
        )


def _apart(a: Any, b: Any) -> tuple[float, float]:
    offset = a.actInv(b)
    return float(np.linalg.norm(offset.translation)), float(
        np.linalg.norm(pin.log3(offset.rotation))
    )


def _between(a: Any, b: Any, share: float) -> Any:
    turn = pin.exp3(share * pin.log3(a.rotation.T @ b.rotation))
    return pin.SE3(a.rotation @ turn, a.translation + share * (b.translation - a.translation))
