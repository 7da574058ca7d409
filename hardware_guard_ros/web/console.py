"""Serves the console's files, from memory and under a policy that admits nothing else."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def routes() -> list[Route]:
    files = sorted(Path(__file__).with_name("static").iterdir())
    return [_route(file) for file in files if file.suffix in _TYPES]


def _route(file: Path) -> Route:
    content = file.read_bytes()

    async def serve(_: Request) -> Response:
        return Response(content, 200, HEADERS, _TYPES[file.suffix])

    return Route("/" if file.name == "index.html" else f"/console/{file.name}", serve)
