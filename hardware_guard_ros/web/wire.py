"""Between HTTP and the gateway's own words: tokens, results and refusals."""

from http import HTTPStatus

from pydantic import BaseModel
from starlette.requests import Request
from starlette.responses import Response

from hardware_guard_ros.contract import ACCESS_HEADER
from hardware_guard_ros.errors import REFUSALS, Refusal
from hardware_guard_ros.gateway.calls import Calls
from hardware_guard_ros.rules import permits
from hardware_guard_ros.rules.facts import Caller
from hardware_guard_ros.tools.results import Problem


def bearer(request: Request) -> str | None:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def identified(request: Request, calls: Calls) -> Caller:
    caller: Caller | None = request.scope["state"]["caller"]
    if caller is None:
        raise calls.unauthorized(bearer(request))
    return caller


def caller_of(request: Request, calls: Calls) -> Caller:
    """A client may ask to be held to less than its token's access."""
    caller, at_most = identified(request, calls), request.headers.get(ACCESS_HEADER)
    return permits.lowered(caller, at_most) if at_most else caller


def answer(result: BaseModel, status: int = 200) -> Response:
    return Response(result.model_dump_json(), status, media_type="application/json")


def problem(refusal: Refusal, status: int | None = None) -> Response:
    status = status or REFUSALS[refusal.code][0]
    body = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        code=refusal.code,
        detail=refusal.detail,
        audit_seq=refusal.audit_seq,
    )
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(body.model_dump_json(), status, headers, "application/problem+json")
