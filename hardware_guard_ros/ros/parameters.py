"""A node's settings as read-only ROS parameters. The config file is their one source."""

from collections.abc import Iterator
from typing import Any

import orjson
from rcl_interfaces.msg import ParameterDescriptor

from hardware_guard_ros.config import Config
from hardware_guard_ros.errors import SetupError

# Anyone on DDS can read a parameter, and a tool's URL or command may hold a secret.
_SHOWN = {
    *("allow_live", "share_arms", "arms", "joint_states", "stop_inputs", "on_stop"),
    *("limits", "watch", "keep_out", "workspace"),
}


def show_settings(node: Any, config: Config) -> None:
    settings = config.model_dump(mode="json", include=_SHOWN)
    for name, arm in settings["arms"].items():
        arm["joints"] = list(arm["joints"])
        arm["watch"] = config.watch_of(name).model_dump(exclude={"heartbeat_s"})
    settings["robot"] = {"floor_z": config.robot.floor_z}
    for name, value in _flat(settings):
        about = ParameterDescriptor(
            read_only=True, dynamic_typing=True, description="Set in the config file."
        )
        if node.declare_parameter(name, value, about).value != value:
            raise SetupError(f"{name} cannot be set as a ROS parameter: set it in the config file")


def _flat(section: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in section.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif isinstance(value, list) and value and not isinstance(value[0], dict):
            yield prefix + key, [each if isinstance(each, str) else float(each) for each in value]
        elif isinstance(value, list):  # ROS has no list of records, and no empty list
            yield prefix + key, orjson.dumps(value).decode()
        elif value is not None:
            yield prefix + key, value
