"""What each tool takes."""

from typing import Annotated

from pydantic import Discriminator, Field, Tag, field_validator

from hardware_guard_ros.motion import asks
from hardware_guard_ros.tools.parsing import (
    A_LIST,
    A_MAP,
    A_NUMBER,
    Arguments,
    Flag,
    Number,
    holding,
)

Name = Annotated[str, Field(min_length=1, max_length=200)]
Words = Annotated[str, Field(max_length=1000)]
Positive = Annotated[float, Field(gt=0), A_NUMBER]
Names = Annotated[list[Name], Field(max_length=100), A_LIST]
JointTarget = Annotated[
    Annotated[list[Number], Field(max_length=100), Tag("list")]
    | Annotated[dict[str, Number], Field(min_length=1, max_length=100), Tag("dict")]
    | Annotated[Name, Tag("str")],
    Discriminator(
        lambda given: type(given).__name__,
        custom_error_type="target",
        custom_error_message="Input should be a list of all joints, a map of some, or a pose",
    ),
    holding(list, dict),
]


class Nothing(Arguments):
    pass


class Asking(Arguments):
    """Of a call that makes a request."""

    idempotency_key: Name | None = Field(
        None, description="Repeat a call with the same key to get its request, never a second one."
    )


class Open(Asking):
    reason: Words = Field(min_length=1, description="What you mean to do, for the operator.")
    arms: Annotated[Names, Field(min_length=1)] | None = Field(None, description="Default: all.")
    duration_s: Positive | None = Field(None, description="Default: the configured length.")


class Stop(Arguments):
    reason: Words | None = None


class Reset(Asking):
    stop_id: Name = Field(description="From `hardware_guard_status`.")
    reason: Words = Field(min_length=1, description="Why it is safe now, for the operator.")


class ReadState(Arguments):
    frames: Names = Field([], description="Links whose poses to add.")


class OneRequest(Arguments):
    request_id: Name


class Wait(OneRequest):
    timeout_s: Annotated[float, Field(ge=0, le=50), A_NUMBER] = 30


class Moving(Asking):
    """Of every motion tool."""

    apply: Flag = Field(False, description="False: a dry run. True: ask to move.")
    confirmed: Flag = Field(False, description="Must be true with `apply`.")
    speed: Annotated[float, Field(gt=0, le=1), A_NUMBER] = Field(
        1, description="A share of the allowed speed."
    )
    reason: Words | None = Field(None, description="Shown to the operator.")

    def asks(self) -> list[asks.Ask]:
        assert isinstance(self, Step)
        return [self.ask()]


class JointsStep(Arguments):
    targets: Annotated[dict[str, JointTarget], Field(min_length=1, max_length=100), A_MAP] = Field(
        description="Arm → a list of all its joints, a map of some, or the name of a pose."
    )

    def ask(self) -> asks.Ask:
        return asks.MoveJoints(self.targets)


class GripperStep(Arguments):
    arm: Name
    position: Number = Field(description="Of the finger joint; `list_devices` gives the range.")
    max_effort: Positive | None = Field(None, description="In N or N·m.")
    expect: Annotated[list[Number], Field(min_length=2, max_length=2), A_LIST] | None = Field(
        None, description="[low, high]: the step fails unless the finger ends in this range."
    )

    @field_validator("expect")
    @classmethod
    def _ordered(cls, expect: list[float] | None) -> list[float] | None:
        if expect and expect[0] > expect[1]:
            raise ValueError("give the lower end first")
        return expect

    def ask(self) -> asks.Ask:
        return asks.SetGripper(self.arm, self.position, self.max_effort, self.expect)


Step = JointsStep | GripperStep


class MoveJoints(Moving, JointsStep):
    pass


class SetGripper(Moving, GripperStep):
    pass
