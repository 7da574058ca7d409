"""Another hardware MCP server, which notes each call: `python -m support.lab FILE [PORT]`."""

import asyncio
import json
import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server, halted = MCPServer("lab", log_level="ERROR"), asyncio.Event()


def note(tool, **arguments):
    with Path(sys.argv[1]).open("a") as file:
        file.write(json.dumps([tool, arguments]) + "\n")


@server.tool()
def get_temperature() -> float:
    return 21.5


@server.tool()
async def move_stage(mm: float, apply: bool = True) -> str:
    note("move_stage", mm=mm, apply=apply)
    if apply and mm > 10:
        halted.clear()
        await halted.wait()
        raise ToolError("halted")
    return "moved" if apply else "would move"


@server.tool()
def pump(ml: int) -> str:
    note("pump", ml=ml)
    return "pumped"


@server.tool()
def get_and_clear_faults() -> str:
    note("get_and_clear_faults")
    return "none"


@server.tool()
def self_destruct() -> str:
    note("self_destruct")
    return "gone"


@server.tool()
async def emergency_stop() -> str:
    note("emergency_stop")
    halted.set()
    return "stopped"


if __name__ == "__main__":
    if len(sys.argv) > 2:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[2]))
    else:
        server.run()
