"""What each tool takes."""

from typing import Annotated, Any

from pydantic import Field

from hardware_guard_ros.motion.asks import Ask
from hardware_guard_ros.tools import steps
from hardware_guard_ros.tools.parsing import (
    A_LIST,
    A_NUMBER,
    Arguments,
    Flag,
    Name,
    Names,
    Positive,
    Share,
    Words,
)
from hardware_guard_ros.tools.steps import Called

MAX_STEPS = 50


class Nothing(Arguments):
    pass


class Asking(Arguments):
    """Of a call that makes a request."""

    idempotency_key: Name | None = Field(
        None, description="A retry with the same key makes no second request."
    )


class Open(Asking):
    reason: Words = Field(min_length=1, description="What you mean to do, for the operator.")
    arms: Annotated[Names, Field(min_length=1)] | None = Field(None, description="Default: all.")
    duration_s: Positive | None = Field(None, description="Default: the configured length.")


class Stop(Arguments):
    reason: Words | None = Field(None, description="For the operator.")


class Reset(Asking):
    stop_id: Name = Field(description="From `hardware_guard_status`.")
    reason: Words = Field(min_length=1, description="Why it is safe now, for the operator.")


class ReadState(Arguments):
    frames: Names = Field([], description="Links whose poses to add.")


class OneRequest(Arguments):
    request_id: Name


class Wait(OneRequest):
    timeout_s: Annotated[float, Field(ge=0, le=50), A_NUMBER] = 30


class Applying(Asking):
    """Of every tool that can move something."""

    apply: Flag = Field(False, description="False: a dry run. True: ask to move.")
    confirmed: Flag = Field(False, description="Must be true with apply.")
    reason: Words | None = Field(None, description="For the operator; 1000 characters at most.")


class Custom(Applying):
    """Of one of the user's own tools, whose own arguments its schema has checked."""

    values: dict[str, Any]


class Moving(Applying):
    speed: Share = Field(1, description="A share of the allowed speed.")

    def asks(self) -> list[Ask]:
        assert isinstance(self, steps.Step)
        return [self.ask()]


class MoveJoints(Moving, steps.Joints):
    pass


class MoveToPose(Moving, steps.Poses):
    pass


class SetGripper(Moving, steps.Gripper):
    pass


class FollowTrajectory(Moving, steps.Trajectories):
    pass


class RunSequence(Moving):
    steps: Annotated[
        list[Called], Field(min_length=1, max_length=MAX_STEPS, fail_fast=True), A_LIST
    ] = Field(description="In order. Each starts where the one before ends.")

    def asks(self) -> list[Ask]:
        return [each.ask() for each in self.steps]
