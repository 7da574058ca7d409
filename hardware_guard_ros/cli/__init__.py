"""The `hardware-guard` command. Commands import what they need late, so that `stop` starts fast."""

import gc
import sys
from typing import Annotated

import typer

from hardware_guard_ros.cli import agents, log, nodes, onboarding, people, records, remote
from hardware_guard_ros.errors import GuardError, printable

app = typer.Typer(
    help="A safety gateway between an AI agent and robot arms.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they would print locals, such as a password
)
app.add_typer(nodes.app)
app.add_typer(onboarding.app)
app.add_typer(remote.app)
app.add_typer(agents.app)
app.add_typer(people.agents, name="agent")
app.add_typer(people.operators, name="operator")
app.add_typer(records.app, name="audit")


@app.callback(invoke_without_command=True)
def _options(show_version: Annotated[bool, typer.Option("--version")] = False) -> None:
    if show_version:
        from importlib.metadata import version

        print(version("hardware_guard_ros"))


def main() -> None:
    gc.freeze()  # what is loaded by now stays, so no collection need look at it, nor the exit
    log.start()
    # httpx would load a command line of its own, which takes a tenth of a stop's time.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # ROS's own arguments come last, and are not Typer's to parse.
    split = sys.argv.index("--ros-args") if "--ros-args" in sys.argv else len(sys.argv)
    try:
        app(sys.argv[1:split], prog_name="hardware-guard", obj=sys.argv[split:])
    except GuardError as error:
        sys.exit("\n".join(map(printable, f"error: {error}".split("\n"))))
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}. Source your ROS 2 install, or use `make install`.")
