"""What a robot's bringup publishes beside its controllers: its URDF, and its stop signals."""

from functools import partial, reduce
from typing import Any

from std_msgs.msg import String

from hardware_guard_ros.config import StopInput
from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.motion import assembly, urdf
from hardware_guard_ros.motion.robot import Robot
from hardware_guard_ros.ros.node import publishers, qos
from hardware_guard_ros.ros.stop_inputs import reader

REPEATS_PER_TIMEOUT = 10
COMPANY_S = 0.25


def surround(node: Any, robot: Robot) -> None:
    _refuse_company(node, robot)
    node.create_timer(COMPANY_S, partial(_refuse_company, node, robot))
    config, latched = robot.config, qos(1, latched=True)
    if not assembly.topics(config):
        publisher = node.create_publisher(String, config.robot.urdf_topic, latched)
        publisher.publish(String(data=urdf.text(robot.xml)))
    for spec in config.stop_inputs if config.sim.stop_inputs else ():
        message = _clear(spec)
        say = partial(node.create_publisher(type(message), spec.topic, latched).publish, message)
        say()
        if spec.timeout_s:
            node.create_timer(spec.timeout_s / REPEATS_PER_TIMEOUT, say)


def _refuse_company(node: Any, robot: Robot) -> None:
    """Beside a real robot, the sim's joint states would pass for that robot's."""
    for action in (name for arm in robot.config.arms.values() for name in arm.actions):
        topic = node.resolve_topic_name(f"{action}/_action/feedback")
        for server in publishers(node, topic).values():
            if server.node_name not in (node.get_name(), "_NODE_NAME_UNKNOWN_"):
                raise SetupError(
                    f"node {server.node_name} serves {action} already. Give the sim a "
                    "ROS_DOMAIN_ID of its own, away from the robot"
                )


def _clear(spec: StopInput) -> Any:
    message, (*path, field) = reader(spec)[0](), spec.field.split(".")
    setattr(reduce(getattr, path, message), field, spec.ok_values[0])
    return message
