"""Reads bodies, within bounds on each one's size and time, and on the memory of all."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from functools import partial
from typing import Any

import anyio
from starlette.requests import ClientDisconnect, Request

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.gateway.calls import Calls
from hardware_guard_ros.gateway.quota import Quota
from hardware_guard_ros.tools.parsing import MAX_BODY_BYTES, read_json

BODY_S = 10
LARGE_BYTES_EACH, LARGE_BYTES = 40 << 20, 64 << 20


class Intake:
    """A large body keeps its room until `held` closes, which is when its call has ended."""

    def __init__(self, calls: Calls) -> None:
        self._calls = calls
        self._room = Quota("bytes of large bodies", LARGE_BYTES_EACH, LARGE_BYTES)
        self._parsed = asyncio.Lock()  # parsed, a body can take twenty times its size

    async def arguments(self, request: Request, held: ExitStack, max_bytes: int) -> tuple[Any, int]:
        body = await self.body(request, held, max_bytes)
        return await self._calls.in_turn(len(body), partial(read_json, body)), len(body)

    async def body(self, request: Request, held: ExitStack, max_bytes: int) -> bytes:
        def reserve(size: int) -> None:
            held.enter_context(self._room.taken(request.scope["state"]["caller"].who, size))

        body = await read_body(request, max_bytes, reserve)
        if len(body) > MAX_BODY_BYTES:
            with anyio.move_on_after(BODY_S):
                await self._parsed.acquire()
                held.callback(self._parsed.release)
                return body
            raise Refusal("rate_limited", "The planner is busy with other calls. Try again.")
        return body


def within(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise Refusal("too_large", f"The body is over this call's limit of {max_bytes} bytes.")


async def _chunk(request: Request) -> tuple[bytes, bool]:
    """And whether more follow. A call that was sent whole counts, even if its client is gone."""
    message = await request.receive()
    if message["type"] == "http.request":
        return message["body"], message["more_body"]
    if (rest := request.scope["state"].get("rest")) is None:
        raise ClientDisconnect
    return bytes(rest), False


async def read_body(
    request: Request, max_bytes: int, reserve: Callable[[int], None] | None = None
) -> bytes:
    state = request.scope["state"]
    # The parser allows any number of leading zeros, and int() does not.
    announced = int(request.headers.get("content-length", "").lstrip("0") or 0)
    within(announced, max_bytes)
    body, more, came_with_head = bytearray(), True, state.get("whole")
    try:
        with nullcontext() if came_with_head else anyio.fail_after(BODY_S):
            while more:
                chunk, more = await _chunk(request)
                body += chunk
                within(len(body), max_bytes)
                if reserve and len(body) > MAX_BODY_BYTES:
                    reserve(announced or max_bytes)
                    reserve = None
        if not came_with_head:  # bodies that were held back can all arrive in one turn
            await state["lane"].turn()
        return bytes(body)
    except ClientDisconnect as error:
        raise Refusal("invalid_arguments", "The client left before its body was whole.") from error
    except TimeoutError as error:
        raise Refusal("invalid_arguments", f"The body did not arrive within {BODY_S} s.") from error
    finally:
        body.clear()  # a refusal's traceback would keep it
