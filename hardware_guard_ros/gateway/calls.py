"""The one path of a tool call, whatever carried it: access, rate, arguments, handler, record."""

import secrets
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

from hardware_guard_ros.audit.redact import redact, scrub
from hardware_guard_ros.errors import Refusal, choices, quoted
from hardware_guard_ros.gateway.call import Call
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.gateway.handlers import Handlers
from hardware_guard_ros.gateway.planning import Planning
from hardware_guard_ros.gateway.views import Views
from hardware_guard_ros.rules import permits
from hardware_guard_ros.rules.effects import Record
from hardware_guard_ros.rules.events import StopNow
from hardware_guard_ros.rules.facts import Caller
from hardware_guard_ros.rules.rate import RateLimit
from hardware_guard_ros.tools import arguments, results
from hardware_guard_ros.tools.parsing import MAX_BODY_BYTES
from hardware_guard_ros.tools.table import STOP_TOOL, Tool

# Given a limit in bytes, gives the call's arguments and their size, or raises a Refusal.
Reader = Callable[[int], Awaitable[tuple[Any, int]]]
Made = TypeVar("Made")
RECORDED_STOP_CALLS_PER_MINUTE = 600
MAX_REASONS = 8
MAX_REASON = 300


class Halt(NamedTuple):
    who: str
    stop_id: str
    repeated: bool
    began: float


class Calls:
    def __init__(self, gateway: Gateway, views: Views) -> None:
        self._gateway = gateway
        self._planning = Planning(gateway)
        self._handlers = Handlers(gateway, views, self._planning)
        self._rate = RateLimit(gateway.config.limits.calls_per_minute)
        self._recorded_stops = RateLimit(RECORDED_STOP_CALLS_PER_MINUTE)

    def unauthorized(self, token: str | None) -> Refusal:
        self._gateway.audit.count("unauthenticated call", "anyone")
        return Refusal(
            "unauthorized",
            f"The token is {'not valid' if token else 'missing'}. Send Authorization: Bearer "
            "TOKEN, with a token from `hardware-guard agent add` or from an operator's sign-in.",
        )

    def require_operator(self, caller: Caller) -> None:
        try:
            permits.operator(caller)
        except Refusal as refusal:
            self._within_rate(caller)
            fields = {"who": caller.who, "tool": "an operator's route"}
            refusal.audit_seq = self._append(fields, None, refusal, batch=True)
            raise

    def _within_rate(self, caller: Caller) -> None:
        if wait_s := self._rate.wait_s(caller.who, time.monotonic()):
            self._gateway.audit.count("rate-limited call", caller.who)
            raise Refusal(
                "rate_limited",
                f"The limit is {self._rate.per_minute} calls a minute. Wait {wait_s:.0f} s.",
            )

    @property
    def tools(self) -> dict[str, Tool]:
        return self._gateway.devices.table

    def shown_to(self, caller: Caller | None) -> list[Tool]:
        return [
            t for t in self.tools.values() if not caller or permits.may_call(caller, t.least_risk)
        ]

    async def in_turn(self, size: int, work: Callable[[], Made]) -> Made:
        """Reading a large body holds the interpreter, so the loop gets a whole turn after each."""
        if size <= MAX_BODY_BYTES:
            return work()
        return await self._planning.aside(work)

    async def call(self, caller: Caller, name: str, read: Reader) -> results.Result:
        if name == STOP_TOOL:
            return await self.stopped(self.halt(caller.who), read)
        tool, began = self.tools.get(name), time.monotonic()
        call = Call(caller, name if tool else "unknown", tool.least_risk if tool else None)
        if call.risk != "stop":
            self._within_rate(caller)
        session = self._gateway.state.session
        call.session_valid = bool(session and caller.who == f"agent:{session.agent}")
        try:
            if tool is None:
                call.given = {"tool": name}
                raise Refusal(
                    "unknown_tool", f"No tool is {quoted(name)}: {choices(name, self.tools)}"
                )
            may_be_large = permits.may_call(caller, tool.least_risk)
            call.given, size = await read(tool.max_body_bytes if may_be_large else MAX_BODY_BYTES)
            call.arguments = await self.in_turn(size, partial(tool.parse, call.given))
            if isinstance(call.arguments, arguments.Applying) and call.arguments.apply:
                call.risk = "motion"
            permits.access(caller, call.risk or "motion")
            result = await self._handlers.handle(call)
        except Refusal as refusal:
            refusal.audit_seq = self._record(call, began, refusal)
            raise
        result.audit_seq = self._record(call, began, None)
        if call.risk == "motion" and call.created:
            await self._handlers.require_record(call)
        return result

    def halt(self, who: str) -> Halt:
        """The stop itself, which waits for nothing: not even its own arguments."""
        gateway, began = self._gateway, time.monotonic()
        if gateway.state.stop is None:
            gateway.stop_reasons.clear()
        done = gateway.dispatch(StopNow(f"{who} asked for a stop", who))
        assert gateway.state.stop
        repeated = any(isinstance(effect, Record) and effect.repeated for effect in done)
        return Halt(who, gateway.state.stop.id, repeated, began)

    async def stopped(self, halt: Halt, read: Reader) -> results.Stopped:
        """Reads and records the call that made it."""
        who, stop_id, repeated, began = halt
        gateway, result = self._gateway, results.Stopped(stop_id=stop_id)
        try:
            given, _ = await read(MAX_BODY_BYTES)
        except Refusal as refusal:
            given = {"unreadable": refusal.detail}
        reason = given.get("reason") if isinstance(given, dict) else None
        if isinstance(reason, str) and len(gateway.stop_reasons) < MAX_REASONS:
            gateway.stop_reasons.setdefault(who, scrub(reason)[:MAX_REASON])
        if not repeated:
            fields = {"who": who, "tool": STOP_TOOL, "risk": "stop", "stop_id": result.stop_id}
            result.audit_seq = self._append(fields, given, None, batch=False)
        gateway.metrics.called(STOP_TOOL, None, time.monotonic() - began)
        return result

    def _record(self, call: Call, began: float, refusal: Refusal | None) -> int | None:
        now, who = time.monotonic(), call.caller.who
        self._gateway.metrics.called(call.tool, refusal.code if refusal else None, now - began)
        if call.risk == "stop" and self._recorded_stops.wait_s(who, now):
            self._gateway.audit.count(f"repeated {call.tool}", who)
            return None
        given = call.arguments if isinstance(call.arguments, arguments.Applying) else None
        fields = {
            "who": who,
            "tool": call.tool,
            "request_id": call.request_id,
            "risk": call.risk or "unknown",
            "arms": call.arms,
            "apply": bool(given and given.apply),
            "confirmed": bool(given and given.confirmed),
            "session_valid": call.session_valid,
        }
        return self._append(fields, call.given, refusal, batch=call.risk in ("read", "plan", None))

    def _append(
        self, fields: dict[str, Any], given: object, refusal: Refusal | None, *, batch: bool
    ) -> int | None:
        fields["call_id"] = secrets.token_hex(6)
        fields["decision"] = "refused" if refusal else "allowed"
        fields["code"] = refusal.code if refusal else None
        if refusal:
            fields["detail"] = scrub(refusal.detail)[:500]
        fields["arguments"] = redact(given)
        return self._gateway.audit.append("call", fields, batch=batch)
