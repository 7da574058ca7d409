"""A gateway beside the benchmark's controller, and the instruments to time it."""

import http.client
import json
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from support import files
from support.cell import Cell
from support.probe import until

UNLIMITED = {"calls_per_minute": 10**8, "motions_per_minute": 10**6, "session_s": 1800}
Samples = dict[str, list[float]]


class Http:
    """The least that a client can do, so that the figure is the server's."""

    def __init__(self, port: int, headers: dict[str, str], timeout_s: float = 30) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=timeout_s)
        self.headers = {"Content-Type": "application/json", **headers}
        self.waiting = False

    def post(self, path: str, body: object) -> bytes:
        self.send("POST", path, body)
        return self.answer()

    def get(self, path: str) -> bytes:
        self.send("GET", path)
        return self.answer()

    def send(self, method: str, path: str, body: object = b"") -> None:
        sent = body if isinstance(body, bytes) else json.dumps(body).encode()
        self._connection.request(method, path, sent, self.headers)
        self.waiting = True

    def answer(self) -> bytes:
        self.waiting = False
        try:
            self.response = self._connection.getresponse()
        except TimeoutError:
            self._connection.close()
            raise
        return self.response.read()


class Rig(Cell):
    def start_actors(self, rate_hz: int) -> None:
        self._reports = socket.socket(type=socket.SOCK_DGRAM)
        self._reports.bind(("127.0.0.1", 0))
        self._reports.settimeout(10)
        self.controller = self.actor("controller", self._reports.getsockname()[1])
        self.actor("states", rate_hz)

    def actor(self, role: str, *arguments: object) -> Any:
        self.env["PYTHONPATH"] += f":{files.ROOT}"
        return self.spawn(
            sys.executable, "-m", "bench.actors", role, self.path, *map(str, arguments)
        )

    def await_port(self, port: int) -> None:
        def listens() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        until(listens, 30)

    def client(self, token: str | None = None) -> Http:
        return Http(self.config.http.port, {"Authorization": f"Bearer {token or self.agent.token}"})

    def until_controller_gets(self, what: str, act: Callable[[], object], arms: int = 2) -> float:
        """Milliseconds from the act until the last arm's server has it."""
        began = time.monotonic()
        act()
        stamps = [self._reports.recv(100).decode().split() for _ in range(arms)]
        assert [each[0] for each in stamps] == [what] * len(stamps), stamps
        self.first_ms, self.points = (float(stamps[0][1]) - began) * 1000, int(stamps[0][2])
        return (float(stamps[-1][1]) - began) * 1000

    @contextmanager
    def flooded(self) -> Iterator[None]:
        (self.folder / "token").write_text(self.agent.token)
        process = self.actor("flood", self.folder / "token")
        time.sleep(1)
        try:
            yield
        finally:
            self.end(process)


@contextmanager
def rig(config: dict[str, Any], rate_hz: int = 500) -> Iterator[Rig]:
    with TemporaryDirectory() as folder:
        made = Rig(Path(folder), files.merged(config, {"allow_live": True, "limits": UNLIMITED}))
        try:
            made.start_actors(rate_hz)
            yield made
        finally:
            made.close()


def timed(act: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    act(*arguments)
    return (time.perf_counter() - began) * 1000
