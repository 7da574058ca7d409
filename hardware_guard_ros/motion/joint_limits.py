"""Reads MoveIt's joint limits file. It can tighten the URDF's limits, and never loosens them."""

import re
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from hardware_guard_ros.config import problems, read_yaml
from hardware_guard_ros.errors import SetupError, choices, quoted
from hardware_guard_ros.motion.urdf import Joint

_UNUSED = re.compile("jerk|effort|soft|deceleration|wraparound|^k_")


class _Limits(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    has_position_limits: bool | None = None
    min_position: float | None = None
    max_position: float | None = None
    has_velocity_limits: bool | None = None
    max_velocity: float | None = None
    has_acceleration_limits: bool | None = None
    max_acceleration: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _known(cls, given: object) -> object:
        for key in map(str, given if isinstance(given, dict) else ()):
            if key not in cls.model_fields and not _UNUSED.search(key):
                raise ValueError(f"unknown key {quoted(key)}: {choices(key, cls.model_fields)}")
        return given


class _File(BaseModel):
    joint_limits: dict[str, _Limits]


def tightened(joints: dict[str, Joint], path: Path) -> dict[str, Joint]:
    try:
        given = _File.model_validate(read_yaml(path)).joint_limits
    except ValidationError as error:
        raise SetupError(f"robot.joint_limits: {path}: {'; '.join(problems(error))}") from error
    result = dict(joints)
    for name, limits in given.items():
        if name not in joints:
            raise SetupError(
                f"{path}: the URDF has no joint {quoted(name)}: {choices(name, joints)}"
            )
        joint = joints[name]
        if limits.has_position_limits is not False:
            if limits.min_position is not None:
                joint = replace(joint, soft_lower=max(joint.soft_lower, limits.min_position))
            if limits.max_position is not None:
                joint = replace(joint, soft_upper=min(joint.soft_upper, limits.max_position))
            if joint.soft_lower > joint.soft_upper:
                raise SetupError(f"{path}: the position limits of {name} leave it no range")
        where = f"{path}: {name}: max_"
        if most := _limit(limits.has_velocity_limits, limits.max_velocity, f"{where}velocity"):
            joint = replace(joint, velocity=min(joint.velocity or most, most))
        most = _limit(
            limits.has_acceleration_limits, limits.max_acceleration, f"{where}acceleration"
        )
        result[name] = replace(joint, acceleration=most)
    return result


def _limit(has: bool | None, value: float | None, where: str) -> float | None:
    if has is False or (has is None and value is None):
        return None
    if value is None or value <= 0:
        raise SetupError(f"{where} must be a number above zero")
    return value
