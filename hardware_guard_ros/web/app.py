"""The routes. Each one only carries a call to the gateway and its answer back."""

from contextlib import ExitStack
from functools import partial

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router

from hardware_guard_ros.gateway.calls import Calls
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.gateway.views import Views
from hardware_guard_ros.tools.results import RequestView
from hardware_guard_ros.tools.table import STOP_TOOL
from hardware_guard_ros.web import console, openapi
from hardware_guard_ros.web.gate import Gate
from hardware_guard_ros.web.intake import Intake
from hardware_guard_ros.web.mcp import McpEndpoint
from hardware_guard_ros.web.operator import OperatorRoutes
from hardware_guard_ros.web.wire import (
    answer,
    bearer,
    caller_of,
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
        """The gate has made the stop, if the caller may."""
        if not (halt := request.scope["state"].get("halt")):
            raise self._calls.unauthorized(bearer(request))
        with ExitStack() as held:
            read = partial(self._intake.arguments, request, held)
            return answer(await self._calls.stopped(halt, read))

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


def create(gateway: Gateway) -> Gate:
    views = Views(gateway)
    calls = Calls(gateway, views)
    routes, operator = Routes(gateway, views, calls), OperatorRoutes(gateway, views, calls)
    table = [
        Route(f"/v1/tools/{STOP_TOOL}", routes.stop, methods=["POST"]),
        Route("/v1/tools/{name}", routes.call, methods=["POST"]),
        Route("/mcp", routes.mcp),
        Route("/v1/stop", routes.stop, methods=["POST"]),
        Route("/v1/tools", routes.tools),
        *operator.routes(),
        *console.routes(),
        Route("/openapi.json", routes.schema),
        Route("/healthz", routes.health),
        Route("/metrics", routes.metrics),
    ]
    router = Router(table, redirect_slashes=False, lifespan=lambda _: routes.mcp.running())
    return Gate(router, gateway, calls)
