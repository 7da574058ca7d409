"""Plans as control_msgs goals, and their results as the rules' words."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from action_msgs.msg import GoalStatus
from builtin_interfaces.msg import Duration
from control_msgs import action
from control_msgs.msg import JointTolerance
from trajectory_msgs.msg import JointTrajectoryPoint

from hardware_guard_ros.motion.trajectory import Trajectory

LAG_S = 0.25  # how far the arm may trail its setpoint before the controller itself gives up
LEAST_PATH_TOLERANCE = 0.1
How = Literal["succeeded", "stalled", "aborted", "cancelled"]


def action_type(feedback_type: str, gripper: bool) -> Any:
    """From the type of a server's feedback topic. None if the gateway does not speak it."""
    spoken = ("GripperCommand", "ParallelGripperCommand") if gripper else ("FollowJointTrajectory",)
    name = feedback_type.removeprefix("control_msgs/action/").removesuffix("_FeedbackMessage")
    return getattr(action, name, None) if name in spoken else None


def duration(seconds: float) -> Any:
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return Duration(sec=sec, nanosec=nanosec)


def trajectory_goal(names: Sequence[str], trajectory: Trajectory, tolerance: float) -> Any:
    """With no stamp and no point at time zero, either of which can make a controller jump."""
    assert trajectory.velocities is not None
    given = trajectory.accelerations
    accelerations = [[]] * len(trajectory.times) if given is None else given.tolist()
    goal = action.FollowJointTrajectory.Goal()
    goal.trajectory.joint_names = list(names)
    goal.trajectory.points = [
        JointTrajectoryPoint(
            positions=p, velocities=v, accelerations=a, time_from_start=duration(t)
        )
        for t, p, v, a in zip(
            trajectory.times[1:].tolist(),
            trajectory.positions[1:].tolist(),
            trajectory.velocities[1:].tolist(),
            accelerations[1:],
            strict=True,
        )
    ]
    # A controller checks only the tolerances that it is given, and by default waits forever.
    lags = np.maximum(np.abs(trajectory.velocities).max(axis=0) * LAG_S, LEAST_PATH_TOLERANCE)
    goal.path_tolerance = [
        JointTolerance(name=name, position=lag)
        for name, lag in zip(names, lags.tolist(), strict=True)
    ]
    goal.goal_tolerance = [JointTolerance(name=name, position=tolerance) for name in names]
    goal.goal_time_tolerance = duration(0.5 + 0.1 * trajectory.duration_s)
    return goal


def takes_speed(gripper_kind: Any) -> bool:
    return gripper_kind not in (None, action.GripperCommand)


def gripper_goal(kind: Any, joint: str, position: float, effort: float, velocity: float) -> Any:
    goal = kind.Goal()
    if kind is action.GripperCommand:
        goal.command.position, goal.command.max_effort = position, effort
    else:
        goal.command.name, goal.command.position = [joint], [position]
        goal.command.effort, goal.command.velocity = [effort], [velocity]
    return goal


def outcome(status: int, result: Any = None) -> tuple[How, str]:
    if status in (GoalStatus.STATUS_CANCELING, GoalStatus.STATUS_CANCELED):
        return "cancelled", ""
    # A good grasp comes back aborted, unless the controller has allow_stalling set.
    if getattr(result, "stalled", False):
        return "stalled", ""
    code = getattr(result, "error_code", 0)
    if status == GoalStatus.STATUS_SUCCEEDED and not code:
        return "succeeded", ""
    return "aborted", f"error {code}, {result.error_string[:200]!r}" if code else ""
