"""Plans each step of a motion from where the one before ends."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.motion.asks import Ask, MoveJoints, SetGripper
from hardware_guard_ros.motion.plan import Grasp, Motion, Move, Scene
from hardware_guard_ros.motion.robot import ROUNDING, Robot
from hardware_guard_ros.motion.targets import joint_target
from hardware_guard_ros.motion.timing import time_path
from hardware_guard_ros.motion.trajectory import Trajectory

POINT_S = 0.1  # some drivers draw straight lines between points
STALL_S = 1.0  # what a gripper controller takes to notice a stall


class Planner:
    def __init__(self, robot: Robot) -> None:
        self.robot = robot

    def plan(self, asks: Sequence[Ask], speed: float, start: Scene) -> Motion:
        scene, steps = start, list[Move | Grasp]()
        for ask in asks:
            if isinstance(ask, SetGripper):
                steps.append(grasp := self._grasp(ask, speed, scene))
                scene = replace(scene, fingers={**scene.fingers, ask.arm: grasp.position})
            else:
                steps.append(move := self._move(ask, speed, scene))
                ends = {arm: each.positions[-1] for arm, each in move.trajectories.items()}
                scene = replace(scene, positions={**scene.positions, **ends})
        return Motion(tuple(steps), start, scene)

    def _fits(self, duration_s: float) -> None:
        most_s = self.robot.config.limits.max_motion_s
        if not duration_s <= most_s:
            raise Refusal(
                "out_of_limits",
                f"The motion would take {duration_s:.4g} s; max_motion_s is {most_s:g}. "
                "Raise speed, or move less far.",
            )

    def _move(self, ask: MoveJoints, speed: float, scene: Scene) -> Move:
        arms = [self.robot.arms[name] for name in ask.targets]
        start = np.concatenate([scene.positions[arm.name] for arm in arms])
        end = np.concatenate(
            [joint_target(arm, scene.positions[arm.name], ask.targets[arm.name]) for arm in arms]
        )
        length = max(float(np.abs(end - start).max()), 1e-4)
        slope = (end - start) / length
        share = np.maximum(np.abs(slope), 1e-3)
        top = float((np.concatenate([arm.velocity for arm in arms]) / share).min())
        push = float((np.concatenate([arm.acceleration for arm in arms]) / share).min())
        along = time_path([0.0, length], [top], push)
        self._fits(along.duration_s / speed)
        along = along.slowed(1 / speed)
        along = along.divided(np.ceil(np.diff(along.times) / POINT_S - 1e-6).astype(int))
        assert along.velocities is not None
        assert along.accelerations is not None
        whole = Trajectory(
            along.times,
            start + along.positions * slope,
            along.velocities * slope,
            along.accelerations * slope,
        )
        edges = np.cumsum([0, *(len(arm.joints) for arm in arms)])
        return Move(
            {a.name: whole.columns(slice(edges[i], edges[i + 1])) for i, a in enumerate(arms)}
        )

    def _grasp(self, ask: SetGripper, speed: float, scene: Scene) -> Grasp:
        finger, now = self.robot.arms[ask.arm].finger, scene.fingers[ask.arm]
        if finger is None or now is None:
            raise Refusal("invalid_arguments", f"Arm {ask.arm} has no gripper.")
        joint = finger.joint
        if not joint.lower - ROUNDING / 10 <= ask.position <= joint.upper + ROUNDING / 10:
            raise Refusal(
                "out_of_limits",
                f"Gripper position {ask.position:g} is outside {joint.name}'s range "
                f"[{joint.lower:g}, {joint.upper:g}] {joint.unit}.",
            )
        effort = ask.max_effort or finger.default_effort
        if effort > finger.max_effort:
            raise Refusal(
                "out_of_limits", f"max_effort {effort:g} is above the limit, {finger.max_effort:g}."
            )
        position = min(max(ask.position, joint.lower), joint.upper)
        velocity = finger.velocity * speed
        duration_s = max(abs(position - now), ROUNDING) / finger.velocity / speed + STALL_S
        self._fits(duration_s)
        expect = (ask.expect[0], ask.expect[1]) if ask.expect else None
        return Grasp(ask.arm, position, effort, velocity, expect, duration_s)
