"""A plan in the words and figures that agents and operators read."""

import math
from typing import Any

import numpy as np
import pinocchio as pin

from hardware_guard_ros.motion.plan import Grasp, Motion, Move, Scene
from hardware_guard_ros.motion.robot import Arm, Posture, Robot, position_and_orientation
from hardware_guard_ros.motion.trajectory import Trajectory
from hardware_guard_ros.tools.results import Approach, ArmPlan, PlanView, StepView

Tools = dict[str, Any]  # each arm's tool placement


def describe(motion: Motion, posture: Posture) -> PlanView:
    moves = [step for step in motion.steps if isinstance(step, Move)]
    robot, tools = posture.robot, []
    for scene in motion.scenes:
        posture.set(robot.configuration(scene.positions))
        tools.append({name: posture.tool(robot.arms[name]) for name in motion.arms})
    steps = [
        _step(*each, robot)
        for each in zip(motion.steps, motion.scenes, tools, tools[1:], strict=False)
    ]
    near = [(step.closest, number) for number, step in enumerate(motion.steps, 1) if step.closest]
    closest, number = min(near, key=lambda each: each[0].distance_m) if near else (None, 0)
    return PlanView(
        duration_s=motion.duration_s,
        min_clearance_m=max(closest.distance_m, 0.0) if closest else None,
        closest=Approach(bodies=list(closest.bodies), step=number, share=closest.share)
        if closest
        else None,
        max_tool_speed_m_s=max((move.tool_speed_m_s for move in moves), default=0.0),
        notes=list(dict.fromkeys(note for step in motion.steps for note in step.notes)),
        arms={name: _arm(name, motion, moves, posture) for name in motion.arms},
        steps=steps,
    )


def summary(view: PlanView) -> str:
    if len(view.steps) == 1:
        return f"{view.steps[0].does}."
    return f"Run {len(view.steps)} steps on {' and '.join(view.arms)}."


def _arm(name: str, motion: Motion, moves: list[Move], at_end: Posture) -> ArmPlan:
    arm, span = at_end.robot.arms[name], motion.scenes[0].fingers[name]
    own = [move.trajectories[name] for move in moves if name in move.trajectories]
    travel = sum(np.abs(each.positions[1:] - each.positions[:-1]).sum(axis=0) for each in own)
    speeds = [np.abs(each.velocities).max() for each in own if each.velocities is not None]
    grips = [step.position for step in motion.steps if isinstance(step, Grasp) and step.arm == name]
    return ArmPlan.model_validate(
        {
            "positions": dict(
                zip(arm.names, motion.scenes[-1].positions[name].tolist(), strict=True)
            ),
            "gripper": grips[-1] if grips else span and span[0],
            "tool_pose": position_and_orientation(at_end.tool(arm)),
            "max_joint_travel": float(np.max(travel)),
            "max_joint_speed": float(max(speeds, default=0.0)),
        }
    )


def _step(step: Move | Grasp, before: Scene, start: Tools, end: Tools, robot: Robot) -> StepView:
    if isinstance(step, Grasp):
        finger = robot.arms[step.arm].finger
        assert finger
        metres = finger.joint.unit == "m"
        to = f"{step.position * 1000:.3g} mm" if metres else f"{step.position:.3g} rad"
        lets_go = step.arm in before.holding and not step.held
        verb = "Grip with" if step.held else "Let go with" if lets_go else "Set"
        does = f"{verb} {step.arm}: finger to {to} at {step.effort:.3g} {'N' if metres else 'N·m'}"
        if step.held:
            does += f", holding {max(step.held.size) * 100:.3g} cm"
        return StepView(arms=[step.arm], duration_s=step.duration_s, does=does)
    parts = (_way(robot.arms[n], each, start[n], end[n]) for n, each in step.trajectories.items())
    does = f"Move {'; '.join(parts)}"
    return StepView(arms=list(step.trajectories), duration_s=step.duration_s, does=does)


def _way(arm: Arm, trajectory: Trajectory, start: Any, end: Any) -> str:
    """Where to, in a few words. A spin, or a trip there and back, must not read as nothing."""
    offset = end.translation - start.translation
    distance = math.hypot(*offset)
    turn = math.degrees(math.hypot(*pin.log3(start.rotation.T @ end.rotation)))
    if pose := arm.pose_at(trajectory.positions[-1]):
        where = f"to {pose}"
    elif abs(offset[2]) > 0.95 * distance:
        where = "up" if offset[2] > 0 else "down"
    else:
        where = "to ({:.2f}, {:.2f}, {:.2f})".format(*end.translation.round(2) + 0.0)  # no -0.00
    parts = [f"{distance * 100:.0f} cm {where}"] if distance >= 0.005 else []
    parts += [f"turning its hand {turn:.0f}°"] if turn >= 5 else []
    swings = np.ptp(trajectory.positions, axis=0)
    if (
        not parts
        or swings.max() > 1.1 * np.abs(trajectory.positions[-1] - trajectory.positions[0]).max()
    ):
        parts.append(f"swinging a joint {math.degrees(swings.max()):.0f}°")
    return f"{arm.name}{' ' if distance >= 0.005 else ', '}{', '.join(parts)}"
