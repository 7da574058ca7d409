"""What can be known of an action server, and asked of it, without knowing its type."""

from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from rclpy.impl.implementation_singleton import rclpy_implementation as rcl

from hardware_guard_ros.config import Config
from hardware_guard_ros.config.tools import RosTool
from hardware_guard_ros.ros.node import qos
from hardware_guard_ros.ros.pump import Pump

ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING)
SURVEY_S = 0.1
_CANCEL_ALL = CancelGoal.Request()  # a zero id and stamp


class ActionServer:
    def __init__(self, pump: Pump, name: str, arm: str, gripper: bool) -> None:
        self.name: str = pump.node.resolve_topic_name(name)
        self.arm, self.gripper = arm, gripper  # or a device, of one of the user's own tools
        self.reachable = False
        self.instances: frozenset[bytes] = frozenset()
        self.type_name = ""
        self.statuses: dict[bytes, int] = {}
        self.listeners: list[Callable[[ActionServer], None]] = []
        self._pump, self._node = pump, pump.node.handle
        self._feedback: str = pump.node.resolve_topic_name(f"{self.name}/_action/feedback")
        self._cancel = pump.client(CancelGoal, f"{self.name}/_action/cancel_goal")
        pump.subscribe(
            GoalStatusArray, f"{self.name}/_action/status", qos(10, latched=True), self._status
        )

    @property
    def executing(self) -> bool:
        return any(status in ACTIVE for status in self.statuses.values())

    def cancel_all(self) -> None:
        self._pump.call(self._cancel, _CANCEL_ALL)

    def survey(self) -> None:
        # Not `publishers`: twice as costly, for details that nothing here reads.
        listed = rcl.rclpy_get_publishers_info_by_topic(self._node, self._feedback, False)
        found = {bytes(each["endpoint_gid"]): each["topic_type"] for each in listed}
        if self.instances and found.keys() != self.instances:
            self.statuses = {}  # they were the last words of a server that has gone
        self.instances = frozenset(found)
        self.type_name = next(iter(found.values()), "")
        self.reachable = bool(found) and self._cancel.service_is_ready()

    def _status(self, message: Any, _: object) -> None:
        self.statuses = {
            bytes(goal.goal_info.goal_id.uuid): goal.status for goal in message.status_list
        }
        for listener in self.listeners:
            listener(self)


def action_servers(pump: Pump, config: Config) -> list[ActionServer]:
    """Arms first: they are cancelled in this order."""
    arms = config.arms.items()
    tools = [(name, tool) for name, tool in config.tools.items() if isinstance(tool, RosTool)]
    return [
        *(ActionServer(pump, arm.action, name, False) for name, arm in arms),
        *(ActionServer(pump, t.action, config.device_of(n), False) for n, t in tools if t.action),
        *(ActionServer(pump, arm.gripper.action, name, True) for name, arm in arms if arm.gripper),
    ]
