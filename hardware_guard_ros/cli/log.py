"""The log: it never blocks its caller, and cannot be flooded."""

import logging
import os
import queue
import threading
import time
from collections import Counter
from contextlib import suppress

OWN_PER_MINUTE = 300
LIBRARIES_PER_MINUTE = 5  # a bad request can make one of them log
MAX_CHARACTERS = 4000
MAX_WAITING = 500
FLUSH_S = 1.0
_OWN = "hardware_guard_ros"


class Outlet(logging.Handler):
    """Not a QueueListener: one whose pipe is blocked would keep the process from ending."""

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self._descriptor, self._left_out = descriptor, 0
        self._minute = 0.0
        self._written: Counter[bool] = Counter()
        self._waiting: queue.Queue[str] = queue.Queue(MAX_WAITING)
        threading.Thread(target=self._write, name="log", daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        if (now := time.monotonic()) >= self._minute + 60:
            self._minute, self._written = now, Counter()
        self._written[own := record.name.startswith(_OWN)] += 1
        most = OWN_PER_MINUTE if own else LIBRARIES_PER_MINUTE
        if self._waiting.full() or self._written[own] > most:
            self._left_out += 1
            return
        try:
            text = self.format(record)
        except Exception:
            text = f"a message from {record.name} could not be formatted"
        if len(text) > MAX_CHARACTERS:  # a traceback names its cause last
            text = f"{text[: MAX_CHARACTERS // 2]} [cut] {text[-MAX_CHARACTERS // 2 :]}"
        gap = f"[{self._left_out} messages were left out]\n" if self._left_out else ""
        self._left_out = 0
        self._waiting.put_nowait(f"{gap}{text}\n")

    def flush(self) -> None:
        with (done := self._waiting.all_tasks_done):
            done.wait_for(lambda: not self._waiting.unfinished_tasks, FLUSH_S)

    def _write(self) -> None:
        while True:
            line = self._waiting.get().encode(errors="backslashreplace")
            with suppress(OSError):
                while line:  # not by sys.stderr, whose lock the interpreter needs at its exit
                    line = line[os.write(self._descriptor, line) :]
            self._waiting.task_done()


def start() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", handlers=[Outlet(2)])
    logging.captureWarnings(True)
    logging.getLogger(_OWN).setLevel(logging.INFO)
