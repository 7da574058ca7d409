"""The operator's event stream: whole states, so a slow reader misses nothing and has no queue."""

import asyncio
import time
from collections.abc import AsyncIterator

import orjson

from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.gateway.views import Views
from hardware_guard_ros.motion import pictures

STILL_S = 0.25
MOVING_S = 0.05
LEAST_S = 0.02  # however fast stops come


class Stream:
    def __init__(self, gateway: Gateway, views: Views) -> None:
        self._gateway, self._views = gateway, views
        self._latest, self._made_at, self._made_of = b"", 0.0, self._news()

    async def events(self, token: str, once: bool) -> AsyncIterator[bytes]:
        gateway = self._gateway
        while not gateway.state.closing and gateway.credentials.identify(token, time.monotonic()):
            yield self._snapshot()
            if once:
                return
            await self._next()

    async def _next(self) -> None:
        shown, due = self._made_of, self._made_at + self._period_s()
        await asyncio.sleep(max(self._made_at + LEAST_S - time.monotonic(), 0))
        await self._gateway.until(lambda: self._news() != shown, max(due - time.monotonic(), 0.001))

    def _news(self) -> object:
        state = self._gateway.state
        return (
            state.stop,
            state.session,
            [(each.id, each.phase) for each in state.requests.values()],
        )

    def _period_s(self) -> float:
        arms = self._gateway.state.world.arms.values()
        return MOVING_S if any(arm.moving or arm.finger_moving for arm in arms) else STILL_S

    def _snapshot(self) -> bytes:
        """Made once for all readers."""
        now, news = time.monotonic(), self._news()
        if news != self._made_of or now - self._made_at > 0.8 * self._period_s():
            gateway, views = self._gateway, self._views
            holding = {arm: held.size for arm, held in gateway.holdings.now.items()}
            state = gateway.state
            robot = {
                **pictures.frame(views.posture(), holding),
                "stale": [arm for arm in state.policy.arms if not state.fresh(arm, now)],
                "clock_s": now,  # lets a reader that has fallen behind see that it has
            }
            self._latest = b"".join(
                b"event: %s\ndata: %s\n\n" % part
                for part in (
                    (b"status", views.status().model_dump_json().encode()),
                    (b"requests", views.waiting().model_dump_json().encode()),
                    (b"robot", orjson.dumps(robot)),
                )
            )
            self._made_at, self._made_of = now, news
        return self._latest
