"""The commands that start nodes."""

import sys
from typing import Annotated

import typer

from hardware_guard_ros.cli.options import ConfigFile, load

app = typer.Typer()
Gazebo = Annotated[bool, typer.Option("--gazebo", help="Simulate in Gazebo, with physics.")]
Window = Annotated[bool, typer.Option("--window", help="Open Gazebo's window. Implies --gazebo.")]


@app.command()
def demo(
    unattended: Annotated[
        bool, typer.Option("--unattended", help="Play the operator too.")
    ] = False,
    gazebo: Gazebo = False,
    window: Window = False,
) -> None:
    """Watch a scripted agent move two simulated arms, while you approve."""
    from hardware_guard_ros.demo import story

    story.run(unattended or not sys.stdin.isatty(), gazebo or window, window)


@app.command()
def run(
    context: typer.Context,
    config: ConfigFile,
    no_sentinel: Annotated[
        bool, typer.Option("--no-sentinel", help="Start none: it runs elsewhere.")
    ] = False,
) -> None:
    """Run the gateway, and keep a sentinel beside it."""
    settings = load(config)
    from hardware_guard_ros import run as gateway

    gateway.run(settings, None if no_sentinel else config.absolute(), context.obj)


@app.command()
def sentinel(
    context: typer.Context,
    config: ConfigFile,
    spawned: Annotated[bool, typer.Option("--spawned", hidden=True)] = False,
) -> None:
    """Run the sentinel by itself, such as on the robot's own computer."""
    settings = load(config)
    from hardware_guard_ros import sentinel as node

    node.run(settings, spawned, context.obj)


@app.command()
def sim(
    context: typer.Context, config: ConfigFile, gazebo: Gazebo = False, window: Window = False
) -> None:
    """Run simulated controllers for the config's arms."""
    settings = load(config)
    from hardware_guard_ros.sim import node

    node.run(settings, context.obj, gazebo or window, window)
