"""Copies what is on disk to a store: at least once, in order, and on a thread of its own."""

import logging
import random
import threading
import time
from pathlib import Path
from typing import Protocol

from hardware_guard_ros.audit import batches
from hardware_guard_ros.audit.chain import BROKEN
from hardware_guard_ros.audit.cursor import Cursor, Place
from hardware_guard_ros.audit.reader import backwards
from hardware_guard_ros.audit.writer import AuditLog

GATHER_S = 0.5  # so that a busy gateway makes two requests a second, not one for each record
FIRST_RETRY_S = 0.5
LAST_RETRY_S = 30.0
FAREWELL_S = 2.0
_ANY_SEQ = 10**12 - 1
log = logging.getLogger(__name__)


class NotStored(Exception):
    pass


class TooLarge(NotStored):
    pass


class Destination(Protocol):
    url: str

    def post(self, lines: bytes) -> None:
        """Raises NotStored unless the store has them all."""


class Shipper:
    def __init__(self, state_dir: Path, audit: AuditLog, store: Destination) -> None:
        self.problem: str | None = None
        self._state_dir, self._audit, self._store = state_dir, audit, store
        self._path = state_dir / "shipped.json"
        self._cursor = Cursor.load(self._path, store.url)
        self._saving = True
        self._most = batches.MAX_RECORDS
        self._shipped = 0  # the last seq of the present chain that the store has
        self._given_up: dict[Path, int] = {}  # older chains, and the records that each has left
        self._oldest: float | None = None  # when the first record that waits was made
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="shipper", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        """One last try, for a bounded time. The next start ships what is left."""
        self._closing.set()
        self._audit.grown.set()
        self._thread.join(FAREWELL_S)
        if left := self.lag_records():
            log.warning("%d audit records are not shipped yet", left)

    def lag_records(self) -> int:
        return sum(self._given_up.copy().values()) + max(self._audit.durable.seq - self._shipped, 0)

    def lag_s(self) -> float:
        oldest = self._oldest
        return max(time.time() - oldest, 0.0) if oldest and self.lag_records() else 0.0

    def _run(self) -> None:
        retry_s, surveyed, last_round = FIRST_RETRY_S, False, False
        while not last_round:
            self._audit.grown.clear()
            last_round = self._closing.is_set()
            try:
                if not surveyed:
                    self._survey()
                    surveyed = True
                while self._ship_batch():
                    retry_s = FIRST_RETRY_S
            except (NotStored, OSError) as error:
                self._report(str(error))
                self._closing.wait(retry_s * random.uniform(0.5, 1))  # cells must not retry in step
                retry_s = min(2 * retry_s, LAST_RETRY_S)
            else:
                self._closing.wait(GATHER_S)
                if not self._closing.is_set():
                    self._audit.grown.wait()

    def _survey(self) -> None:
        for folder in sorted(self._state_dir.glob(f"{BROKEN}*")):
            if folder.name not in self._cursor.finished:
                last, place = next(backwards(folder, _ANY_SEQ), None), self._place_in(folder)
                left = (last["seq"] if last else 0) - (place.seq if place else 0)
                self._given_up[folder] = max(left, 0)
        if place := self._place_in(self._state_dir / "audit"):
            self._shipped = place.seq
        elif self._cursor.place and not self._given_up:
            log.warning("the audit lacks the last record shipped; shipping from its first")

    def _ship_batch(self) -> bool:
        """Returns whether there may be more."""
        old, durable = next(iter(self._given_up), None), self._audit.durable.seq
        if not old and self._shipped >= durable:
            return False
        folder = old or self._state_dir / "audit"
        self._oldest = self._oldest or time.time()
        try:
            place = self._place_in(folder)
            batch = batches.read(folder, place, None if old else durable, self._most)
        except OSError as error:
            if not old:
                raise
            # Bad sectors may be why it was given up, and must not hold up the new chain.
            log.error("cannot ship the rest of %s until the next start: %s", old, error.strerror)
            del self._given_up[old]
            return True
        if batch.end:
            self._oldest = batch.made_at or self._oldest
            try:
                self._store.post(bytes(batch.body))
            except TooLarge:
                if batch.records == 1:
                    raise
                self._most = batch.records // 2
                return True
            self._cursor.place = batch.end
            if old:
                self._given_up[old] = max(self._given_up[old] - batch.records, 0)
            else:
                self._shipped = batch.end.seq
            self._report(None)
        elif old:
            self._cursor.finished.append(old.name)
            del self._given_up[old]
        else:
            raise NotStored(f"record {self._shipped + 1} is not in {folder}")
        self._oldest = None
        if batch.skipped:
            log.error("%d damaged lines in %s were not shipped", batch.skipped, folder)
        self._save()
        return True

    def _place_in(self, folder: Path) -> Place | None:
        place = self._cursor.place
        return place if place and place.is_in(folder) else None

    def _save(self) -> None:
        """A full disk is no reason to keep records from the store."""
        try:
            self._cursor.save(self._path)
            self._saving = True
        except OSError as error:
            if self._saving:
                log.warning("cannot write %s: %s", self._path, error.strerror)
            self._saving = False

    def _report(self, problem: str | None) -> None:
        if problem != self.problem:
            log.warning("audit shipping: %s", problem or "it works again")
        self.problem = problem
