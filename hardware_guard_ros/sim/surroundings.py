"""What a robot's bringup publishes beside its controllers: its URDF, and its stop signals."""

from functools import partial, reduce
from typing import Any

from std_msgs.msg import String

from hardware_guard_ros.config import StopInput
from hardware_guard_ros.motion import assembly, urdf
from hardware_guard_ros.motion.robot import Robot
from hardware_guard_ros.ros.node import qos
from hardware_guard_ros.ros.stop_inputs import reader

REPEATS_PER_TIMEOUT = 10


def surround(node: Any, robot: Robot) -> None:
    config, latched = robot.config, qos(1, latched=True)
    if not assembly.topics(config):
        publisher = node.create_publisher(String, assembly.CELL_TOPIC, latched)
        publisher.publish(String(data=urdf.text(robot.xml)))
    for spec in config.stop_inputs if config.sim.stop_inputs else ():
        message = _clear(spec)
        say = partial(node.create_publisher(type(message), spec.topic, latched).publish, message)
        say()
        if spec.timeout_s:
            node.create_timer(spec.timeout_s / REPEATS_PER_TIMEOUT, say)


def _clear(spec: StopInput) -> Any:
    message, (*path, field) = reader(spec)[0](), spec.field.split(".")
    setattr(reduce(getattr, path, message), field, spec.ok_values[0])
    return message
