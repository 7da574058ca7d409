"""What can be asked of the planner, one class for each kind of step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class MoveJoints:
    targets: Mapping[str, Sequence[float] | Mapping[str, float] | str]

    @property
    def arms(self) -> tuple[str, ...]:
        return tuple(self.targets)


@dataclass(frozen=True)
class SetGripper:
    arm: str
    position: float
    max_effort: float | None = None
    expect: Sequence[float] | None = None

    @property
    def arms(self) -> tuple[str, ...]:
        return (self.arm,)


Ask = MoveJoints | SetGripper
