"""What only Gazebo's world has, on ROS: its clock, its contact sensors and its camera."""

from array import array
from collections.abc import Iterable
from typing import Any

from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_msgs.msg import String

from hardware_guard_ros.ros.node import qos
from hardware_guard_ros.sim.gazebo.model import owner
from hardware_guard_ros.sim.stamps import stamp

PARTED_S = 0.1  # a resting contact comes and goes from one step to the next


class Sensors:
    def __init__(self, node: Any, camera: str | None) -> None:
        self._clock = node.create_publisher(Clock, "/clock", 10)
        self._contacts = node.create_publisher(String, "~/contacts", qos(100, latched=True))
        self._camera = node.create_publisher(Image, camera, 1) if camera else None
        self._touched_s: dict[str, float] = {}

    def publish(
        self,
        time_s: float,
        touches: Iterable[tuple[str, str]],
        image: tuple[float, int, int, bytes] | None,
    ) -> None:
        self._clock.publish(Clock(clock=stamp(time_s)))
        for pair in {" ".join(sorted(map(owner, touch))) for touch in touches}:
            if not 0 <= time_s - self._touched_s.get(pair, -PARTED_S) < PARTED_S:
                self._contacts.publish(String(data=pair))
            self._touched_s[pair] = time_s
        if image and self._camera:
            taken_s, width, height, pixels = image
            message = Image(width=width, height=height, step=3 * width, encoding="rgb8")
            message.header.stamp, message.data = stamp(taken_s), array("B", pixels)
            self._camera.publish(message)
