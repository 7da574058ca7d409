"""Reads a ros2_control parameter file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from hardware_guard_ros.config import read_yaml
from hardware_guard_ros.config.files import MAX_DEPTH
from hardware_guard_ros.errors import SetupError, quoted
from hardware_guard_ros.motion import urdf
from hardware_guard_ros.onboarding.findings import (
    ROBOT_STATE,
    SAFETY_MODE,
    Controller,
    Findings,
    closest,
)

MAX_VALUES = 50_000
_PARAMETERS = "ros__parameters"
_VARIABLE = re.compile(r"\$\(var (\w+)\)")
_SIGNALS = {
    "ur_controllers/GPIOController": ("safety_mode", SAFETY_MODE),
    "franka_robot_state_broadcaster/FrankaRobotStateBroadcaster": ("robot_state", ROBOT_STATE),
}
_NO_FIT = " No value makes them joints of the URDF: is it this robot's?"
Nodes = dict[str, dict[str, list[str]]]


def read(path: Path, namespaces: Sequence[str], given: Mapping[str, str], found: Findings) -> None:
    """Adds its controllers to the findings, once for each namespace in which it is loaded."""
    nodes, count = _nodes(path), len(found.controllers)
    for outer in [f"/{each.strip('/')}" for each in namespaces] or [""]:
        for name, kind in _types(nodes).items():
            node = outer.rstrip("/") + name
            parameters = nodes.get(name) or nodes.get(f"/{name.rpartition('/')[2]}", {})
            if kind in _SIGNALS:
                found.signals[f"{node}/{_SIGNALS[kind][0]}"] = _SIGNALS[kind][1]
            if not kind.endswith(("JointTrajectoryController", "GripperActionController")):
                continue
            key = "joint" if "Gripper" in kind else "joints"
            if not (names := parameters.get(key)):
                raise SetupError(f"{path}: controller {quoted(name)} has no `{key}` parameter")
            joints = _substituted(names, node, given, found)
            if key == "joints":
                controller = Controller("arm", f"{node}/follow_joint_trajectory", joints)
            elif kind.startswith("parallel"):
                controller = Controller("parallel gripper", f"{node}/gripper_cmd", joints)
            else:
                controller = Controller("gripper", f"{node}/gripper_cmd", joints)
            found.controllers.append(controller)
    if len(found.controllers) == count:
        raise SetupError(
            f"{path} names no JointTrajectoryController or GripperActionController: "
            "give the YAML that your bringup passes to ros2_control_node"
        )


def _nodes(path: Path) -> Nodes:
    """From the YAML's own tree: ROS merges a key that stands twice, where a loader would not."""
    values = list(islice(_leaves(read_yaml(path, YAML.compose), ()), MAX_VALUES + 1))
    if len(values) > MAX_VALUES:
        raise SetupError(f"{path} holds more than the limit of {MAX_VALUES} values")
    nodes: Nodes = {}
    for keys, value in values:
        if _PARAMETERS in keys:
            split = keys.index(_PARAMETERS)
            parts = [part for part in "/".join(keys[:split]).split("/") if part.strip("*")]
            nodes.setdefault("/" + "/".join(parts), {})[".".join(keys[split + 1 :])] = value
    return nodes


def _leaves(node: object, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[str]]]:
    if isinstance(node, MappingNode) and len(keys) < MAX_DEPTH and node.value:
        for key, value in node.value:
            yield from _leaves(value, (*keys, key.value if isinstance(key, ScalarNode) else ""))
    else:
        items = node.value if isinstance(node, SequenceNode) else [node]
        kept = tuple(key for key in keys if key != "<<")
        yield kept, [item.value for item in items if isinstance(item, ScalarNode)]


def _types(nodes: Nodes) -> dict[str, str]:
    """A type stands with the manager, or with the controller itself."""
    types = {}
    for node, parameters in nodes.items():
        for key, value in parameters.items():
            name, _, last = key.rpartition(".")
            if last == "type" and value and "." not in name:
                types[f"{node.rpartition('/')[0]}/{name}" if name else node] = value[0]
    return types


def _substituted(
    names: list[str], node: str, given: Mapping[str, str], found: Findings
) -> tuple[str, ...]:
    """A launch variable that is not given is read off the URDF, if that leaves one choice."""
    names = [_VARIABLE.sub(lambda var: given.get(var[1], var[0]), name) for name in names]
    if not (unknown := _VARIABLE.search(names[0])):
        return tuple(names)
    known = {joint for each in found.descriptions for joint in urdf.movable_joints(each.xml)}
    before, after = names[0][: unknown.start()], names[0][unknown.end() :]
    values = {j[len(before) : len(j) - len(after)] for j in known if j.endswith(after)}
    fitting = {v: v for v in sorted(values) if {n.replace(unknown[0], v) for n in names} <= known}
    if (value := closest(node, fitting)) is None:
        hint = f" The URDF allows {' or '.join(map(quoted, fitting))}." if fitting else _NO_FIT
        raise SetupError(
            f"the joints of {node} hold the launch variable {unknown[1]}: give its value with "
            f"--var {unknown[1]}=VALUE, or the namespace of each arm with --namespace.{hint}"
        )
    return tuple(name.replace(unknown[0], value) for name in names)
