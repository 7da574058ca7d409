"""MCP at /mcp. The SDK speaks the protocol; every call takes the same path as over REST."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from typing import Any

import jiter
import orjson
from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from hardware_guard_ros.errors import Code, Refusal
from hardware_guard_ros.gateway.calls import Calls
from hardware_guard_ros.rules import permits
from hardware_guard_ros.rules.facts import Caller
from hardware_guard_ros.tools import results
from hardware_guard_ros.tools.parsing import MAX_BODY_BYTES, MAX_TRAJECTORY_BYTES, read_json
from hardware_guard_ros.tools.table import SERVER_NAME, STOP_TOOL, Tool
from hardware_guard_ros.web import mcp_forms as forms
from hardware_guard_ros.web.intake import Intake, within
from hardware_guard_ros.web.wire import caller_of


@dataclass
class _Exchange:
    caller: Caller
    call: Callable[[], Awaitable[results.Result]] | None = None
    task: "asyncio.Future[results.Result] | None" = None
    lasts: bool = False
    given: Any = field(default_factory=dict)
    held: ExitStack = field(default_factory=ExitStack)

    def end(self) -> None:
        """An idle connection keeps its last scope, which must not keep megabytes of arguments."""
        if self.task and not self.task.done():
            self.task.add_done_callback(lambda _: self.end())
        else:
            self.call = self.task = self.given = None
            self.held.close()


class McpEndpoint:
    """It reads the arguments itself: the SDK would take the last of two repeated keys, parse
    megabytes on the loop, and refuse a stop whose arguments are no object.
    """

    def __init__(self, calls: Calls, intake: Intake) -> None:
        self._calls, self._intake = calls, intake
        self._running: set[asyncio.Future[results.Result]] = set()
        server: Server[Any] = Server(
            SERVER_NAME,
            version=version("hardware_guard_ros"),
            instructions=forms.INSTRUCTIONS,
            get_tool_input_schema=lambda _: None,
            on_list_tools=self._list,
            on_call_tool=self._call,
        )
        server.middleware.clear()  # OpenTelemetry
        self._manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
        for tool in calls.tools.values():  # the first listing takes long enough to miss a heartbeat
            forms.listed(tool, True)

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._manager.run()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        exchange = scope["exchange"] = _Exchange(caller_of(request, self._calls))
        waiting: list[Message] = []
        answered = asyncio.Event()

        async def replay() -> Message:
            if waiting:
                return waiting.pop()
            if exchange.lasts:  # told of a hang-up, the SDK might never make the call
                await answered.wait()
            return await receive()

        async def reply(message: Message) -> None:
            exchange.end()  # first, since a client that does not read holds up the sending
            await send(message)
            if message["type"] == "http.response.body" and not message.get("more_body"):
                answered.set()

        try:
            posted = request.method == "POST"
            body = await self._take_arguments(request, exchange) if posted else b""
            waiting.append({"type": "http.request", "body": body})
            scope["headers"] = [each for each in scope["headers"] if each[0] != b"content-length"]
            await self._manager.handle_request(scope, replay, reply)
        finally:
            exchange.end()

    async def _take_arguments(self, request: Request, exchange: _Exchange) -> bytes:
        """Returns the message without them."""
        caller, calls = exchange.caller, self._calls
        size = 0
        unreadable: tuple[Code, str] | None = None
        read_all = asyncio.Event()

        async def read(max_bytes: int) -> tuple[Any, int]:
            await read_all.wait()
            if unreadable:
                raise Refusal(*unreadable)
            within(size, max_bytes)
            return exchange.given, size

        def begin(name: str) -> "asyncio.Future[results.Result]":
            # A task of its own, which a client that hangs up does not cancel.
            if name == STOP_TOOL:
                call: Awaitable[results.Result] = calls.stopped(
                    halt or calls.halt(caller.who), read
                )
            else:
                call = calls.call(caller, name, read)
            self._running.add(task := asyncio.ensure_future(call))
            task.add_done_callback(self._finished)
            exchange.task = task
            return task

        halt = request.scope["state"].get("halt")  # made by the gate, if a header names the tool
        stop = begin(STOP_TOOL) if halt else None
        try:
            large = permits.may_call(caller, "plan")
            max_bytes = MAX_TRAJECTORY_BYTES if large else MAX_BODY_BYTES
            size = len(body := await self._intake.body(request, exchange.held, max_bytes))
            try:
                message = await calls.in_turn(len(body), partial(read_json, body))
            except Refusal as refusal:
                unreadable, message = (refusal.code, refusal.detail), _leniently(body, refusal)
            params = message.get("params") if isinstance(message, dict) else None
            if not (isinstance(params, dict) and message.get("method") == "tools/call"):
                within(len(body), MAX_BODY_BYTES)
                return body
            name, given = params.get("name"), params.pop("arguments", None)
            given = exchange.given = {} if given is None else given
            if name == STOP_TOOL:
                stopping = stop or begin(name)
                exchange.call = lambda: asyncio.shield(stopping)
            elif isinstance(name, str) and _changes_nothing(calls.tools.get(name), given):
                exchange.call = partial(calls.call, caller, name, read)
            elif isinstance(name, str):
                exchange.call, exchange.lasts = lambda: asyncio.shield(begin(name)), True
            with suppress(orjson.JSONEncodeError):
                within(len(envelope := orjson.dumps(message)), MAX_BODY_BYTES)
                return envelope
            return b""
        finally:
            read_all.set()

    def _finished(self, task: "asyncio.Future[results.Result]") -> None:
        self._running.discard(task)
        if not task.cancelled():
            task.exception()  # a refusal that nobody waits for is no error

    async def _list(self, context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        caller = _exchange(context).caller
        live = permits.may_call(caller, "motion")
        tools = [forms.listed(tool, live) for tool in self._calls.shown_to(caller)]
        return types.ListToolsResult(tools=tools)

    async def _call(self, context: ServerRequestContext[Any], _: object) -> types.CallToolResult:
        call = _exchange(context).call
        assert call
        try:
            return forms.answer(await call())
        except Refusal as refusal:
            return forms.refused(refusal)


def _changes_nothing(tool: Tool | None, given: object) -> bool:
    dry = isinstance(given, dict) and "apply" not in given
    return tool is not None and tool.least_risk in ("read", "plan") and dry


def _exchange(context: ServerRequestContext[Any]) -> _Exchange:
    exchange: _Exchange = getattr(context.request, "scope", {})["exchange"]
    return exchange


def _leniently(body: bytes, refusal: Refusal) -> Any:
    """So that a repeated key is a tool's error. What is no JSON is the SDK's to answer."""
    if refusal.code != "invalid_arguments" or len(body) > MAX_BODY_BYTES:
        raise Refusal(refusal.code, refusal.detail)
    try:
        return jiter.from_json(body)
    except ValueError:
        return None
