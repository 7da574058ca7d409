"""The commands that manage agents' and operators' credentials."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from hardware_guard_ros.cli.options import ConfigOption, PasswordStdin, load, password
from hardware_guard_ros.errors import SetupError

if TYPE_CHECKING:
    from hardware_guard_ros.credentials import Roster

agents = typer.Typer(help="Manage the agents that may call tools.", no_args_is_help=True)
operators = typer.Typer(help="Manage the people who may approve and reset.", no_args_is_help=True)


class Access(str, Enum):
    read = "read"
    plan = "plan"
    live = "live"


def _roster(config: Path, kind: Literal["agent", "operator"]) -> "Roster":
    from hardware_guard_ros.credentials import Roster

    return Roster(load(config).state_dir, kind)


@agents.command("add")
def add_agent(
    name: str,
    config: ConfigOption,
    access: Annotated[Access, typer.Option(help="Every level may also stop.")] = Access.live,
) -> None:
    """Print a new token, once. Only its hash is stored."""
    from hardware_guard_ros import credentials

    print(credentials.add_agent(load(config).state_dir, name, access.value))


@agents.command("list")
def list_agents(config: ConfigOption) -> None:
    """Print each agent and its access."""
    for name, entry in _roster(config, "agent").read().items():
        print(name, entry.access)


@agents.command("remove")
def remove_agent(name: str, config: ConfigOption) -> None:
    """End an agent's token, session and requests at once."""
    _roster(config, "agent").remove(name)


@operators.command("add")
def add_operator(name: str, config: ConfigOption, password_stdin: PasswordStdin = False) -> None:
    """Store a password's hash. The operator counts from the gateway's next start."""
    from hardware_guard_ros import credentials

    state_dir, chosen = load(config).state_dir, password(password_stdin)
    if not password_stdin and password(False, "Once more: ") != chosen:
        raise SetupError("the two passwords differ")
    credentials.add_operator(state_dir, name, chosen)
    typer.echo(f"Operator {name} counts from the gateway's next start.", err=True)


@operators.command("list")
def list_operators(config: ConfigOption) -> None:
    """Print each operator."""
    for name in _roster(config, "operator").read():
        print(name)


@operators.command("remove")
def remove_operator(name: str, config: ConfigOption) -> None:
    """End an operator's sign-ins at once."""
    _roster(config, "operator").remove(name)
