"""A node's life, and what it is asked of the graph."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.ros.transport import without_shared_memory


def qos(depth: int, *, reliable: bool = True, latched: bool = False) -> Any:
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


@contextmanager
def ros_node(name: str, ros_args: Sequence[str] = ()) -> Iterator[Any]:
    with without_shared_memory():
        # rclpy's own signal handlers would end ROS before a last cancel could be sent.
        try:
            rclpy.init(args=list(ros_args), signal_handler_options=SignalHandlerOptions.NO)
            node = rclpy.create_node(name)
        except (rcl.RCLError, rcl.RCLInvalidROSArgsError, rcl.UnknownROSArgsError) as error:
            raise SetupError(f"ROS cannot start with these arguments: {error}") from error
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.shutdown()


def publishers(node: Any, topic: str) -> dict[bytes, Any]:
    """By their ids, which tell a restarted publisher from the one before."""
    return {bytes(each.endpoint_gid): each for each in node.get_publishers_info_by_topic(topic)}
