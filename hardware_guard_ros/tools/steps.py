"""The arguments of each kind of motion, which a tool takes alone and a sequence takes in turn."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import (
    Discriminator,
    Field,
    Tag,
    ValidationError,
    field_validator,
    model_validator,
)

from hardware_guard_ros.config import problems
from hardware_guard_ros.motion import asks
from hardware_guard_ros.tools.parsing import (
    A_LIST,
    A_MAP,
    A_NUMBER,
    Arguments,
    Flag,
    Name,
    Number,
    Positive,
    Share,
    holding,
)
from hardware_guard_ros.tools.trajectories import JointTrajectory

Metres = Annotated[float, Field(ge=-100, le=100), A_NUMBER]
Side = Annotated[float, Field(ge=1e-4, le=10), A_NUMBER]
Size = Annotated[Side | Annotated[list[Side], Field(min_length=3, max_length=3)], holding(list)]
JointTarget = Annotated[
    Annotated[list[Number], Field(max_length=100), Tag("<list>")]
    | Annotated[dict[str, Number], Field(min_length=1, max_length=100), Tag("<dict>")]
    | Annotated[Name, Tag("<str>")],
    Discriminator(
        lambda given: f"<{type(given).__name__}>",
        custom_error_type="target",
        custom_error_message="Input should be a list of all joints, a map of some, or a pose",
    ),
    holding(list, dict),
]


class Step(Arguments):
    @abstractmethod
    def ask(self) -> asks.Ask: ...


class Joints(Step):
    targets: Annotated[dict[str, JointTarget], Field(min_length=1, max_length=100), A_MAP] = Field(
        description="Arm → a list of all its joints, a map of some, or the name of a pose."
    )

    def ask(self) -> asks.Ask:
        return asks.MoveJoints(self.targets)


class Gripper(Step):
    arm: Name
    position: Number = Field(description="Of the finger joint; `list_devices` gives the range.")
    max_effort: Positive | None = Field(None, description="In N or N·m.")
    expect: Annotated[list[Number], Field(min_length=2, max_length=2), A_LIST] | None = Field(
        None, description="[low, high]: the step fails unless the finger ends in this range."
    )

    holding: Size | None = Field(
        None,
        description="The size (m) of what it picks up: a cube's side, or [x, y, z] along the "
        "tool's axes. That box, around the tool point, is checked until the gripper opens.",
    )

    @field_validator("expect")
    @classmethod
    def _ordered(cls, expect: list[float] | None) -> list[float] | None:
        if expect and expect[0] > expect[1]:
            raise ValueError("give the lower end first")
        return expect

    def ask(self) -> asks.Ask:
        size = [self.holding] * 3 if isinstance(self.holding, float) else self.holding
        held = tuple(size) if size else None
        return asks.SetGripper(self.arm, self.position, self.max_effort, self.expect, held)


class Pose(Arguments):
    position: Annotated[list[Metres], Field(min_length=3, max_length=3), A_LIST] | None = Field(
        None, description="[x, y, z] of the tool point (m). Default: keep."
    )
    orientation: Annotated[list[Number], Field(min_length=4, max_length=4), A_LIST] | None = Field(
        None, description="A unit quaternion [x, y, z, w]. Default: keep."
    )
    frame: Name | None = Field(None, description="Overrides the outer frame.")
    relative: Flag | None = Field(None, description="Overrides the outer relative.")
    straight: Flag | None = Field(None, description="Overrides the outer straight.")

    @model_validator(mode="after")
    def _meaningful(self) -> "Pose":
        if self.position is None and self.orientation is None:
            raise ValueError("give a position, an orientation or both")
        if self.orientation and abs((length := math.hypot(*self.orientation)) - 1) > 0.02:
            raise ValueError(f"orientation has length {length:.3g}; give a unit quaternion")
        return self


class Poses(Step):
    targets: Annotated[
        dict[str, Annotated[Pose, A_MAP]], Field(min_length=1, max_length=100), A_MAP
    ] = Field(description="Arm → the pose of its tool.")
    frame: Name | None = Field(None, description="Any link, where it is now. Default: the root.")
    relative: Flag = Field(False, description="An offset and a turn along that frame's axes.")
    straight: Flag = Field(False, description="The tool keeps to a straight line.")

    def ask(self) -> asks.Ask:
        return asks.MoveToPose(
            {
                arm: asks.PoseTarget(
                    pose.position,
                    pose.orientation,
                    pose.frame or self.frame,
                    self.relative if pose.relative is None else pose.relative,
                    self.straight if pose.straight is None else pose.straight,
                )
                for arm, pose in self.targets.items()
            }
        )


class Trajectories(Step):
    trajectories: Annotated[
        dict[str, Annotated[JointTrajectory, A_MAP]], Field(min_length=1, max_length=100), A_MAP
    ] = Field(description="Arm → a JointTrajectory, as MoveIt gives it.")

    def ask(self) -> asks.Ask:
        return asks.Follow({arm: given.table() for arm, given in self.trajectories.items()})


_STEPS: dict[str, type[Step]] = {
    "move_joints": Joints,
    "move_to_pose": Poses,
    "set_gripper": Gripper,
    "follow_trajectory": Trajectories,
}


class Called(Arguments):
    tool: Literal["move_joints", "move_to_pose", "set_gripper", "follow_trajectory"]
    arguments: Annotated[dict[str, Any], A_MAP] = Field(
        description="As that tool takes them, with `speed` but without `apply` or `confirmed`."
    )
    _ask: asks.Ask

    @model_validator(mode="after")
    def _read(self) -> "Called":
        given = dict(self.arguments)
        try:
            speed = _Pace.model_validate({"speed": given.pop("speed", 1)}).speed
            self._ask = replace(_STEPS[self.tool].model_validate(given).ask(), speed=speed)
        except ValidationError as error:
            raise ValueError(f"{self.tool}: {'; '.join(problems(error, 3))}") from error
        return self

    def ask(self) -> asks.Ask:
        return self._ask


class _Pace(Arguments):
    speed: Share
