"""The commands that connect an agent's harness, and show what its agents do."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hardware_guard_ros.cli.options import MaybeConfig, Url, load
from hardware_guard_ros.cli.people import Access
from hardware_guard_ros.cli.remote import connect, with_token
from hardware_guard_ros.errors import SetupError, printable

if TYPE_CHECKING:
    from hardware_guard_ros.harness.session import ToolCall

app = typer.Typer()


class Preset(str, Enum):
    observe = "observe"
    plan = "plan"
    live = "live"
    locked = "locked"


@app.command()
def mcp(
    access: Annotated[Access, typer.Option(help="Hold the token to at most this.")] = Access.live,
    url: Url = None,
    config: MaybeConfig = None,
) -> None:
    """Serve the gateway's MCP on stdio, with the token in HARDWARE_GUARD_TOKEN."""
    from hardware_guard_ros.contract import ACCESS_HEADER
    from hardware_guard_ros.relay import Relay

    Relay(with_token(connect(url, config)), {ACCESS_HEADER: access.value}).run()


@app.command()
def harness(preset: Preset, url: Url = None, config: MaybeConfig = None) -> None:
    """Print a DeepSeek Harness patch: observe reads, plan adds dry runs, live moves, and locked
    is live with no shell, file tools or other MCP server.
    """
    from hardware_guard_ros.harness import presets

    print(presets.patch(preset.value, connect(url, config).url), end="")


@app.command()
def trace(
    home: Annotated[
        Path | None,
        typer.Argument(envvar="DSH_HOME", help="Default: the config's harness_home."),
    ] = None,
    calls: Annotated[int, typer.Option(min=0, help="How many of each agent's latest calls.")] = 10,
    as_json: Annotated[bool, typer.Option("--json")] = False,
    config: MaybeConfig = None,
) -> None:
    """Show a DeepSeek Harness's agents. With a config, hardware calls are joined to the audit."""
    from hardware_guard_ros.harness.trace import Trace

    settings = load(config) if config else None
    if not (home := home or (settings.harness_home if settings else None)):
        raise SetupError("name the harness's home folder, or set harness_home in the config")
    if not home.is_dir():
        raise SetupError(f"{home} is not a folder")
    tree = Trace(home, settings.state_dir / "audit" if settings else None).tree()
    if as_json:
        print(tree.model_dump_json(indent=2, ensure_ascii=True))
        return
    lines = [] if tree.agents else [f"There are no session logs under {home}."]
    for agent in tree.agents:
        indent = "    " * agent.depth
        lines.append(
            f'{indent}{agent.id} "{agent.label}": {agent.state} ({agent.doing}); '
            f"{agent.tool_calls} calls, {agent.errors} errors, "
            f"{agent.input_tokens} tokens in, {agent.output_tokens} out"
        )
        lines += [f"{indent}  {_call_text(call)}" for call in agent.calls[::-1][:calls][::-1]]
    print("\n".join(map(printable, lines)))


def _call_text(call: "ToolCall") -> str:
    if record := call.audit:
        outcome = " ".join(filter(None, (record["decision"], record["code"], record["request_id"])))
        return f"{call.tool} → audit {record['seq']}: {outcome}"
    unjoined = f" (audit {call.audit_seq}, not joined)" if call.audit_seq else ""
    return f"{call.tool}: {'running' if call.ended is None else call.error or 'ok'}{unjoined}"
