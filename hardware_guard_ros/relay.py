"""`hardware-guard mcp`: carries a stdio client's messages to /mcp and back, byte for byte."""

import json
import sys
import threading
from contextlib import suppress
from typing import Any

from hardware_guard_ros.connection import Connection
from hardware_guard_ros.errors import GuardError

_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_SERVER_ERROR = -32000


class Relay:
    def __init__(self, gateway: Connection, headers: dict[str, str]) -> None:
        self._gateway = gateway
        self._headers = {
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
            **headers,
        }
        self._version: str | None = None  # from the older protocol's handshake
        self._writing = threading.Lock()

    def run(self) -> None:
        """A thread for each message: a stop must not queue behind a wait, nor be lost at exit."""
        for line in sys.stdin.buffer:
            if line.strip():
                threading.Thread(target=self._carry, args=[line]).start()

    def _carry(self, line: bytes) -> None:
        message = _object(line)
        try:
            answer = self._gateway.send(
                "POST", "/mcp", self._routing(message), content=line
            ).content
        except GuardError as error:
            failure = {"code": _SERVER_ERROR, "message": str(error)}
            answer = json.dumps(
                {"jsonrpc": "2.0", "id": message.get("id"), "error": failure}
            ).encode()
            answer = answer if "id" in message else b""
        if message.get("method") == "initialize":
            self._version = _part(_object(answer), "result").get("protocolVersion")
        if answer:
            with self._writing, suppress(BrokenPipeError):
                sys.stdout.buffer.write(answer + b"\n")
                sys.stdout.buffer.flush()

    def _routing(self, message: dict[str, Any]) -> dict[str, str]:
        params = _part(message, "params")
        wanted = {
            "Mcp-Protocol-Version": _part(params, "_meta").get(_VERSION_KEY, self._version),
            "Mcp-Method": message.get("method"),
            "Mcp-Name": params.get("name"),
        }
        fit = {
            k: v
            for k, v in wanted.items()
            if isinstance(v, str) and v.isascii() and v.isprintable()
        }
        return self._headers | fit


def _object(text: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        return _part({"": json.loads(text)}, "")
    return {}


def _part(message: dict[str, Any], key: str) -> dict[str, Any]:
    part = message.get(key)
    return part if isinstance(part, dict) else {}
