"""Reads a running robot's graph. It publishes nothing and sends no goal."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import JointState

from hardware_guard_ros.motion import urdf
from hardware_guard_ros.onboarding.findings import SIGNALS, Controller, Description, Findings
from hardware_guard_ros.ros.description import descriptions
from hardware_guard_ros.ros.node import publishers, qos
from hardware_guard_ros.ros.pump import Pump

DISCOVERY_S = 3.0  # Fast DDS announces a node this often
PATIENCE_S = 10.0
LISTEN_S = 1.0
ASK_S = 0.3
_FEEDBACK = "/_action/feedback"
_KINDS: dict[str, Literal["arm", "gripper", "parallel gripper"]] = {
    "control_msgs/action/FollowJointTrajectory_FeedbackMessage": "arm",
    "control_msgs/action/GripperCommand_FeedbackMessage": "gripper",
    "control_msgs/action/ParallelGripperCommand_FeedbackMessage": "parallel gripper",
}


class Activity:
    """An inactive controller looks ready, and rejects goals. Only its manager says so, once a
    second, and without its namespace.
    """

    def __init__(self, pump: Pump) -> None:
        self._states: dict[str, set[str]] = {}
        pump.subscribe(DiagnosticArray, "/diagnostics", qos(50, reliable=False), self._heard)

    def states(self, action: str) -> set[str]:
        """Of every controller of that name."""
        return self._states.get(action.rpartition("/")[0].rpartition("/")[2], set())

    def _heard(self, message: Any, _: object) -> None:
        for status in message.status:
            for each in status.values if status.name.endswith("Controllers Activity") else ():
                self._states.setdefault(each.key.removesuffix(".state"), set()).add(each.value)


def listen(pump: Pump, for_s: float, done: Callable[[], object] = bool) -> None:
    deadline = time.monotonic() + for_s
    while time.monotonic() < deadline and not done():
        pump.turn(0.02)


def read(node: Any, found: Findings) -> None:
    """Adds to the findings whatever the user's files have not given."""
    activity = Activity(pump := Pump(node))
    listen(pump, PATIENCE_S, lambda: "arm" in map(_KINDS.get, _published(node).values()))
    listen(pump, DISCOVERY_S)
    topics = _published(node)
    if not found.controllers:
        for topic, kind in topics.items():
            action = topic.removesuffix(_FEEDBACK)
            if kind in _KINDS and "active" in (activity.states(action) or {"active"}):
                joints = driven_joints(pump, action, gripper=_KINDS[kind] != "arm")
                found.controllers.append(Controller(_KINDS[kind], action, joints))
    if not found.descriptions:
        names = [topic for topic in topics if topic.endswith("/robot_description")]
        for topic, text in sorted(descriptions(node, names).items()):
            found.descriptions.append(Description(topic, urdf.parse(text)))
    found.signals |= {topic: kind for topic, kind in topics.items() if kind in SIGNALS}
    bools = [topic for topic, kind in topics.items() if kind == "std_msgs/msg/Bool"]
    found.buttons = [t for t in bools if "stop" in t.lower() and not t.endswith("/stopped")]
    found.states = _states(
        pump, [t for t, k in topics.items() if k == "sensor_msgs/msg/JointState"]
    )


def _published(node: Any) -> dict[str, str]:
    return {
        topic: types[0]
        for topic, types in sorted(node.get_topic_names_and_types())
        if node.count_publishers(topic)
    }


def driven_joints(pump: Pump, action: str, gripper: bool) -> tuple[str, ...]:
    """ros2_control's controllers have them as a parameter."""
    answers, parameter = list[Any](), "joint" if gripper else "joints"
    for server in list(publishers(pump.node, action + _FEEDBACK).values())[:1]:
        name = f"{server.node_namespace.rstrip('/')}/{server.node_name}"
        client = pump.client(GetParameters, f"{name}/get_parameters")
        for _ in range(5):  # a request is lost until the server has found this client
            pump.call(client, GetParameters.Request(names=[parameter]), answers.append)
            listen(pump, ASK_S, lambda: answers)
            if answers:
                break
    values = answers[0].values if answers else []
    return tuple(n for v in values for n in (*v.string_array_value, v.string_value) if n)


def _states(pump: Pump, topics: list[str]) -> dict[str, dict[str, float]]:
    # joint_state_publisher stamps old values anew, which would hide a dead driver.
    states: dict[str, dict[str, float]] = {
        topic: {}
        for topic in topics
        if topic.endswith("/joint_states")
        and {p.node_name for p in publishers(pump.node, topic).values()}
        != {"joint_state_publisher"}
    }

    def take(topic: str, message: Any, _: object) -> None:
        states[topic].update(zip(message.name, message.position, strict=False))

    for topic in states:
        pump.subscribe(JointState, topic, qos(10, reliable=False), partial(take, topic))
    listen(pump, DISCOVERY_S, lambda: all(states.values()))
    listen(pump, LISTEN_S)
    return states
