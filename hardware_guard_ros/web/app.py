"""The routes. Each one only carries a call to the gateway and its answer back."""

import time
from collections.abc import AsyncIterator
from functools import partial

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from hardware_guard_ros.config import is_loopback
from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.gateway.calls import Calls
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.gateway.desk import Desk
from hardware_guard_ros.gateway.views import Views
from hardware_guard_ros.rules.facts import Caller
from hardware_guard_ros.tools.parsing import MAX_BODY_BYTES, Parsed, parse, read_json
from hardware_guard_ros.tools.results import RequestView
from hardware_guard_ros.web import bodies, openapi
from hardware_guard_ros.web.mcp import McpEndpoint
from hardware_guard_ros.web.wire import (
    answer,
    bearer,
    caller_of,
    problem,
    read_arguments,
    read_body,
)

KEEP_ALIVE_S = 0.5


class Routes:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._views = Views(gateway)
        self._calls = Calls(gateway, self._views)
        self._desk = Desk(gateway, self._views)
        self.mcp = McpEndpoint(self._calls)

    async def call(self, request: Request) -> Response:
        caller, name = caller_of(request, self._calls), request.path_params["name"]
        result = await self._calls.call(caller, name, partial(read_arguments, request, self._calls))
        asked = isinstance(result, RequestView) and name not in ("wait_for_result", "cancel")
        return answer(result, 202 if asked else 200)

    async def stop(self, request: Request) -> Response:
        token = bearer(request)
        if request.client and is_loopback(request.client.host):
            caller = token and self._gateway.credentials.identify(token, time.monotonic())
            who = caller.who if caller else "someone on this machine"
        else:
            who = self._calls.identify(token).who
        return answer(await self._calls.stop(who, partial(read_arguments, request, self._calls)))

    async def tools(self, request: Request) -> Response:
        caller = caller_of(request, self._calls) if bearer(request) else None
        return JSONResponse({"tools": list(map(openapi.listing, self._calls.shown_to(caller)))})

    async def schema(self, _: Request) -> Response:
        return JSONResponse(openapi.document(self._calls.tools.values()))

    async def login(self, request: Request) -> Response:
        given = await _body(request, bodies.Login)
        return answer(await self._desk.sign_in(given.name, given.password))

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
        stream = self._events(bearer(request) or "")
        return StreamingResponse(stream, 200, {"Cache-Control": "no-store"}, "text/event-stream")

    async def trace(self, request: Request) -> Response:
        self._operator(request)
        return answer(await self._desk.trace())

    async def health(self, _: Request) -> Response:
        """200 whenever the gateway answers: a supervisor must not restart it over a stop."""
        status = self._views.status()
        ready = all(arm.ready for arm in status.arms.values())
        checks = {"sentinel": bool(status.sentinel_pids), "audit": not status.audit.problem}
        body = {
            "ok": all(checks.values()),
            **checks,
            "arms_ready": ready,
            "stopped": status.stopped,
        }
        return JSONResponse(body)

    async def metrics(self, _: Request) -> Response:
        return Response(
            generate_latest(self._gateway.metrics.registry), 200, None, CONTENT_TYPE_LATEST
        )

    async def _events(self, token: str) -> AsyncIterator[str]:
        """Whole states, not changes: a slow reader misses nothing and has no queue."""
        gateway = self._gateway

        def news() -> object:
            state = gateway.state
            return state.stop, state.session, [(r.id, r.phase) for r in state.requests.values()]

        while not gateway.state.closing and gateway.credentials.identify(token, time.monotonic()):
            shown = news()
            yield (
                f"event: status\ndata: {self._views.status().model_dump_json()}\n\n"
                f"event: requests\ndata: {self._views.waiting().model_dump_json()}\n\n"
            )
            await gateway.until(lambda shown=shown: news() != shown, KEEP_ALIVE_S)  # type: ignore[misc]

    def _operator(self, request: Request) -> Caller:
        caller = self._calls.identify(bearer(request))
        self._calls.require_operator(caller)
        return caller


def create(gateway: Gateway) -> Starlette:
    routes = Routes(gateway)
    return Starlette(
        routes=[
            Route("/v1/tools/{name}", routes.call, methods=["POST"]),
            Route("/mcp", routes.mcp),
            Route("/v1/stop", routes.stop, methods=["POST"]),
            Route("/v1/tools", routes.tools),
            Route("/v1/operator/login", routes.login, methods=["POST"]),
            Route("/v1/operator/requests", routes.requests),
            Route("/v1/operator/requests/{id}/approve", routes.approve, methods=["POST"]),
            Route("/v1/operator/requests/{id}/deny", routes.deny, methods=["POST"]),
            Route("/v1/operator/reset", routes.reset, methods=["POST"]),
            Route("/v1/operator/events", routes.events),
            Route("/v1/operator/trace", routes.trace),
            Route("/openapi.json", routes.schema),
            Route("/healthz", routes.health),
            Route("/metrics", routes.metrics),
        ],
        lifespan=lambda _: routes.mcp.running(),
        exception_handlers={Refusal: _refused, HTTPException: _no_route},
    )


async def _body(request: Request, kind: type[Parsed]) -> Parsed:
    return parse(kind, read_json(await read_body(request, MAX_BODY_BYTES)))


async def _refused(_: Request, refusal: Exception) -> Response:
    assert isinstance(refusal, Refusal)
    return problem(refusal)


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    detail = f"No route takes {request.method} here. GET /openapi.json lists them."
    response = problem(Refusal("not_found", detail), error.status_code)
    response.headers.update(error.headers or {})
    return response
