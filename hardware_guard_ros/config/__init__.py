"""The config file."""

from hardware_guard_ros.config.arms import Wrench
from hardware_guard_ros.config.files import (
    MAX_CONFIG_BYTES,
    address,
    load,
    problems,
    read_text,
    read_yaml,
)
from hardware_guard_ros.config.network import Http, is_loopback
from hardware_guard_ros.config.schema import (
    ESTOP_TOPIC,
    Box,
    Config,
    KeepOut,
    Limits,
    StopInput,
    Workspace,
)

__all__ = [
    "ESTOP_TOPIC",
    "MAX_CONFIG_BYTES",
    "Box",
    "Config",
    "Http",
    "KeepOut",
    "Limits",
    "StopInput",
    "Workspace",
    "Wrench",
    "address",
    "is_loopback",
    "load",
    "problems",
    "read_text",
    "read_yaml",
]
