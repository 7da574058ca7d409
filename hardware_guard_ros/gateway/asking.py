"""Turns a call that needs an operator's approval into a request."""

import asyncio
import hashlib
import time
from collections.abc import Iterable
from functools import partial

import orjson

from hardware_guard_ros.errors import Refusal, choices, quoted
from hardware_guard_ros.gateway import describing
from hardware_guard_ros.gateway.call import Call
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.gateway.ledger import Entry
from hardware_guard_ros.gateway.planning import Planning
from hardware_guard_ros.rules import events, permits
from hardware_guard_ros.rules.effects import Changed
from hardware_guard_ros.rules.facts import Plan
from hardware_guard_ros.tools import arguments as takes
from hardware_guard_ros.tools.parsing import Arguments


class Asking:
    def __init__(self, gateway: Gateway, planning: Planning) -> None:
        self._gateway, self._planning = gateway, planning
        # One at a time, so that each plan is checked against all the requests before it.
        self._turn = asyncio.Lock()

    async def ask(self, call: Call, given: takes.Asking) -> Entry:
        async with self._turn:
            digest, ledger = await self._digest(call.tool, given), self._gateway.ledger
            if entry := ledger.repeat_of(call.caller.name, given.idempotency_key, digest):
                return entry
            match given:
                case takes.Open():
                    entry = self._open(call, given, digest)
                case takes.Reset():
                    entry = self._reset(call, given, digest)
                case takes.Custom():
                    entry = self._use(call, given, digest)
                case _:
                    assert isinstance(given, takes.Moving)
                    entry = await self._motion(call, given, digest)
            ledger.add(entry)
            call.created = True
            return entry

    async def _digest(self, tool: str, given: takes.Asking) -> str:
        """A motion's arguments may be large, and its plan has a digest of its own."""
        if not isinstance(given, takes.Moving):
            return _digest(tool, given)
        if not given.idempotency_key:
            return ""
        return await self._planning.aside(partial(_digest, tool, given))

    def _open(self, call: Call, given: takes.Open, digest: str) -> Entry:
        limits = self._gateway.config.limits
        call.arms = known_arms(self._gateway, given.arms or self._gateway.robot.arms)
        if (duration_s := given.duration_s or limits.session_s) > limits.max_session_s:
            raise Refusal(
                "invalid_arguments",
                f"duration_s is at most {limits.max_session_s:g} (max_session_s). "
                "Renew the session before it ends.",
            )
        length = f"{duration_s / 60:.3g} min" if duration_s >= 120 else f"{duration_s:g} s"
        verb = "Renew the" if call.session_valid else "Open a"
        summary = f"{verb} live session on {' and '.join(call.arms)} for {length}."
        event = events.AskOpen(call.caller, call.arms, duration_s, digest)
        return self._entered(call, given, digest, event, summary)

    def _reset(self, call: Call, given: takes.Reset, digest: str) -> Entry:
        stop = self._gateway.state.stop
        summary = f"Reset the stop: {'; '.join(stop.causes if stop else ())}."
        event = events.AskReset(call.caller, given.stop_id, digest)
        return self._entered(call, given, digest, event, summary)

    def _use(self, call: Call, given: takes.Custom, digest: str) -> Entry:
        gateway = self._gateway
        step = gateway.devices.step(call.tool)
        call.arms = step.arms
        gateway.poll()
        assumes = {arm: gateway.state.world.arms[arm].positions for arm in step.arms}
        event = events.AskMotion(call.caller, given.confirmed, Plan(digest, (step,), assumes))
        moved = " and ".join(step.arms) or f"the {step.receivers[0]}"
        entry = self._entered(
            call, given, digest, event, f"Call {call.tool}, which may move {moved}."
        )
        entry.values = given.values
        return entry

    async def _motion(self, call: Call, given: takes.Moving, digest: str) -> Entry:
        gateway, asks = self._gateway, given.asks()
        call.arms = known_arms(gateway, (arm for ask in asks for arm in ask.arms))
        gateway.poll()
        permits.motion(gateway.state, time.monotonic(), call.caller, given.confirmed, call.arms)
        planned = await self._planning.plan(asks, given.speed, True)
        assert planned.outline
        event = events.AskMotion(call.caller, given.confirmed, planned.outline)
        entry = self._entered(call, given, digest, event, describing.summary(planned.view))
        entry.plan, entry.motion, entry.messages = planned.view, planned.motion, planned.messages
        return entry

    def _entered(
        self,
        call: Call,
        given: takes.Open | takes.Reset | takes.Applying,
        digest: str,
        event: events.Event,
        summary: str,
    ) -> Entry:
        """Raises the Refusal, if the rules give one."""
        *_, made = (each for each in self._gateway.dispatch(event) if isinstance(each, Changed))
        return Entry(made.request, call.tool, summary, given.reason, given.idempotency_key, digest)


def known_arms(gateway: Gateway, arms: Iterable[str]) -> tuple[str, ...]:
    named, known = tuple(dict.fromkeys(arms)), gateway.robot.arms
    for arm in named:
        if arm not in known:
            raise Refusal(
                "invalid_arguments", f"There is no arm {quoted(arm)}: {choices(arm, known)}"
            )
    return named


def _digest(tool: str, given: Arguments) -> str:
    text = orjson.dumps([tool, given.model_dump(mode="json")], option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(text).hexdigest()
