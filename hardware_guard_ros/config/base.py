"""What every section of the config shares."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, model_validator

from hardware_guard_ros.errors import choices, quoted

MAX_LENGTH = 1e12


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    if b"\0" in os.fsencode(path):
        raise ValueError("a path cannot hold a null character")
    try:
        return Path(info.context or ".", path.expanduser()).absolute()
    except RuntimeError as error:
        raise ValueError(f"{quoted(str(path))} starts at the home of no known user") from error


def _ros_name(name: str) -> str:
    parts = name.removeprefix("/").split("/")
    if not all(part.isascii() and part.isidentifier() for part in parts):
        raise ValueError(f"{quoted(name)} is not a ROS name such as /left_arm/joint_states")
    return name


def _finite_when_squared(values: list[float]) -> list[float]:
    """Geometry that overflows is NaN, which is never too close to anything."""
    if any(abs(value) > MAX_LENGTH for value in values):
        raise ValueError(f"no value may be over {MAX_LENGTH:g}")
    return values


def distinct(names: list[str], what: str, cure: str = "") -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{what} {quoted(twice[0])} is named twice{cure}")


File = Annotated[Path, Field(strict=False), AfterValidator(_beside_config)]
RosName = Annotated[str, AfterValidator(_ros_name)]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$")]
TypeName = Annotated[str, Field(pattern=r"^\w+/((msg|srv|action)/)?\w+$")]
Positive = Annotated[float, Field(gt=0)]
_THREE, _MODEST = Field(min_length=3, max_length=3), AfterValidator(_finite_when_squared)
Xyz = Annotated[list[float], _THREE, _MODEST]
Size = Annotated[list[Positive], _THREE, _MODEST]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        frozen=True,
        allow_inf_nan=False,
        validate_default=True,
        defer_build=True,  # `hardware-guard stop` reads one section
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: object) -> object:
        if given is None:  # a section whose keys are all commented out
            return {}
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                raise ValueError(f"unknown key {quoted(key)}: {choices(str(key), known)}")
        return given


DEFAULTS: Any = None  # a section that is left out reads as an empty one
