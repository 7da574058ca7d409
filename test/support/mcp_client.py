"""The official SDK's client, with the same face as a REST connection."""

import json
from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from hardware_guard_ros.errors import Refusal
from support.cell import COMMAND

MODERN, LEGACY = "2026-07-28", "2025-11-25"


class Mcp:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def raw(self, name, /, **arguments):
        return self._portal.call(self.client.call_tool, name, arguments)

    def tool(self, name, /, **arguments):
        result = self.raw(name, **arguments)
        said = json.loads(result.content[0].text)
        if result.is_error:
            raise Refusal(said["code"], said["detail"], said["audit_seq"])
        assert said.keys() == result.structured_content.keys()
        return result.structured_content


@contextmanager
def connected(cell, token=None, version=MODERN, stdio=False, headers=None):
    token = token or cell.agent.token

    @asynccontextmanager
    async def client():
        given = {"Authorization": f"Bearer {token}", **(headers or {})}
        async with httpx2.AsyncClient(headers=given, timeout=60, trust_env=False) as http:
            where = streamable_http_client(f"{cell.agent.url}/mcp", http_client=http)
            if stdio:
                env = {
                    **cell.env,
                    "HARDWARE_GUARD_TOKEN": token,
                    "HARDWARE_GUARD_URL": cell.agent.url,
                }
                where = StdioServerParameters(
                    command=COMMAND[0], args=[*COMMAND[1:], "mcp"], env=env
                )
            async with Client(
                where, mode="legacy" if version == LEGACY else "auto", cache=None
            ) as made:
                assert made.protocol_version == version
                yield made

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client()) as made:
        yield Mcp(portal, made)
