"""A JointTrajectory as JSON. Its points are plain dicts, since there may be tens of thousands."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, field_validator, with_config
from typing_extensions import NotRequired, TypedDict

from hardware_guard_ros.motion.asks import Points
from hardware_guard_ros.tools.parsing import A_LIST, Arguments, Names, few_keys

MAX_POINTS = 20_000
Row = Annotated[list[float], Field(max_length=100, fail_fast=True)]


def _seconds(given: object) -> object:
    if not isinstance(given, dict):
        return given
    whole = all(type(value) is int and abs(value) < 2**32 for value in given.values())
    if not (whole and given.keys() <= {"sec", "nanosec"} and given.get("nanosec", 0) >= 0):
        raise ValueError("give seconds, or whole numbers for sec and nanosec")
    return given.get("sec", 0) + given.get("nanosec", 0) * 1e-9


@with_config(ConfigDict(extra="forbid", strict=True, allow_inf_nan=False))
class Point(TypedDict):
    positions: Row
    velocities: NotRequired[Row]
    accelerations: NotRequired[Row]
    effort: NotRequired[Annotated[list[float], Field(max_length=0)]]
    time_from_start: Annotated[
        float,
        BeforeValidator(_seconds, json_schema_input_type=float | dict[str, int]),
        Field(description="Seconds, or sec and nanosec."),
    ]


class JointTrajectory(Arguments):
    header: dict[str, Any] = Field({}, description="Its stamp must be zero.")
    joint_names: Names
    points: Annotated[
        list[Annotated[Point, BeforeValidator(few_keys)]],
        Field(min_length=1, max_length=MAX_POINTS, fail_fast=True),
        A_LIST,
    ]

    @field_validator("header")
    @classmethod
    def _unstamped(cls, header: dict[str, Any]) -> dict[str, Any]:
        if header.keys() - {"stamp", "frame_id"} or _seconds(header.get("stamp", 0)) != 0:
            raise ValueError("a trajectory starts when it is approved, so its stamp must be zero")
        return header

    def table(self) -> Points:
        return Points(
            self.joint_names,
            [point["time_from_start"] for point in self.points],
            [point["positions"] for point in self.points],
            [point.get("velocities", []) for point in self.points],
            [point.get("accelerations", []) for point in self.points],
        )
