"""What the planner is given, and what it makes."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from hardware_guard_ros.motion.trajectory import Array, Trajectory


@dataclass(frozen=True)
class Move:
    """Arms that start and end together."""

    trajectories: Mapping[str, Trajectory]

    @property
    def duration_s(self) -> float:
        return max(trajectory.duration_s for trajectory in self.trajectories.values())


@dataclass(frozen=True)
class Grasp:
    arm: str
    position: float
    effort: float
    velocity: float
    expect: tuple[float, float] | None
    duration_s: float  # an estimate: a gripper controller keeps its own time


@dataclass(frozen=True)
class Scene:
    """Where every arm is, or will be after some steps."""

    positions: Mapping[str, Array]
    fingers: Mapping[str, float | None]


@dataclass(frozen=True)
class Motion:
    steps: tuple[Move | Grasp, ...]
    start: Scene
    end: Scene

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
                for table in (each.times, each.positions, each.velocities, each.accelerations):
                    digest.update(b"" if table is None else table.tobytes())
        return digest.hexdigest()
