"""A stop that goes straight to the sentinels, for when no gateway answers."""

import time
from functools import partial
from typing import Any

from std_srvs.srv import Trigger

from hardware_guard_ros.ros.node import ros_node
from hardware_guard_ros.ros.pump import Pump

SERVICE = "/hardware_guard_sentinel/stop"
PATIENCE_S = 3.0
AGAIN_S = 0.05  # a request is lost until the sentinel has found this node


def stop_sentinels() -> list[str]:
    """Every one on this ROS domain, in any namespace. Returns those that answered."""
    clients, answered = dict[str, Any](), set[str]()

    def heard(name: str, _: object) -> None:
        answered.add(name)

    with ros_node("hardware_guard_stop") as node:
        pump, deadline = Pump(node), time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline and not (answered and answered == clients.keys()):
            for name, _ in node.get_service_names_and_types():
                if name.endswith(SERVICE) and name not in answered:
                    clients[name] = clients.get(name) or pump.client(Trigger, name)
                    pump.call(clients[name], Trigger.Request(), partial(heard, name))
            pump.turn(AGAIN_S)
    return sorted(name.removesuffix("/stop") for name in answered)
