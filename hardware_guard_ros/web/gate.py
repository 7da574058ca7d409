"""Every request's way in: who it is from, whether it may come, and when it has its turn.

A long turn of the event loop is a lost heartbeat, and so a false stop. Stops, strangers and each
caller queue apart, so that a flood delays only its own kind.
"""

import asyncio
import time
from collections import defaultdict

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.routing import Router
from starlette.types import Receive, Scope, Send

from hardware_guard_ros.config import is_loopback
from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.gateway.calls import Calls
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.rules.facts import Caller
from hardware_guard_ros.tools.table import STOP_TOOL
from hardware_guard_ros.web.crowd import Crowd
from hardware_guard_ros.web.origin import Origins
from hardware_guard_ros.web.wire import bearer, problem

_STOP_PATHS = ("/v1/stop", f"/v1/tools/{STOP_TOOL}")
_MCP_STOP = (b"mcp-name", STOP_TOOL.encode())


class Lane:
    """One request, or one body that came after its head, for each turn of the loop."""

    def __init__(self) -> None:
        self._room = asyncio.Semaphore()

    async def turn(self) -> None:
        await self._room.acquire()
        asyncio.get_running_loop().call_soon(self._room.release)


class Gate:
    """It leaves `caller`, `lane` and, for a stop, `halt` in the request's state."""

    def __init__(self, router: Router, gateway: Gateway, calls: Calls) -> None:
        self.crowd = Crowd()
        self._router, self._gateway, self._calls = router, gateway, calls
        self._origins = Origins(gateway.config.http)
        self._lanes: defaultdict[tuple[str | None, bool], Lane] = defaultdict(Lane)

    def head_read(self, scope: Scope) -> None:
        """A stop goes ahead of all that waits on the loop. Only its repeats take their turn."""
        stop = self._gateway.state.stop
        if _asks_to_stop(scope) and not (stop and stop.brakes) and not self._origins.refusal(scope):
            request = Request(scope)
            if who := _stopper(request, self._identify(request)):
                scope["state"]["halt"] = self._calls.halt(who)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["app"] = self  # so that the router raises where it has no route
        if scope["type"] != "http":
            return await self._router(scope, receive, send)
        # Not a redirect: a script that does not follow one would take it for a stop.
        scope["path"] = scope["path"].rstrip("/") or "/"
        request, state = Request(scope), scope["state"]
        state["caller"] = caller = self._identify(request)
        self.crowd.used(state.pop("connection"), caller)
        refusal = self._origins.refusal(scope)
        # Only what will stop the arms, or others could fill its lane while the arms move on.
        stopper = _stopper(request, caller) if _asks_to_stop(scope) and not refusal else None
        state["lane"] = lane = self._lanes[caller.who if caller else None, stopper is not None]
        await lane.turn()
        if refusal:
            return await problem(refusal)(scope, receive, send)
        if stopper and "halt" not in state:
            state["halt"] = self._calls.halt(stopper)
        try:
            await self._router(scope, receive, send)
        except Refusal as refused:
            await problem(refused)(scope, receive, send)
        except HTTPException as error:
            allowed = (error.headers or {}).get("Allow")
            detail = (
                f"This route takes {allowed}." if allowed else "No such route; see /openapi.json."
            )
            response = problem(Refusal("not_found", detail), error.status_code)
            response.headers.update(error.headers or {})
            await response(scope, receive, send)

    def _identify(self, request: Request) -> Caller | None:
        token = bearer(request)
        return self._gateway.credentials.identify(token, time.monotonic()) if token else None


def _asks_to_stop(scope: Scope) -> bool:
    path = scope["path"]
    named = path in _STOP_PATHS or (path == "/mcp" and _MCP_STOP in scope["headers"])
    return bool(named and scope["method"] == "POST")


def _stopper(request: Request, caller: Caller | None) -> str | None:
    if caller:
        return caller.who
    local = request.client is not None and is_loopback(request.client.host)
    return "someone on this machine" if local and request.scope["path"] == "/v1/stop" else None
