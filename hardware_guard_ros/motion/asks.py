"""What can be asked of the planner, one class for each kind of step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class _Paced:
    speed: float = 1.0  # a share of the whole motion's


@dataclass(frozen=True)
class MoveJoints(_Paced):
    targets: Mapping[str, Sequence[float] | Mapping[str, float] | str]

    @property
    def arms(self) -> tuple[str, ...]:
        return tuple(self.targets)


@dataclass(frozen=True)
class SetGripper(_Paced):
    arm: str
    position: float
    max_effort: float | None = None
    expect: Sequence[float] | None = None
    holding: tuple[float, ...] | None = None

    @property
    def arms(self) -> tuple[str, ...]:
        return (self.arm,)


@dataclass(frozen=True)
class PoseTarget:
    position: Sequence[float] | None
    orientation: Sequence[float] | None
    frame: str | None
    relative: bool
    straight: bool


@dataclass(frozen=True)
class MoveToPose(_Paced):
    targets: Mapping[str, PoseTarget]

    @property
    def arms(self) -> tuple[str, ...]:
        return tuple(self.targets)


@dataclass(frozen=True)
class Points:
    joint_names: Sequence[str]
    times: list[float]
    positions: list[list[float]]
    velocities: list[list[float]]
    accelerations: list[list[float]]


@dataclass(frozen=True)
class Follow(_Paced):
    targets: Mapping[str, Points]

    @property
    def arms(self) -> tuple[str, ...]:
        return tuple(self.targets)


Ask = MoveJoints | MoveToPose | Follow | SetGripper
