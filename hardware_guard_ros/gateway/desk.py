"""What an operator can do, whatever carried it."""

import asyncio
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from hardware_guard_ros.audit.redact import scrub
from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.gateway.views import Views
from hardware_guard_ros.ros.stop_inputs import LISTEN_S
from hardware_guard_ros.rules import events
from hardware_guard_ros.rules.facts import Caller
from hardware_guard_ros.rules.rate import RateLimit
from hardware_guard_ros.tools import results

FAILED_SIGN_INS_PER_MINUTE = 10  # for each name
MAX_WAITING_SIGN_INS = 16
NEWS_S = 0.15  # for a release to come through the sentinel
ANSWER_S = 3.0


class Desk:
    def __init__(self, gateway: Gateway, views: Views) -> None:
        self._gateway, self._views = gateway, views
        self._failures = RateLimit(FAILED_SIGN_INS_PER_MINUTE)
        self._hasher = ThreadPoolExecutor(1, "passwords")
        self._signing_in = 0

    async def sign_in(self, name: str, password: str) -> results.SignedIn:
        credentials, audit = self._gateway.credentials, self._gateway.audit
        # Unknown names share one count, so that they take no memory and lock nobody out.
        key = name if credentials.is_operator(name) else ""
        wait_s = self._signing_in >= MAX_WAITING_SIGN_INS or self._failures.wait_s(
            key, time.monotonic()
        )
        if wait_s:
            audit.count("rate-limited sign-in", "anyone")
            raise Refusal("rate_limited", f"Too many sign-ins have failed. Wait {wait_s:.0f} s.")
        self._signing_in += 1
        try:
            matches = await asyncio.get_running_loop().run_in_executor(
                self._hasher, credentials.password_matches, name, password
            )
        finally:
            self._signing_in -= 1
        if not (token := matches and credentials.sign_in(name, time.monotonic())):
            audit.count("failed sign-in", f"operator:{key}" if key else "anyone")
            raise Refusal(
                "unauthorized",
                "Wrong name or password. A new operator counts from the gateway's next start.",
            )
        self._failures.forgive(key)
        return self._signed_in(name, token)

    def link(self, operator: Caller) -> results.Link:
        return results.Link(code=self._gateway.credentials.link(operator.name, time.monotonic()))

    def redeem(self, code: str) -> results.SignedIn:
        credentials, now = self._gateway.credentials, time.monotonic()
        if not (
            (name := credentials.redeem(code, now)) and (token := credentials.sign_in(name, now))
        ):
            self._gateway.audit.count("failed sign-in", "anyone")
            raise Refusal("unauthorized", "This link has been used, or has lapsed.")
        return self._signed_in(name, token)

    def _signed_in(self, name: str, token: str) -> results.SignedIn:
        self._gateway.audit.append("sign_in", {"who": f"operator:{name}"}, batch=True)
        return results.SignedIn(token=token, name=name)

    async def approve(self, operator: Caller, request_id: str, digest: str) -> results.RequestView:
        gateway = self._gateway
        with self._recorded(operator, "approve"):
            entry = gateway.ledger.find(request_id)
            if entry.request.kind == "reset":
                await self._hear_inputs()
            gateway.dispatch(events.Approve(operator, request_id, digest))
        seq = gateway.last_seq["approval"]
        await gateway.until(lambda: entry.request.phase not in ("syncing", "opening"), ANSWER_S)
        if entry.request.kind == "reset":
            await self._let_go()
        view = self._views.request(entry)
        view.audit_seq = seq
        if view.code and not entry.sent:
            raise Refusal(view.code, f"It was approved, but not carried out. {view.detail}", seq)
        return view

    def deny(self, operator: Caller, request_id: str) -> results.RequestView:
        with self._recorded(operator, "deny"):
            entry = self._gateway.ledger.find(request_id)
            self._gateway.dispatch(events.Deny(operator, request_id))
        view = self._views.request(entry)
        view.audit_seq = self._gateway.last_seq["denial"]
        return view

    async def reset(self, operator: Caller, stop_id: str) -> results.Result:
        await self._hear_inputs()
        with self._recorded(operator, "reset"):
            self._gateway.dispatch(events.Reset(operator, stop_id))
        seq = self._gateway.last_seq["reset"]
        await self._let_go()
        return results.Result(audit_seq=seq)

    async def _hear_inputs(self) -> None:
        """Give a button that was just released the time to be heard as such."""
        gateway = self._gateway
        await gateway.until(lambda: not gateway.state.inputs(time.monotonic(), "pressed"), NEWS_S)
        await gateway.until(
            lambda: not gateway.state.inputs(time.monotonic(), "listening"), 2 * LISTEN_S + NEWS_S
        )

    async def _let_go(self) -> None:
        """Answer once the brake is really off, so that the arms can be jogged at once."""
        self._gateway.stop_reasons.clear()
        beats = self._gateway.sentinels.beats
        await self._gateway.until(lambda: not any(beat.braking for beat in beats.values()), NEWS_S)

    @contextmanager
    def _recorded(self, operator: Caller, action: str) -> Iterator[None]:
        """The rules record what is done; this records what is refused."""
        try:
            yield
        except Refusal as refusal:
            fields = {"who": operator.who, "tool": action, "decision": "refused"}
            fields |= {"code": refusal.code, "detail": scrub(refusal.detail)}
            refusal.audit_seq = self._gateway.audit.append("call", fields)
            raise
