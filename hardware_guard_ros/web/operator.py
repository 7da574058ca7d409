"""The operator's routes."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

import orjson
from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from hardware_guard_ros.config import problems
from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.gateway.activity import Activity
from hardware_guard_ros.gateway.calls import Calls
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.gateway.desk import Desk
from hardware_guard_ros.gateway.views import Views
from hardware_guard_ros.motion import pictures
from hardware_guard_ros.motion.robot import Posture
from hardware_guard_ros.rules.facts import Caller
from hardware_guard_ros.tools.parsing import MAX_BODY_BYTES, Parsed, parse, read_json
from hardware_guard_ros.web import bodies
from hardware_guard_ros.web.intake import read_body
from hardware_guard_ros.web.stream import Stream
from hardware_guard_ros.web.wire import answer, bearer, identified


class OperatorRoutes:
    def __init__(self, gateway: Gateway, views: Views, calls: Calls) -> None:
        self._gateway, self._views, self._calls = gateway, views, calls
        self._desk, self._activity = Desk(gateway, views), Activity(gateway)
        self._stream = Stream(gateway, views)
        # Not the planner's thread: an agent must not be able to keep the operator waiting.
        self._artist, self._posture = ThreadPoolExecutor(1, "pictures"), Posture(gateway.robot)
        self._picture = lru_cache(4)(self._draw)

    def routes(self) -> list[Route]:
        posts = {
            "login": self.login,
            "link": self.link,
            "requests/{id}/approve": self.approve,
            "requests/{id}/deny": self.deny,
            "reset": self.reset,
        }
        gets = {
            "requests": self.requests,
            "requests/{id}/preview": self.picture,
            "scene": self.picture,
            "events": self.events,
            "audit": self.audit,
            "verdict": self.verdict,
            "trace": self.trace,
        }
        return [
            Route(f"/v1/operator/{path}", handle, methods=[method])
            for method, table in (("POST", posts), ("GET", gets))
            for path, handle in table.items()
        ]

    async def login(self, request: Request) -> Response:
        given = await _body(request, bodies.Login)
        if given.code:
            return answer(self._desk.redeem(given.code))
        if given.name is None or given.password is None:
            raise Refusal("invalid_arguments", "Give a name and a password.")
        return answer(await self._desk.sign_in(given.name, given.password))

    async def link(self, request: Request) -> Response:
        return answer(self._desk.link(self._operator(request)))

    async def requests(self, request: Request) -> Response:
        self._operator(request)
        return answer(self._views.waiting())

    async def approve(self, request: Request) -> Response:
        operator, given = self._operator(request), await _body(request, bodies.Approval)
        return answer(await self._desk.approve(operator, request.path_params["id"], given.digest))

    async def deny(self, request: Request) -> Response:
        return answer(self._desk.deny(self._operator(request), request.path_params["id"]))

    async def reset(self, request: Request) -> Response:
        operator, given = self._operator(request), await _body(request, bodies.OperatorReset)
        return answer(await self._desk.reset(operator, given.stop_id))

    async def events(self, request: Request) -> Response:
        self._operator(request)
        events = self._stream.events(bearer(request) or "", "once" in request.query_params)
        return StreamingResponse(events, 200, {"Cache-Control": "no-store"}, "text/event-stream")

    async def picture(self, request: Request) -> Response:
        self._operator(request)
        loop, request_id = asyncio.get_running_loop(), request.path_params.get("id")
        drawn = await loop.run_in_executor(self._artist, self._picture, request_id)
        return Response(drawn, media_type="application/json")

    async def audit(self, request: Request) -> Response:
        self._operator(request)
        try:
            query = bodies.FeedQuery.model_validate(dict(request.query_params))
        except ValidationError as error:
            raise Refusal("invalid_arguments", problems(error)[0][:300]) from error
        return answer(await self._activity.feed(query.before, query.after, query.show, query.find))

    async def verdict(self, request: Request) -> Response:
        self._operator(request)
        return answer(await self._activity.verdict())

    async def trace(self, request: Request) -> Response:
        self._operator(request)
        return answer(await self._activity.trace())

    def _draw(self, request_id: str | None) -> bytes:
        if request_id is None:
            return orjson.dumps(pictures.cell(self._gateway.planner.bodies))
        if (motion := self._gateway.ledger.find(request_id).motion) is None:
            raise Refusal("not_found", "That request has ended, or has no plan.")
        return orjson.dumps(pictures.preview(motion, self._posture))

    def _operator(self, request: Request) -> Caller:
        caller = identified(request, self._calls)
        self._calls.require_operator(caller)
        return caller


async def _body(request: Request, kind: type[Parsed]) -> Parsed:
    return parse(kind, read_json(await read_body(request, MAX_BODY_BYTES)))
