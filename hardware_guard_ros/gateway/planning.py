"""Runs the planner off the event loop, on the state that the gateway sees."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.gateway.describing import describe
from hardware_guard_ros.motion.asks import Ask
from hardware_guard_ros.motion.plan import Grasp, Motion, Move, Scene
from hardware_guard_ros.rules.facts import Grip, Plan, Step
from hardware_guard_ros.tools.results import PlanView

Made = TypeVar("Made")


@dataclass(frozen=True)
class Planned:
    motion: Motion
    view: PlanView
    outline: Plan | None  # for a live motion, as are its messages
    messages: dict[tuple[int, str], Any]


class Planning:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._thread = ThreadPoolExecutor(1, "planner")

    async def aside(self, work: Callable[[], Made]) -> Made:
        """On the planner's thread, unless the wait for it alone uses up the budget."""
        budget_s, queued_at = self._gateway.config.limits.planning_s, time.monotonic()

        def unless_late() -> Made:
            if time.monotonic() - queued_at > budget_s:
                raise Refusal("rate_limited", "The planner is busy with other calls. Try again.")
            return work()

        return await asyncio.get_running_loop().run_in_executor(self._thread, unless_late)

    async def plan(self, asks: list[Ask], speed: float, live: bool) -> Planned:
        gateway, planner = self._gateway, self._gateway.planner
        seen = gateway.state.world.arms.items()
        scene = Scene(
            {arm: np.array(facts.positions) for arm, facts in seen},
            {arm: None if facts.finger is None else (facts.finger,) * 2 for arm, facts in seen},
            gateway.holdings.now,
            gateway.arms.speedless,
        )
        # A dry run may be for an arm that is taken; that request is then left out of account.
        own = {arm for ask in asks for arm in ask.arms}
        others = {
            request.id: motion
            for request in gateway.state.motions()
            if own.isdisjoint(request.arms)
            and (motion := gateway.ledger.entries[request.id].motion)
        }

        def work() -> Planned:
            motion = planner.plan(asks, speed, scene, others)
            view = describe(motion, planner.posture)
            if not live:
                return Planned(motion, view, None, {})
            reserved = {arm for other in others.values() for arm in other.arms}
            assumes = {arm: facts.positions for arm, facts in seen if arm not in reserved}
            steps = tuple(map(_outline, motion.steps))
            outline = Plan(motion.digest(), steps, assumes, frozenset(others))
            return Planned(motion, view, outline, gateway.arms.prepare(motion))

        return await self.aside(work)


def _outline(step: Move | Grasp) -> Step:
    if isinstance(step, Grasp):
        return Step(step.duration_s, grip=Grip(step.arm, step.position, step.expect))
    ends = {arm: tuple(each.positions[-1].tolist()) for arm, each in step.trajectories.items()}
    return Step(step.duration_s, ends)
