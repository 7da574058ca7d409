"""Cordis patches that give DeepSeek Harness the gateway's tools. No patch holds a token."""

import json
from typing import Literal

from hardware_guard_ros.contract import ACCESS_HEADER, TOKEN_VARIABLE

Preset = Literal["observe", "plan", "live", "locked"]
SERVER = "guard"  # the model sees mcp__guard__TOOL
ENTRY = "hardware-guard"
_ACCESS = {"observe": "read", "plan": "plan", "live": "live", "locked": "live"}
# In the shipped profiles, the rows whose tools run code, touch files or reach a network.
_REACHING = (
    "persistent-bash",
    "persistent-pwsh",
    "tool-bash",
    "tool-pwsh",
    "tool-fs",
    "tool-fs-search",
    "tool-working-directory",
    "tool-jobs",
    "tool-skill",
    "tool-web",
    "tool-workflow",
    "tool-plugin-manager",
    "workspace-dependencies",
)
# A patch cannot disable a row that it cannot name, so it refuses to connect beside one.
_ALONE = f"""\
(() => {{
  const open = [...ctx.get('loader').entries()].filter(row =>
    !row.disabled && row.options.id !== '{ENTRY}' &&
    [/^(?!@deepseek-ai\\/|cordis:)/, /mcp-client|plugin-manager\\/tools/,
     /dsh-tool-(?!subagent|todo|goal|call-timeout)/].some(kind => kind.test(row.options.name)));
  if (open.length) throw new Error('locked: disable ' + open.map(row => row.options.id));
  return %s;
}})()"""


def patch(preset: Preset, url: str) -> str:
    address = json.dumps(f"{url.rstrip('/')}/mcp")
    lines = [f"# Hardware Guard, preset {preset}. Put the agent's token in {TOKEN_VARIABLE}."]
    if preset == "locked":
        lines += [f"- {{id: {row}, disabled: true}}" for row in _REACHING]
        lines.append("- {id: tools, config: {mode: native}}")
        address = "!!js |-" + "".join(
            f"\n          {each}" for each in (_ALONE % address).split("\n")
        )
    lines.append(
        f"""\
- insert:
    - id: {ENTRY}
      name: '@deepseek-ai/dsh-mcp-client'
      config:
        serverName: {SERVER}
        transport: streamable-http
        url: {address}
        headers:
          Authorization: !!js '`Bearer ${{process.env.{TOKEN_VARIABLE}}}`'
          {ACCESS_HEADER}: {_ACCESS[preset]}
        toolCallTimeoutMs: 60000
        failOnStartupError: true
"""
    )
    return "\n".join(lines)
