"""What each tool does, once its caller and its arguments have passed."""

import asyncio
import hashlib
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import orjson

from hardware_guard_ros.errors import Refusal, choices, quoted
from hardware_guard_ros.gateway import describing
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.gateway.ledger import Entry
from hardware_guard_ros.gateway.planning import Planning
from hardware_guard_ros.gateway.quota import Quota
from hardware_guard_ros.gateway.views import Views
from hardware_guard_ros.rules import events, permits
from hardware_guard_ros.rules.effects import Changed
from hardware_guard_ros.rules.facts import Caller, Plan, Risk
from hardware_guard_ros.rules.running import HALT_S
from hardware_guard_ros.tools import arguments as takes
from hardware_guard_ros.tools import results
from hardware_guard_ros.tools.parsing import Arguments

AT_ONCE_EACH, AT_ONCE = 128, 192


@dataclass
class Call:
    """A call on its way, and what its audit record will say."""

    caller: Caller
    tool: str
    risk: Risk | None
    given: Any = None
    arguments: Arguments | None = None
    session_valid: bool = False
    arms: tuple[str, ...] = ()
    request_id: str | None = None
    created: bool = False


class Handlers:
    def __init__(self, gateway: Gateway, views: Views, planning: Planning) -> None:
        self._gateway, self._views = gateway, views
        self._planning = planning
        # One at a time, so that each plan is checked against all the requests before it.
        self._asking = asyncio.Lock()
        # A call outlives a client that hangs up, so the bound on connections does not cover these.
        self._waits = Quota("waiting calls", AT_ONCE_EACH, AT_ONCE)
        self._work = Quota("calls under way", AT_ONCE_EACH, AT_ONCE)

    async def handle(self, call: Call) -> results.Result:
        gateway, given, who = self._gateway, call.arguments, call.caller.who
        match call.tool, given:
            case _, takes.Custom() if not given.apply:
                with self._work.taken(who):
                    return await gateway.devices.answer(call.tool, given.values)
            case "hardware_guard_status", _:
                return self._views.status()
            case "list_devices", _:
                return self._views.devices()
            case _, takes.ReadState():
                return self._views.robot_state(given.frames)
            case "hardware_guard_close", _:
                gateway.dispatch(events.Close(call.caller))
                return results.Result()
            case _, takes.Wait():
                return await self._wait(call, given.request_id, given.timeout_s)
            case "cancel", takes.OneRequest():
                gateway.dispatch(events.Cancel(call.caller, given.request_id))
                # A cancel is never refused: with no room to wait, it answers at once.
                timeout_s = HALT_S + 1 if self._waits.has_room(who) else 0
                return await self._wait(call, given.request_id, timeout_s)
            case _, takes.Moving() if not given.apply:
                with self._work.taken(who):
                    return await self._dry_run(call, given)
            case _, takes.Asking():
                with self._work.taken(who):
                    async with self._asking:
                        entry = await self._ask(call, given)
                call.request_id, call.arms = entry.request.id, entry.request.arms
                return self._views.request(entry)
        raise Refusal("unknown_tool", f"Tool {call.tool} has no handler.")

    async def require_record(self, call: Call) -> None:
        """A request whose own record cannot be written is refused, not left to fail later."""
        gateway = self._gateway
        if not isinstance(call.arguments, takes.Reset) and not await gateway.audit.synced():
            gateway.poll()
            permits.audit(gateway.state)

    async def _wait(self, call: Call, request_id: str, timeout_s: float) -> results.Result:
        entry = self._gateway.ledger.find(request_id)
        call.request_id, call.arms = request_id, entry.request.arms
        if timeout_s and entry.request.phase != "ended":
            with self._waits.taken(call.caller.who):
                await self._gateway.until(lambda: entry.request.phase == "ended", timeout_s)
        return self._views.request(entry)

    async def _dry_run(self, call: Call, given: takes.Moving) -> results.Result:
        asks, state = given.asks(), self._gateway.state
        call.arms = self._known(arm for ask in asks for arm in ask.arms)
        permits.fresh(state, time.monotonic(), state.policy.arms)
        return results.DryRun(plan=(await self._planning.plan(asks, given.speed, False)).view)

    async def _ask(self, call: Call, given: takes.Asking) -> Entry:
        gateway, caller = self._gateway, call.caller
        if isinstance(given, takes.Moving) and given.idempotency_key:
            digest = await self._planning.aside(
                lambda: _digest(call.tool, given)
            )  # it may be large
        else:
            digest = "" if isinstance(given, takes.Moving) else _digest(call.tool, given)
        if entry := gateway.ledger.repeat_of(caller.name, given.idempotency_key, digest):
            return entry
        event: events.Event
        planned = None
        if isinstance(given, takes.Open):
            call.arms = self._known(given.arms or gateway.robot.arms)
            duration_s = self._session_length(given.duration_s)
            event = events.AskOpen(caller, call.arms, duration_s, digest)
            length = f"{duration_s / 60:.3g} min" if duration_s >= 120 else f"{duration_s:g} s"
            verb = "Renew the" if call.session_valid else "Open a"
            summary = f"{verb} live session on {' and '.join(call.arms)} for {length}."
        elif isinstance(given, takes.Reset):
            event = events.AskReset(caller, given.stop_id, digest)
            causes = gateway.state.stop.causes if gateway.state.stop else ()
            summary = f"Reset the stop: {'; '.join(causes)}."
        elif isinstance(given, takes.Custom):
            step = gateway.devices.step(call.tool)
            call.arms = step.arms
            gateway.poll()
            assumes = {arm: gateway.state.world.arms[arm].positions for arm in step.arms}
            event = events.AskMotion(caller, given.confirmed, Plan(digest, (step,), assumes))
            summary = f"Call {call.tool}, which may move the {step.receivers[0]}."
            if step.arms:
                summary = f"Call {call.tool}, which may move {' and '.join(step.arms)}."
        else:
            assert isinstance(given, takes.Moving)
            asks = given.asks()
            call.arms = self._known(arm for ask in asks for arm in ask.arms)
            gateway.poll()
            permits.motion(gateway.state, time.monotonic(), caller, given.confirmed, call.arms)
            planned = await self._planning.plan(asks, given.speed, True)
            assert planned.outline
            event = events.AskMotion(caller, given.confirmed, planned.outline)
            summary = describing.summary(planned.view)
        request = [each for each in gateway.dispatch(event) if isinstance(each, Changed)][
            -1
        ].request
        entry = Entry(request, call.tool, summary, given.reason, given.idempotency_key, digest)
        if isinstance(given, takes.Custom):
            entry.values = given.values
        if planned:
            entry.plan, entry.motion, entry.messages = (
                planned.view,
                planned.motion,
                planned.messages,
            )
        gateway.ledger.add(entry)
        call.created = True
        return entry

    def _known(self, arms: Iterable[str]) -> tuple[str, ...]:
        named, known = tuple(dict.fromkeys(arms)), self._gateway.robot.arms
        for arm in named:
            if arm not in known:
                raise Refusal(
                    "invalid_arguments", f"There is no arm {quoted(arm)}: {choices(arm, known)}"
                )
        return named

    def _session_length(self, asked_s: float | None) -> float:
        limits = self._gateway.config.limits
        if asked_s and asked_s > limits.max_session_s:
            raise Refusal(
                "invalid_arguments",
                f"duration_s is at most {limits.max_session_s:g} (max_session_s). "
                "Renew the session before it ends.",
            )
        return asked_s or limits.session_s


def _digest(tool: str, given: Arguments) -> str:
    text = orjson.dumps([tool, given.model_dump(mode="json")], option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(text).hexdigest()
