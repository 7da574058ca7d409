"""Numbers and seals records at once, and leaves the disk to a thread, so that nothing waits."""

import asyncio
import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path

from hardware_guard_ros.audit.chain import Head, seal
from hardware_guard_ros.audit.segments import Segments

BATCH_S = 0.2
SLOW_S = 2.0
SUMMARY_S = 5.0
MAX_PENDING = 20_000
MAX_SUMMARY_KEYS = 100
log = logging.getLogger(__name__)


class AuditLog:
    def __init__(
        self, folder: Path, head: Head, broken: str | None, mode: Callable[[], str]
    ) -> None:
        self.head = head
        self.durable = head  # the last record that is on disk
        self.grown = threading.Event()  # set whenever that changes, for the shipper to clear
        self._loop = asyncio.get_running_loop()
        self._mode = mode
        self._broken = broken
        self._error: str | None = None
        self._busy_since: float | None = None
        self._pending: deque[tuple[Head, bytes]] = deque()
        self._waiters: deque[tuple[int, Callable[[], None]]] = deque()
        self._counts: Counter[tuple[str, str]] = Counter()
        self._summary: asyncio.TimerHandle | None = None
        self._wake = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._write, args=[Segments(folder)], daemon=True)
        if not broken:
            self._thread.start()

    @property
    def fault(self) -> str | None:
        since = self._busy_since
        slow = since is not None and time.monotonic() - since > SLOW_S
        return self._broken or self._error or ("the disk does not answer" if slow else None)

    def append(
        self, event: str, fields: Mapping[str, object], *, batch: bool = False
    ) -> int | None:
        """Returns the record's seq, or None while the log cannot be written.

        Records made meanwhile are kept until it can, but for reads, which are only counted.
        """
        fault = self.fault
        if self._broken or len(self._pending) >= MAX_PENDING or (fault and batch):
            self.count("unrecorded", event)
            return None
        now = datetime.now(timezone.utc)
        record = {"time": now, "event": event, "mode": self._mode(), **fields}
        self.head, line = seal(self.head, record)
        self._pending.append((self.head, line))
        if not batch and not fault:
            # Later in this turn of the loop, so that the turn's records share one sync.
            self._loop.call_soon(self._wake.set)
        return None if fault else self.head.seq

    def count(self, what: str, who: str) -> None:
        """For events that anyone can cause at any rate: they must not fill the disk."""
        crowded = len(self._counts) >= MAX_SUMMARY_KEYS and (what, who) not in self._counts
        self._counts[what, "others" if crowded else who] += 1
        if self._summary is None:
            self._summary = self._loop.call_later(SUMMARY_S, self.summarise)

    def summarise(self) -> None:
        if self._summary:
            self._summary.cancel()
        self._summary = self._loop.call_later(SUMMARY_S, self.summarise) if self.fault else None
        if self._counts and not self.fault:
            counts = [{"what": k[0], "who": k[1], "count": n} for k, n in self._counts.items()]
            self._counts.clear()
            self.append("summary", {"counts": counts})

    def when_synced(self, seq: int, then: Callable[[], None]) -> None:
        """Call `then` on the loop once that record is on disk, which may be never."""
        if seq <= self.durable.seq:
            self._loop.call_soon(then)
        else:
            self._waiters.append((seq, then))
            self._wake.set()

    async def synced(self) -> bool:
        """Wait until all that was appended is on disk, or the log has a fault."""
        seq, done = self.head.seq, asyncio.Event()
        self.when_synced(seq, done.set)
        while not done.is_set() and not self.fault:
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(done.wait(), 0.02)
        return self.durable.seq >= seq and not self._broken

    def close(self) -> None:
        self._closing = True
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(SLOW_S)
        if self._pending:
            log.error("%d records are not in the audit: %s", len(self._pending), self.fault)

    def _on_disk(self) -> None:
        while self._waiters and self._waiters[0][0] <= self.durable.seq:
            self._waiters.popleft()[1]()

    def _write(self, files: Segments) -> None:
        last_round = False
        while not last_round:
            self._wake.wait(BATCH_S)
            self._wake.clear()
            last_round = self._closing
            batch = self._pending.copy()
            self._busy_since = time.monotonic()
            try:
                files.append(self.durable.seq + 1, b"".join(line for _, line in batch))
            except OSError as error:
                self._error = error.strerror or str(error)
            else:
                self._error = None
                for _ in batch:
                    self.durable = self._pending.popleft()[0]
                if batch:
                    self.grown.set()
                if batch and not self._closing:
                    self._loop.call_soon_threadsafe(self._on_disk)
            self._busy_since = None
        files.close()
