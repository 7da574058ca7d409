"""Turns a target, as an agent gave it, into joint positions within the limits or a tool pose."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pinocchio as pin

from hardware_guard_ros.errors import Refusal, choices, quoted
from hardware_guard_ros.motion.asks import PoseTarget
from hardware_guard_ros.motion.robot import ROUNDING, Arm, Posture, past_limit
from hardware_guard_ros.motion.trajectory import Array


def columns(arm: Arm, names: Iterable[str]) -> list[int]:
    """Where each named joint stands in the arm's order."""
    found: list[int] = []
    for name in names:
        if name not in arm.aliases:
            raise Refusal(
                "invalid_arguments",
                f"Arm {arm.name} has no joint {quoted(name)}: {choices(name, arm.names)}",
            )
        if arm.aliases[name] in found:
            raise Refusal("invalid_arguments", f"Joint {name} is named twice.")
        found.append(arm.aliases[name])
    return found


def joint_target(
    arm: Arm, start: Array, given: Sequence[float] | Mapping[str, float] | str
) -> Array:
    if isinstance(given, str):
        if given not in arm.poses:
            raise Refusal(
                "invalid_arguments",
                f"Arm {arm.name} has no pose {quoted(given)}: {choices(given, arm.poses)}",
            )
        given = arm.poses[given].tolist()
    if isinstance(given, Mapping):
        values = dict(zip(columns(arm, given), given.values(), strict=True))
    elif len(given) == len(arm.joints):
        values = dict(enumerate(given))
    else:
        raise Refusal(
            "invalid_arguments",
            f"Arm {arm.name} has {len(arm.joints)} joints ({', '.join(arm.names)}), "
            f"but its target has {len(given)} values. To move some, give a map of names.",
        )
    target: Array = np.array(start)
    for i, value in values.items():
        target[i] = _allowed(arm, i, start[i], value)
    return target


def _allowed(arm: Arm, i: int, start: float, value: float) -> float:
    joint = arm.joints[i]
    if joint.kind == "continuous":
        if abs(value) > math.tau + ROUNDING and abs(value - start) > math.pi:
            raise Refusal(
                "out_of_limits",
                f"Joint {joint.name} turns without end: give it radians within ±2π, not {value:g}.",
            )
        return start + math.remainder(value - start, math.tau)
    # A joint that is already past a limit may come back, and go no further.
    lower, upper = min(arm.lower[i], start), max(arm.upper[i], start)
    if not lower - ROUNDING <= value <= upper + ROUNDING:
        raise Refusal("out_of_limits", f"Arm {arm.name}: {past_limit(joint, value)}")
    return float(min(max(value, lower), upper))


def pose_target(arm: Arm, posture: Posture, given: PoseTarget) -> Any:
    """In the root frame. The target's own frame is taken where `posture` has it."""
    robot, tool = posture.robot, posture.tool(arm)
    name = given.frame or robot.root
    if name not in robot.links:
        raise Refusal(
            "invalid_arguments",
            f"frame: there is no link {quoted(name)}: {choices(name, robot.links)}",
        )
    frame, position, rotation = posture.link(name), tool.translation, tool.rotation
    if given.position is not None:
        position = (
            position if given.relative else frame.translation
        ) + frame.rotation @ given.position
    if given.orientation is not None:
        turn = pin.Quaternion(np.array(given.orientation, dtype=float)).normalized().matrix()
        rotation = (
            frame.rotation @ turn @ (frame.rotation.T @ rotation if given.relative else np.eye(3))
        )
    return pin.SE3(rotation, position)
