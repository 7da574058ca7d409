"""The nearest peer, armguard-mcp, on its own fake arm, over its own HTTP transport."""

import json
import sys
from importlib.resources import files as package_files
from typing import Any

from bench.rig import Http, Rig
from hardware_guard_ros.config import read_yaml
from support import files
from support.cell import free_port

VERSION = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": VERSION,
    "io.modelcontextprotocol/clientCapabilities": {},
}


class Mcp:
    """Bare JSON-RPC, so that no SDK client's time is counted."""

    def __init__(self, port: int, headers: dict[str, str] | None = None) -> None:
        fixed = {"Accept": "application/json, text/event-stream", "Mcp-Protocol-Version": VERSION}
        self._http = Http(port, {**fixed, "Mcp-Method": "tools/call", **(headers or {})})

    def call(self, tool: str, arguments: dict[str, Any]) -> bytes:
        self._http.headers["Mcp-Name"] = tool
        params = {"name": tool, "arguments": arguments, "_meta": META}
        answer = self._http.post(
            "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        )
        assert self._http.response.status == 200, answer
        return answer


def succeeded(answer: bytes) -> bool:
    return not json.loads(answer[answer.index(b"{") :])["result"].get("isError")


def start(cell: Rig) -> Mcp | None:
    try:
        policy = read_yaml(package_files("armguard_mcp") / "policies" / "fr3.yaml")
    except ModuleNotFoundError:
        return None
    policy["rate_limits"] = {"global_per_minute": 10**6, "default_per_minute": 10**6}
    path, port = files.write(cell.folder, policy, "policy.yaml"), free_port()
    options = [
        "--transport",
        "http",
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--log-level",
        "ERROR",
    ]
    log = ["--audit-log", str(cell.folder / "armguard.jsonl")]
    cell.spawn(
        sys.executable, "-m", "armguard_mcp", "--policy", str(path), *options, *log
    ).expected = None
    cell.await_port(port)
    return Mcp(port)
