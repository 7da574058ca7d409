"""`check`: all that the gateway would refuse to start on, found with no robot and no network."""

import ssl
from collections.abc import Callable, Iterator
from functools import partial

from hardware_guard_ros.config import Config
from hardware_guard_ros.config.tools import RosTool
from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.motion.planner import Planner
from hardware_guard_ros.motion.robot import Robot
from hardware_guard_ros.ros.messages import interface
from hardware_guard_ros.ros.stop_inputs import reader
from hardware_guard_ros.tools.table import TOOLS


def problems(config: Config, description: Callable[[], str] | None) -> Iterator[str]:
    """Without a `description` the model is not checked."""
    checks: list[Callable[[], object]] = [partial(reader, spec) for spec in config.stop_inputs]
    for name, tool in config.tools.items():
        if name in TOOLS:
            yield f"tools.{name}: the gateway has a tool of that name"
        if isinstance(tool, RosTool):
            folder = "msg" if tool.topic else "srv" if tool.service else "action"
            checks.append(partial(interface, tool.type, folder, f"tools.{name}"))
    if description:
        checks.append(lambda: Planner(Robot(config, description())))
    for check in checks:
        try:
            check()
        except SetupError as error:
            yield str(error)
    if tls := config.http.tls:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(tls.cert, tls.key)
        except OSError as error:
            yield f"http.tls: cannot use the certificate and key: {error}"
