"""The HTTP server. It accepts connections itself, so that those in a TLS handshake count too."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.web import app
from hardware_guard_ros.web.protocol import HEAD_S, Connection

IDLE_S = 75
BACKLOG = 2048
ACCEPTS_PER_TURN = 4  # a newcomer is read long before a flood can displace it
RETRY_S = 0.05


class Server(uvicorn.Server):
    def __init__(self, gateway: Gateway, listener: socket.socket) -> None:
        self._listener, self._gate = listener, app.create(gateway)
        self._opening: set[asyncio.Task[None]] = set()
        tls = gateway.config.http.tls
        settings = uvicorn.Config(
            self._gate,
            http="httptools",
            interface="asgi3",
            ws="none",
            lifespan="on",
            log_config=None,
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,  # a header must not make a caller look local
            timeout_keep_alive=IDLE_S,
            timeout_graceful_shutdown=1,
            ssl_certfile=tls.cert if tls else None,
            ssl_keyfile=tls.key if tls else None,
        )
        try:
            settings.load()
        except OSError as error:
            raise SetupError(f"http.tls: cannot use the certificate and key: {error}") from error
        super().__init__(settings)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the gateway's: it must halt the arms before HTTP winds down."""
        yield

    def listen(self) -> None:
        self._listener.setblocking(False)
        self._listener.listen(BACKLOG)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        self._accepting = asyncio.create_task(self._accept())

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for task in (tasks := [self._accepting, *self._opening]):
            task.cancel()
        await asyncio.wait(tasks)
        await super().shutdown([self._listener])

    async def _accept(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            await _readable(self._listener)
            try:
                for _ in range(ACCEPTS_PER_TURN):
                    accepted, address = self._listener.accept()
                    connection = Connection(
                        self._gate,
                        accepted,
                        config=self.config,
                        server_state=self.server_state,
                        app_state=self.lifespan.state,
                    )
                    self._gate.crowd.arrive(connection, address[0])
                    self._opening.add(task := loop.create_task(self._open(connection, accepted)))
                    task.add_done_callback(self._opening.discard)
            except (BlockingIOError, ConnectionError):
                continue
            except OSError:  # the machine has no descriptors or memory left
                await asyncio.sleep(RETRY_S)

    async def _open(self, connection: Connection, accepted: socket.socket) -> None:
        loop, tls = asyncio.get_running_loop(), self.config.ssl
        try:
            accepted.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await loop.connect_accepted_socket(
                lambda: connection, accepted, ssl=tls, ssl_handshake_timeout=HEAD_S if tls else None
            )
        except OSError:  # a handshake that failed
            self._gate.crowd.leave(connection)


async def _readable(listener: socket.socket) -> None:
    """Unlike `sock_accept`, it lets the loop turn even while connections are waiting."""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(listener, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(listener)
