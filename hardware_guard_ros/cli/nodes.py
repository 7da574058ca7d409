"""The commands that start nodes."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from hardware_guard_ros.cli.options import ConfigFile, load

app = typer.Typer()
Gazebo = Annotated[bool, typer.Option("--gazebo", help="Simulate in Gazebo, with physics.")]
Window = Annotated[bool, typer.Option("--window", help="Open Gazebo's window. Implies --gazebo.")]


@contextmanager
def _until_interrupted() -> Iterator[None]:
    """A node that has yet to take its signals over guards nothing, and may just leave."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    yield
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # a terminal and a launch file each send one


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
    with _until_interrupted():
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
    with _until_interrupted():
        settings = load(config)
        from hardware_guard_ros import sentinel as node

        node.run(settings, spawned, context.obj)


@app.command()
def sim(
    context: typer.Context, config: ConfigFile, gazebo: Gazebo = False, window: Window = False
) -> None:
    """Run simulated controllers for the config's arms."""
    with _until_interrupted():
        settings = load(config)
        from hardware_guard_ros.sim import node

        node.run(settings, context.obj, gazebo or window, window)
