"""What has happened, for operators: the audit's feed and verdict, and the harness's agents."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

from hardware_guard_ros.audit import Verdict, verify
from hardware_guard_ros.audit.reader import backwards
from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.harness.trace import Trace, Tree
from hardware_guard_ros.tools.results import ChainVerdict, Feed

PAGE = 50
SCAN = 1000  # for one page, so that a filter that matches nothing costs no more in a long log
VERDICT_S = 2.0
VERIFY_SHARE = 0.02  # of the time
_SEARCHED = ("who", "tool", "request_id", "stop_id", "event", "code", "decision", "detail")
_SHOWN: dict[str, Callable[[dict[str, Any]], bool]] = {
    "all": lambda record: True,
    "actions": lambda record: record.get("risk") != "read" or bool(record.get("code")),
    "refusals": lambda record: record.get("decision") in ("refused", "failed", "denied", "expired"),
    "stops": lambda record: record.get("event") in ("stop", "reset"),
}


class Activity:
    def __init__(self, gateway: Gateway) -> None:
        self._audit, self._folder = gateway.audit, gateway.config.state_dir / "audit"
        home = gateway.config.harness_home
        self._trace = Trace(home, self._folder) if home else None
        self._loop = asyncio.get_running_loop()
        self._feeds, self._traces = ThreadPoolExecutor(1, "feed"), ThreadPoolExecutor(1, "trace")
        self._verifying = asyncio.Lock()
        self._verdict: Verdict | None = None
        self._verified_at = self._good_until = 0.0

    async def feed(self, before: int | None, after: int, show: str, find: str) -> Feed:
        newest = min(self._audit.durable.seq, before - 1 if before else self._audit.durable.seq)

        def page() -> Feed:
            records, oldest = [], 0
            for record in islice(backwards(self._folder, newest), SCAN):
                if (oldest := record["seq"]) <= after:
                    break
                text = " ".join(str(record.get(key) or "") for key in _SEARCHED) if find else ""
                if _SHOWN[show](record) and find.lower() in f"{text} ".lower():
                    records.append(record)
                    if len(records) == PAGE:
                        break
            return Feed(records=records, older=oldest if oldest > after + 1 else None)

        return await self._loop.run_in_executor(self._feeds, page)

    async def verdict(self) -> ChainVerdict:
        """Of the whole chain, up to the head that the gateway itself holds."""
        async with self._verifying:
            if self._verdict is None or time.monotonic() > self._good_until:
                began, head = time.monotonic(), self._audit.durable
                self._verdict = await asyncio.to_thread(verify, self._folder, head, growing=True)
                self._verified_at = now = time.monotonic()
                self._good_until = now + max(VERDICT_S, (now - began) / VERIFY_SHARE)
        age_s = round(time.monotonic() - self._verified_at, 1)
        return ChainVerdict(
            records=self._verdict.records, problem=self._verdict.problem, age_s=age_s
        )

    async def trace(self) -> Tree:
        if self._trace is None:
            raise Refusal("not_found", "No harness_home is set in the config.")
        return await self._loop.run_in_executor(self._traces, self._trace.tree)
