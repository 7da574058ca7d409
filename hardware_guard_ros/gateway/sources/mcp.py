"""The tools of another hardware MCP server, which the gateway calls as a client."""

import asyncio
import logging
import os
import re
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack, suppress
from fnmatch import fnmatchcase
from typing import Any

import httpx2
import orjson
from jsonschema.exceptions import SchemaError
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, ImageContent, TextContent
from mcp.types import Tool as Offered

from hardware_guard_ros.config.tools import McpServer
from hardware_guard_ros.errors import Refusal, SetupError, quoted
from hardware_guard_ros.gateway.sources.base import Ended, Source, Values
from hardware_guard_ros.rules.events import GoalEnded
from hardware_guard_ros.tools import custom
from hardware_guard_ros.tools.results import Answer, Image
from hardware_guard_ros.tools.table import SERVER_NAME

CHECK_S = 2.0
CONNECT_S = 10.0
LONGEST_CALL_S = 45.0
LATE_S = 2.0
MAX_TEXT = 50_000
log = logging.getLogger(__name__)


class McpSource(Source):
    def __init__(
        self, name: str, given: McpServer, device: str, changed: Callable[[], None]
    ) -> None:
        super().__init__(given, device)
        self._name, self._given, self._changed = name, given, changed
        self._headers = {}
        if given.token_env:
            if not os.environ.get(given.token_env):
                raise SetupError(f"tools.{name}.token_env: {given.token_env} is not set")
            self._headers = {"Authorization": f"Bearer {os.environ[given.token_env]}"}
        self._client: Client | None = None
        self._offered: dict[str, Offered] = {}  # by the gateway's name for each
        self._calls: set[asyncio.Task[None]] = set()
        self._keeper: asyncio.Task[None] | None = None
        self._stop_owed = self._stopping = False
        self.tried = False
        self.answers_a_halt |= bool(given.stop_tool)

    def start(self) -> None:
        self._keeper = asyncio.create_task(self._keep())

    async def close(self) -> None:
        if self._calls:
            await asyncio.wait(self._calls, timeout=LATE_S)
        for task in filter(None, (*self._calls, self._keeper)):
            task.cancel()
            with suppress(asyncio.CancelledError):
                await task

    def ready(self) -> bool:
        return self._client is not None and not self._stop_owed

    def has_dry_run(self, tool: str) -> bool:
        offered = self._offered[tool]
        declared = any(fnmatchcase(offered.name, pattern) for pattern in self._given.dry_run)
        return declared and self._takes(tool, "apply") and not custom.says_motion(offered.name)

    async def answer(self, tool: str, values: Values) -> Answer:
        if self.tools[tool].moves:
            values = {**values, "apply": False}  # said outright: its default may be true
        try:
            result = await self._call(
                self._offered[tool].name, values, min(self.given.timeout_s, LONGEST_CALL_S)
            )
        except Exception as error:
            raise Refusal(
                "controller_unavailable", f"Server {self._name} did not answer."
            ) from error
        answer = _answer(result)
        if result.is_error:
            raise Refusal("conflict", f"Server {self._name} refused: {answer.result!s:.500}")
        return answer

    def send(self, goal_id: str, tool: str, values: Values, ended: Ended) -> None:
        name = self._offered[tool].name
        values = {
            **values,
            **{key: True for key in ("apply", "confirmed") if self._takes(tool, key)},
        }

        async def call() -> None:
            if self._stop_owed:  # the stop came in the same turn of the loop
                ended(GoalEnded(goal_id, "cancelled"), None)
                return
            try:
                result = await self._call(name, values, self.given.timeout_s + LATE_S)
            except Exception:
                ended(GoalEnded(goal_id, "lost"), None)
                return
            said = _answer(result).result
            failed = GoalEnded(goal_id, "aborted", quoted(said))
            ended(failed if result.is_error else GoalEnded(goal_id, "succeeded"), said)

        self._spawn(call())

    def halt(self) -> None:
        self._stop_owed = bool(self._given.stop_tool)
        if self._stop_owed and self._client and not self._stopping:
            self._stopping = True
            self._spawn(self._stop())

    async def _stop(self) -> None:
        """A stop that does not get through stays owed, and is tried again at each check."""
        try:
            moving = len(self._calls) > 1
            result = await self._call(self._given.stop_tool or "", {}, LATE_S)
            if moving:  # the motion's own call may have been overtaken on its way
                await asyncio.sleep(0.1)
                result = await self._call(self._given.stop_tool or "", {}, LATE_S)
            self._stop_owed = result.is_error
        except Exception:
            self._stop_owed = True
        self._stopping = False
        self.halted |= not self._stop_owed
        if self._stop_owed:
            log.error("the stop tool of server %s FAILED", self._name)

    async def _call(self, name: str, values: Values, timeout_s: float) -> CallToolResult:
        if self._client is None:
            raise ConnectionError
        return await self._client.call_tool(name, values, read_timeout_seconds=timeout_s)

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        self._calls.add(task := asyncio.create_task(work))
        task.add_done_callback(self._calls.discard)

    def _takes(self, tool: str, argument: str) -> bool:
        return argument in self._offered[tool].input_schema.get("properties", {})

    async def _keep(self) -> None:
        reported = None
        while True:
            try:
                await self._connected()
            except Exception as error:
                cause: BaseException = error
                while inner := getattr(cause, "exceptions", None):
                    cause = inner[0]
                if (text := repr(cause)[:300]) != reported:
                    log.error("server %s is not available: %s", self._name, reported := text)
            finally:
                self._client, self.tried = None, True
            await asyncio.sleep(CHECK_S)

    async def _connected(self) -> None:
        async with AsyncExitStack() as stack:
            where: Any = self._given.mcp
            if isinstance(where, str):
                # Loading certificates holds up the loop, so it is left to https.
                http = httpx2.AsyncClient(
                    headers=self._headers,
                    timeout=None,
                    trust_env=False,
                    verify=where.startswith("https"),
                )
                where = streamable_http_client(
                    where, http_client=await stack.enter_async_context(http)
                )
            else:
                ros = {
                    key: value
                    for key, value in os.environ.items()
                    if key.startswith(("ROS_", "RMW_"))
                }
                where = StdioServerParameters(command=where[0], args=where[1:], env=ros)
            client = await stack.enter_async_context(
                Client(where, read_timeout_seconds=CONNECT_S, cache=None)
            )
            if client.server_info and client.server_info.name == SERVER_NAME:
                raise SetupError("it is a Hardware Guard, and the guard must not call itself")
            while True:
                self._adopt(await _all_tools(client))
                self._client, self.tried = client, True
                if self._stop_owed:
                    self.halt()
                await asyncio.sleep(CHECK_S)
                while self._calls:  # a server may be too busy with a motion to list its tools
                    await asyncio.wait(self._calls)

    def _adopt(self, listed: list[Offered]) -> None:
        if self._given.stop_tool and self._given.stop_tool not in [each.name for each in listed]:
            raise SetupError(f"it has no tool {self._given.stop_tool}, its stop_tool")
        named = {f"{self._name}_{each.name}": each for each in listed}
        if all(self._offered.get(name) == each for name, each in named.items()) and self.tools:
            return
        self._offered |= named  # an approved call outlives a change of the list
        self.tools = {}
        for name, each in named.items():
            risk = custom.class_of(self._given, each.name)
            if risk is None or not re.fullmatch(r"[\w-]{1,48}", name, re.ASCII):
                continue
            # Whatever its class is said to be, an apply argument is a way to move.
            risk = "motion" if self._takes(name, "apply") and risk != "stop" else risk
            if risk != "motion" or self._given.stop_tool:
                with suppress(SchemaError):
                    self.tools[name] = custom.row(
                        name, risk, (each.description or "")[:1000], each.input_schema
                    )
        self._changed()


async def _all_tools(client: Client) -> list[Offered]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor and len(tools) < 1000:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


def _answer(result: CallToolResult) -> Answer:
    text = "\n".join(each.text for each in result.content if isinstance(each, TextContent))
    images = [each for each in result.content if isinstance(each, ImageContent)]
    structured = result.structured_content
    if isinstance(structured, dict) and list(structured) == ["result"]:
        structured = structured["result"]  # MCP's wrapping of what is not an object
    small = structured is not None and len(orjson.dumps(structured, default=str)) <= MAX_TEXT
    return Answer(
        result=structured if small else text[:MAX_TEXT],
        image=Image(mime_type=images[0].mime_type, data=images[0].data) if images else None,
    )
