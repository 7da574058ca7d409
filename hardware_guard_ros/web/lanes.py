"""Shares out the event loop, since a long turn of it is a lost heartbeat and so a false stop."""

import asyncio
import time

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from hardware_guard_ros.credentials import Credentials
from hardware_guard_ros.tools.table import STOP_TOOL
from hardware_guard_ros.web.crowd import Crowd
from hardware_guard_ros.web.wire import bearer, may_stop_unnamed

PER_TURN = 2  # a request's head and its body, so that a lone request never waits


class Lane:
    def __init__(self) -> None:
        self._room = asyncio.Semaphore(PER_TURN)

    async def turn(self) -> None:
        await self._room.acquire()
        asyncio.get_running_loop().call_soon(self._room.release)


class Lanes:
    """Stops, strangers and each caller queue apart, so that a flood delays only its own kind."""

    def __init__(self, app: ASGIApp, credentials: Credentials, crowd: Crowd) -> None:
        self._app, self._credentials, self._crowd = app, credentials, crowd
        self._lanes: dict[tuple[str | None, bool], Lane] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            request, state = Request(scope), scope["state"]
            token = bearer(request)
            caller = self._credentials.identify(token, time.monotonic()) if token else None
            self._crowd.used(state.pop("connection"), caller)
            key = (caller.who if caller else None, _is_stop(request, caller is not None))
            lane = self._lanes.get(key) or self._lanes.setdefault(key, Lane())
            state["caller"], state["lane"] = caller, lane
            await lane.turn()
        await self._app(scope, receive, send)


def _is_stop(request: Request, named: bool) -> bool:
    """Only what will stop the arms, or others could fill its lane while the arms move on."""
    path = request.scope["path"]
    if path == "/v1/stop":
        stops = named or may_stop_unnamed(request)
    elif path == "/mcp":
        stops = named and request.headers.get("mcp-name") == STOP_TOOL
    else:
        stops = named and path == f"/v1/tools/{STOP_TOOL}"
    return stops and request.method == "POST"
