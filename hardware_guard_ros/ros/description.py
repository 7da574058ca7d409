"""The cell's URDF, with those parts of it that come on latched topics."""

import time
from collections.abc import Collection
from functools import partial
from typing import Any

from std_msgs.msg import String

from hardware_guard_ros.config import Config
from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.motion import assembly
from hardware_guard_ros.ros.node import qos
from hardware_guard_ros.ros.pump import Pump

DESCRIPTION_S = 10


def descriptions(node: Any, topics: Collection[str]) -> dict[str, str]:
    """Of those that are heard in time."""
    pump, heard, deadline = Pump(node), dict[str, str](), time.monotonic() + DESCRIPTION_S

    def take(topic: str, message: Any, _: object) -> None:
        heard[topic] = message.data

    latched = qos(1, latched=True)
    subscriptions = [pump.subscribe(String, each, latched, partial(take, each)) for each in topics]
    while len(heard) < len(topics) and time.monotonic() < deadline:
        pump.turn(0.1)
    for subscription in subscriptions:
        pump.unsubscribe(subscription)
    return heard


def robot_description(config: Config, node: Any) -> str:
    needed = assembly.topics(config)
    heard = descriptions(node, needed)
    silent = [
        f"nothing came on {node.resolve_topic_name(topic)} in {DESCRIPTION_S} s; "
        f"start the robot's bringup, or set {key}"
        for topic, key in needed.items()
        if topic not in heard
    ]
    if silent:
        raise SetupError("\n".join(silent))
    return assembly.cell_urdf(config, heard)
