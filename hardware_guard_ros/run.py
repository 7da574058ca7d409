"""`hardware-guard run`: the gateway process, from its start to a clean shutdown."""

import asyncio
import ctypes
import gc
import logging
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import uvloop

from hardware_guard_ros.audit.redact import scrub
from hardware_guard_ros.config import Config, Http
from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.gateway.keeper import Keeper
from hardware_guard_ros.motion.planner import Planner
from hardware_guard_ros.motion.robot import Robot
from hardware_guard_ros.ros.description import robot_description
from hardware_guard_ros.ros.node import ros_node
from hardware_guard_ros.ros.parameters import show_settings
from hardware_guard_ros.ros.stop_inputs import reader
from hardware_guard_ros.storage import sole_user

SENTINEL_S = 5.0
GC_OBJECTS = 200_000  # more than a long trajectory has, so that reading one sets off no collection
KEPT_BYTES = 16 << 20  # left to itself, glibc keeps a password check's 19 MiB for good
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
SWITCH_S = 0.0002  # how long the planner's thread may keep the event loop waiting
log = logging.getLogger(__name__)


def run(config: Config, config_path: Path | None, ros_args: Sequence[str]) -> None:
    """`config_path` is for the sentinel that it starts. Without one it starts none."""
    for handler in logging.root.handlers:
        handler.addFilter(_scrubbed)
    for spec in config.stop_inputs:
        reader(spec)  # the sentinel has no terminal to complain on
    with ExitStack() as stack:
        node = stack.enter_context(ros_node("hardware_guard", ros_args))
        show_settings(node, config)
        planner = Planner(Robot(config, robot_description(config, node)))
        stack.enter_context(sole_user(config.state_dir))
        listener = stack.enter_context(_listen(config.http))
        sys.setswitchinterval(SWITCH_S)
        for setting in (M_TRIM_THRESHOLD, M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(setting, KEPT_BYTES)
        uvloop.run(_serve(node, planner, listener, config_path, ros_args))


async def _serve(
    node: Any,
    planner: Planner,
    listener: socket.socket,
    config_path: Path | None,
    ros_args: Sequence[str],
) -> None:
    config, ending = planner.robot.config, asyncio.Event()
    loop = asyncio.get_running_loop()
    # Not the loop's own handlers: they end with it, and a second Ctrl-C would then be an error.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(ending.set))
    gateway = Gateway(node, planner)
    keeper = Keeper(gateway, config_path, node.get_name(), ros_args)
    keeping = asyncio.create_task(keeper.keep())
    await asyncio.sleep(0)  # the sentinel starts up while the web stack is imported
    from hardware_guard_ros.web.server import Server

    server = Server(gateway, listener)
    # A full collection over every imported module would pause a stop for tens of milliseconds.
    gc.freeze()
    gc.set_threshold(GC_OBJECTS)
    await gateway.start()
    # The sentinel may hold a stop, and no status should be given before that is known.
    if not await gateway.until(lambda: gateway.sentinels.beats or ending.is_set(), SENTINEL_S):
        log.error("no sentinel is heard; `hardware-guard sentinel CONFIG` shows why")
    await gateway.until(lambda: gateway.devices.tried or ending.is_set(), SENTINEL_S)
    server.listen()  # before it says so
    serving = asyncio.create_task(server.serve())
    serving.add_done_callback(lambda _: ending.set())
    log.info("serving %s with live mode %s", config.http.url, "ON" if config.allow_live else "off")
    if config.allow_live and not gateway.credentials.has_operators:
        log.warning("nobody can approve: run `hardware-guard operator add`, then restart")
    await ending.wait()
    keeping.cancel()
    server.should_exit = True
    if await gateway.shut_down():
        await keeper.dismiss()
    else:
        brakes = (
            "the sentinel stays and brakes" if gateway.sentinels.beats else "NOTHING brakes now"
        )
        log.error("standstill is NOT confirmed; %s", brakes)
    await serving
    if gateway.shipper:
        gateway.shipper.close()  # last: neither the arms nor the sentinel wait for a store


def _scrubbed(record: logging.LogRecord) -> bool:
    """A library may quote a request in its message or its traceback."""
    record.msg, record.args = scrub(logging.Formatter().format(record)), None
    record.exc_info = record.exc_text = None
    return True


def _listen(http: Http) -> socket.socket:
    """Bound now, so that a port in use is an error before anything is recorded."""
    listener = socket.socket(socket.AF_INET6 if ":" in http.host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((http.host, http.port))
    except OSError as error:
        listener.close()
        raise SetupError(
            f"http: cannot listen on {http.host}:{http.port}: {error.strerror}"
        ) from error
    return listener
