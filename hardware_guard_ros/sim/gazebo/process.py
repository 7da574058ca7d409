"""Starts Gazebo's process, talks to it, and ends it."""

import logging
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.sim.gazebo.install import environment

BRIDGE = Path(__file__).with_name("bridge.py")
LOG_LINES = 20
log = logging.getLogger(__name__)


class Link:
    def __init__(self, connection: Connection, output: Path) -> None:
        self._connection, self._output = connection, output

    def send(self, message: object) -> None:
        with suppress(ConnectionError):  # the next `receive` reports it
            self._connection.send(message)

    def receive(self, timeout_s: float) -> Any:
        try:
            return self._connection.recv() if self._connection.poll(timeout_s) else None
        except (EOFError, OSError) as error:
            last = self._output.read_text(errors="replace").splitlines()[-LOG_LINES:]
            raise SetupError("\n  ".join(["Gazebo has ended.", *last])) from error


@contextmanager
def started(prefix: Path, folder: Path) -> Iterator[Link]:
    """In a session of its own, which a Ctrl-C does not reach. It ends when its stdin closes."""
    ours, theirs = Pipe()
    output, env = folder / "gazebo.log", environment(prefix)
    with theirs, output.open("wb") as file:
        process = subprocess.Popen(
            [prefix / "bin" / "python", "-I", BRIDGE, str(theirs.fileno()), folder],
            env=env,
            stdin=subprocess.PIPE,
            stdout=file,
            stderr=file,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    log.info("starting Gazebo with GZ_IP=%s GZ_PARTITION=%s", env["GZ_IP"], env["GZ_PARTITION"])
    with ours, process:
        try:
            yield Link(ours, output)
        finally:
            os.killpg(process.pid, signal.SIGKILL)  # with its window; it has nothing to save
