"""What the planner is given, and what it makes."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from hardware_guard_ros.motion.bodies import Body, Span
from hardware_guard_ros.motion.clearance import Closest
from hardware_guard_ros.motion.sweep import Path
from hardware_guard_ros.motion.trajectory import Array, Trajectory


@dataclass(frozen=True)
class Held:
    size: tuple[float, ...]  # a box around the tool point, along the tool's axes
    opens: int  # the way in which the finger's position changes to let go


@dataclass(frozen=True)
class Scene:
    """Where every arm is, or will be after some steps."""

    positions: Mapping[str, Array]
    fingers: Mapping[str, Span | None]  # the range that each may be in
    holding: Mapping[str, Held] = field(default_factory=dict)
    speedless: frozenset[str] = frozenset()  # the arms whose grippers cannot be given a speed


@dataclass(frozen=True)
class Move:
    """Arms that start and end together."""

    trajectories: Mapping[str, Trajectory]
    closest: Closest | None
    tool_speed_m_s: float
    notes: tuple[str, ...]

    @property
    def duration_s(self) -> float:
        return max(trajectory.duration_s for trajectory in self.trajectories.values())


@dataclass(frozen=True)
class Grasp:
    arm: str
    position: float
    effort: float
    velocity: float
    expect: Span | None
    duration_s: float  # an estimate: a gripper controller keeps its own time
    passes: Span
    ends: Span
    held: Held | None  # afterwards
    notes: tuple[str, ...] = ()
    closest: Closest | None = None


@dataclass(frozen=True)
class Space:
    """All that one step may take up."""

    path: Path
    bodies: Sequence[Body]
    own: frozenset[int]  # those of the request's arms


@dataclass(frozen=True)
class Motion:
    steps: tuple[Move | Grasp, ...]
    scenes: tuple[Scene, ...]  # before each step, and after the last
    spaces: tuple[Space, ...]
    arms: tuple[str, ...]

    @property
    def duration_s(self) -> float:
        return sum(step.duration_s for step in self.steps)

    def digest(self) -> str:
        """Of every number that will be sent."""
        digest = hashlib.sha256()
        for step in self.steps:
            if isinstance(step, Grasp):
                digest.update(repr(step).encode())
                continue
            for arm, each in step.trajectories.items():
                digest.update(arm.encode())
                for table in (each.times, *each.tables):
                    digest.update(table.tobytes())
        return digest.hexdigest()
