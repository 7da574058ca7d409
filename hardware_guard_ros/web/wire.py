"""Between HTTP and the gateway's own words: tokens, bodies, results and refusals."""

from functools import partial
from http import HTTPStatus
from typing import Any

import anyio
from pydantic import BaseModel
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from hardware_guard_ros.contract import ACCESS_HEADER
from hardware_guard_ros.errors import Code, Refusal
from hardware_guard_ros.gateway.calls import Calls
from hardware_guard_ros.rules.facts import Caller
from hardware_guard_ros.tools.parsing import read_json
from hardware_guard_ros.tools.results import Problem

BODY_S = 10
STATUS: dict[Code, int] = {
    "unauthorized": 401,
    "forbidden": 403,
    "unknown_tool": 404,
    "not_found": 404,
    "invalid_arguments": 422,
    "too_large": 413,
    "live_disabled": 403,
    "confirmation_required": 428,
    "stopped": 409,
    "no_session": 409,
    "arm_busy": 409,
    "rate_limited": 429,
    "audit_unavailable": 503,
    "state_stale": 503,
    "controller_unavailable": 503,
    "out_of_limits": 422,
    "collision": 422,
    "unreachable": 422,
    "conflict": 409,
}


def bearer(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def caller_of(request: Request, calls: Calls) -> Caller:
    return calls.identify(bearer(request), request.headers.get(ACCESS_HEADER))


def within(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise Refusal("too_large", f"The body is over this call's limit of {max_bytes} bytes.")


async def read_arguments(request: Request, calls: Calls, max_bytes: int) -> tuple[Any, int]:
    body = await read_body(request, max_bytes)
    return await calls.in_turn(len(body), partial(read_json, body)), len(body)


async def read_body(request: Request, max_bytes: int) -> bytes:
    within(int(request.headers.get("content-length", 0)), max_bytes)
    body = bytearray()

    try:
        with anyio.fail_after(BODY_S):
            async for chunk in request.stream():
                body.extend(chunk)
                within(len(body), max_bytes)
    except (ClientDisconnect, TimeoutError) as error:
        raise Refusal("invalid_arguments", f"The body did not arrive within {BODY_S} s.") from error
    return bytes(body)


def answer(result: BaseModel, status: int = 200) -> Response:
    return Response(result.model_dump_json(), status, media_type="application/json")


def problem(refusal: Refusal, status: int | None = None) -> Response:
    status = status or STATUS[refusal.code]
    body = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        code=refusal.code,
        detail=refusal.detail,
        audit_seq=refusal.audit_seq,
    )
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(body.model_dump_json(), status, headers, "application/problem+json")
