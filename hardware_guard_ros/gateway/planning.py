"""Runs the planner off the event loop, and describes what it made."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np

from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.motion.asks import Ask
from hardware_guard_ros.motion.plan import Grasp, Motion, Move, Scene
from hardware_guard_ros.motion.planner import Planner
from hardware_guard_ros.motion.robot import Posture, position_and_orientation
from hardware_guard_ros.rules.facts import Grip, Plan, Step
from hardware_guard_ros.tools.results import ArmPlan, PlanView, StepView


@dataclass(frozen=True)
class Planned:
    motion: Motion
    view: PlanView
    messages: dict[tuple[int, str], Any]
    beside: frozenset[str]
    reserved: frozenset[str]

    def outline(self) -> Plan:
        starts = self.motion.start.positions.items()
        assumes = {arm: tuple(at.tolist()) for arm, at in starts if arm not in self.reserved}
        return Plan(
            self.motion.digest(), tuple(map(_step, self.motion.steps)), assumes, self.beside
        )

    def summary(self) -> str:
        steps = "; ".join(step.does for step in self.view.steps)
        return f"{steps}: {self.view.duration_s:.1f} s."


class Planning:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._planner = Planner(gateway.robot)
        self._posture = Posture(gateway.robot)
        self._thread = ThreadPoolExecutor(1, "planner")

    async def plan(self, asks: list[Ask], speed: float, live: bool) -> Planned:
        state = self._gateway.state
        seen = state.world.arms.items()
        scene = Scene(
            {arm: np.array(facts.positions) for arm, facts in seen},
            {arm: facts.finger for arm, facts in seen},
        )
        others = state.motions()

        def work() -> Planned:
            motion = self._planner.plan(asks, speed, scene)
            return Planned(
                motion,
                self._describe(motion),
                self._gateway.arms.prepare(motion) if live else {},
                frozenset(other.id for other in others),
                frozenset(arm for other in others for arm in other.arms),
            )

        return await asyncio.get_running_loop().run_in_executor(self._thread, work)

    def _describe(self, motion: Motion) -> PlanView:
        robot, end = self._gateway.robot, motion.end
        posture = self._posture.set(robot.configuration(end.positions))
        steps = [_step(step) for step in motion.steps]
        arms = {}
        for name in dict.fromkeys(arm for step in steps for arm in step.arms):
            moves = (step for step in motion.steps if isinstance(step, Move))
            own = [move.trajectories[name] for move in moves if name in move.trajectories]
            travel = sum(np.abs(np.diff(each.positions, axis=0)).sum(axis=0) for each in own)
            speeds = [np.abs(each.velocities).max() for each in own if each.velocities is not None]
            arms[name] = ArmPlan.model_validate(
                {
                    "positions": dict(
                        zip(robot.arms[name].names, end.positions[name].tolist(), strict=True)
                    ),
                    "gripper": end.fingers[name],
                    "tool_pose": position_and_orientation(posture.tool(robot.arms[name])),
                    "max_joint_travel": float(np.max(travel)),
                    "max_joint_speed": float(max(speeds, default=0.0)),
                }
            )
        return PlanView(
            duration_s=motion.duration_s,
            min_clearance_m=None,
            arms=arms,
            steps=[
                StepView(arms=list(step.arms), duration_s=step.duration_s, does=_does(step))
                for step in steps
            ],
        )


def _step(step: Move | Grasp) -> Step:
    if isinstance(step, Grasp):
        return Step(step.duration_s, grip=Grip(step.arm, step.position, step.expect))
    ends = {arm: tuple(each.positions[-1].tolist()) for arm, each in step.trajectories.items()}
    return Step(step.duration_s, ends)


def _does(step: Step) -> str:
    if step.grip:
        return f"Set the {step.grip.arm} gripper to {step.grip.position:g}"
    return f"Move {' and '.join(step.arms)}"
