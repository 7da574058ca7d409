"""The routes. Each one only carries a call to the gateway and its answer back."""

from contextlib import ExitStack
from functools import partial

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.gateway.calls import Calls
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.gateway.views import Views
from hardware_guard_ros.tools.results import RequestView
from hardware_guard_ros.web import console, openapi
from hardware_guard_ros.web.crowd import Crowd
from hardware_guard_ros.web.intake import Intake
from hardware_guard_ros.web.lanes import Lanes
from hardware_guard_ros.web.mcp import McpEndpoint
from hardware_guard_ros.web.operator import OperatorRoutes
from hardware_guard_ros.web.origin import SameOrigin
from hardware_guard_ros.web.wire import (
    answer,
    bearer,
    caller_of,
    identified,
    may_stop_unnamed,
    problem,
)


class Routes:
    def __init__(self, gateway: Gateway, views: Views, calls: Calls) -> None:
        self._gateway, self._views, self._calls = gateway, views, calls
        self._intake = Intake(calls)
        self.mcp = McpEndpoint(calls, self._intake)
        # The first takes long enough to miss a heartbeat, and anyone may ask for it.
        openapi.document(calls.tools.values())

    async def call(self, request: Request) -> Response:
        caller, name = caller_of(request, self._calls), request.path_params["name"]
        with ExitStack() as held:
            read = partial(self._intake.arguments, request, held)
            result = await self._calls.call(caller, name, read)
        asked = isinstance(result, RequestView) and name not in ("wait_for_result", "cancel")
        return answer(result, 202 if asked else 200)

    async def stop(self, request: Request) -> Response:
        unnamed = request.scope["state"]["caller"] is None and may_stop_unnamed(request)
        who = "someone on this machine" if unnamed else identified(request, self._calls).who
        with ExitStack() as held:
            read = partial(self._intake.arguments, request, held)
            return answer(await self._calls.stop(who, read))

    async def tools(self, request: Request) -> Response:
        caller = caller_of(request, self._calls) if bearer(request) else None
        return JSONResponse({"tools": list(map(openapi.listing, self._calls.shown_to(caller)))})

    async def schema(self, _: Request) -> Response:
        return JSONResponse(openapi.document(self._calls.tools.values()))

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


def create(gateway: Gateway, crowd: Crowd) -> Starlette:
    views = Views(gateway)
    calls = Calls(gateway, views)
    routes, operator = Routes(gateway, views, calls), OperatorRoutes(gateway, views, calls)
    return Starlette(
        routes=[
            Route("/v1/tools/{name}", routes.call, methods=["POST"]),
            Route("/mcp", routes.mcp),
            Route("/v1/stop", routes.stop, methods=["POST"]),
            Route("/v1/tools", routes.tools),
            *operator.routes(),
            *console.routes(),
            Route("/openapi.json", routes.schema),
            Route("/healthz", routes.health),
            Route("/metrics", routes.metrics),
        ],
        middleware=[
            Middleware(Lanes, gateway.credentials, crowd),
            Middleware(SameOrigin, gateway.config.http),
        ],
        lifespan=lambda _: routes.mcp.running(),
        exception_handlers={Refusal: _refused, HTTPException: _no_route},
    )


async def _refused(_: Request, refusal: Exception) -> Response:
    assert isinstance(refusal, Refusal)
    return problem(refusal)


async def _no_route(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    allowed = (error.headers or {}).get("Allow")
    detail = f"This route takes {allowed}." if allowed else "No such route; see /openapi.json."
    response = problem(Refusal("not_found", detail), error.status_code)
    response.headers.update(error.headers or {})
    return response
