"""One HTTP connection: uvicorn's protocol, with the limits that it lacks."""

import asyncio
import socket
import time
from contextlib import suppress
from typing import Any, cast

from starlette.types import Scope
from uvicorn.protocols.http.flow_control import HIGH_WATER_LIMIT, FlowControl
from uvicorn.protocols.http.httptools_impl import (
    STATUS_LINE,
    HttpToolsProtocol,
    RequestResponseCycle,
)

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.web.gate import Gate
from hardware_guard_ros.web.wire import problem

MAX_HEAD_BYTES = 64 << 10
MAX_HEADERS = 128
HEAD_S = 10
# One read can hold 14,000 requests or 40,000 chunks, so it is parsed a little in each loop turn.
SLICE_BYTES = 1024
SLICES_S = 0.0001


class _Flow(FlowControl):
    """uvicorn reads on whenever a handler listens, however much is still waiting."""

    held = False

    def resume_reading(self) -> None:
        if not self.held:
            super().resume_reading()


class Connection(HttpToolsProtocol):
    flow: _Flow

    def __init__(self, gate: Gate, accepted: socket.socket, **uvicorns: Any) -> None:
        super().__init__(**uvicorns)
        self._gate, self._socket = gate, accepted
        self._unread = memoryview(b"")
        self._head_bytes = 0  # since the last head or piece of a body, so trailers count too
        self._unanswered: list[RequestResponseCycle] = []
        self._late: asyncio.TimerHandle | None = None
        self._next: asyncio.Handle | None = None

    @property
    def busy(self) -> bool:
        return bool(self._unanswered)

    def drop(self) -> None:
        if self.transport:
            self.transport.abort()
        else:  # in its TLS handshake
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.flow = _Flow(transport)
        self.timeout_keep_alive_task = self.loop.call_later(self.timeout_keep_alive, self.drop)

    def connection_lost(self, exc: Exception | None) -> None:
        self._gate.crowd.leave(self)
        # uvicorn tells only the last of pipelined requests, and after a reset leaves its timer.
        for cycle in self._unanswered:
            if not cycle.more_body:  # it came whole, and may still await its turn
                cycle.scope["state"]["rest"] = cycle.body
            cycle.disconnected = True
            cycle.message_event.set()
        for handle in (self._late, self._next, self.timeout_keep_alive_task):
            if handle:
                handle.cancel()
        super().connection_lost(exc)
        # These may refer back to the connection, and the collector seldom runs.
        self._unread = memoryview(b"")
        self._unanswered.clear()
        self.pipeline.clear()
        del self.scope, self.cycle, self.headers

    def data_received(self, data: bytes) -> None:
        self._unread = memoryview(bytes(self._unread) + data if self._unread else data)
        if not self._next:
            self._parse()

    def _parse(self) -> None:
        self._next, until = None, time.monotonic() + SLICES_S
        while self._unread and not self.pipeline and not self.transport.is_closing():
            piece, self._unread = bytes(self._unread[:SLICE_BYTES]), self._unread[SLICE_BYTES:]
            self._head_bytes += len(piece)
            super().data_received(piece)
            if self._head_bytes > MAX_HEAD_BYTES or len(self.headers or ()) > MAX_HEADERS:
                self._refuse_head()
            elif self._unread and time.monotonic() > until:
                self._next = self.loop.call_soon(self._parse)
                break
        if self.transport.is_closing():
            return
        if not self._unanswered and not self._late:
            self._late = self.loop.call_later(HEAD_S, self.drop)
        was_held, self.flow.held = self.flow.held, bool(self._unread or self.pipeline)
        if self.flow.held:
            self.flow.pause_reading()
        elif was_held and not (self._unanswered and len(self.cycle.body) > HIGH_WATER_LIMIT):
            self.flow.resume_reading()
        if not self._unread:
            self._unread = memoryview(b"")  # an empty view still keeps the whole read

    def _refuse_head(self) -> None:
        if not self._unanswered and not self.transport.is_closing():
            detail = f"The limit is {MAX_HEADERS} headers, and {MAX_HEAD_BYTES} bytes with the URL."
            response = problem(Refusal("too_large", detail), 431)
            headers = b"".join(b"%s: %s\r\n" % each for each in response.raw_headers)
            head = STATUS_LINE[431] + headers + b"connection: close\r\n\r\n"
            self.transport.write(head + response.body)
        self.transport.close()

    def on_headers_complete(self) -> None:
        if len(self.headers) > MAX_HEADERS:
            self._refuse_head()
            raise ValueError("too many headers")  # the one way to stop the parser
        self._head_bytes = 0
        self.scope["state"]["connection"] = self
        # Before uvicorn's own work, which is a good part of a stop's time.
        self.scope["method"] = self.parser.get_method().decode()
        self.scope["path"] = self.url.decode("latin-1")
        self._gate.head_read(cast(Scope, self.scope))
        super().on_headers_complete()
        self._unanswered.append(self.cycle)
        if self._late:
            self._late.cancel()
            self._late = None

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self.scope["state"]["whole"] = True  # so its body needs no timer
        super().on_message_complete()

    def send_400_response(self, msg: str) -> None:
        if not self.transport.is_closing():
            super().send_400_response(msg)

    def on_response_complete(self) -> None:
        if self._unanswered:
            self._unanswered.pop(0).body.clear()
        super().on_response_complete()
        if self.flow.held and not self._next:
            self._next = self.loop.call_soon(self._parse)
