"""What the rules are told: the policy, the plans, and what was last seen of the world.

Every time is in seconds on the monotonic clock, unless its name says otherwise.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Positions = tuple[float, ...]
Access = Literal["read", "plan", "live", "operator"]
Risk = Literal["read", "plan", "stop", "motion"]
InputState = Literal["clear", "pressed", "listening", "absent"]


def gap(a: Positions, b: Positions) -> float:
    """The largest difference in any one joint."""
    return max(abs(x - y) for x, y in zip(a, b, strict=True))


@dataclass(frozen=True, slots=True)
class Caller:
    name: str
    access: Access

    @property
    def who(self) -> str:
        return f"{'operator' if self.access == 'operator' else 'agent'}:{self.name}"


@dataclass(frozen=True, slots=True)
class Watch:
    """One arm's watchdog thresholds."""

    stale_s: float
    still_rad: float
    path_m: float
    skew_s: float
    no_progress_s: float
    finger_range: float = 0.0


@dataclass(frozen=True, slots=True)
class Policy:
    arms: Mapping[str, Watch]
    allow_live: bool
    share_arms: bool
    approval_s: float
    motions_per_minute: int
    heartbeat_s: float
    devices: frozenset[str] = frozenset()  # of the user's own tools


@dataclass(frozen=True, slots=True)
class Grip:
    arm: str
    position: float
    expect: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class Use:
    """A call of one of the user's own tools. Its step's duration is its time limit."""

    tool: str
    device: str
    arms: tuple[str, ...] = ()  # all of them if it moves any, on a path that is not known


@dataclass(frozen=True, slots=True)
class Step:
    """Goals that start together: joint targets for some arms, one gripper command, or one use."""

    duration_s: float
    targets: Mapping[str, Positions] = field(default_factory=dict)
    grip: Grip | None = None
    use: Use | None = None

    @property
    def arms(self) -> tuple[str, ...]:
        return self.use.arms if self.use else (self.grip.arm,) if self.grip else tuple(self.targets)

    @property
    def receivers(self) -> tuple[str, ...]:
        """Each gets one goal."""
        return (self.use.device,) if self.use else self.arms


@dataclass(frozen=True, slots=True)
class Plan:
    """The outline of a plan that passed every check."""

    digest: str
    steps: tuple[Step, ...]
    assumes: Mapping[str, Positions]  # where the arms stood, but for those that others reserve
    beside: frozenset[str] = frozenset()  # the requests whose space it was checked against

    @property
    def arms(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(arm for step in self.steps for arm in step.arms))

    @property
    def use(self) -> Use | None:
        return self.steps[0].use


@dataclass(frozen=True, slots=True)
class Track:
    """An arm against the trajectory of the goal that it follows."""

    goal_id: str
    earliest_s: float  # the span of the trajectory's own time that fits where the arm is
    latest_s: float
    off_path_m: float
    too_fast: str | None  # the joint
    stamp_s: float  # of the joint state, on the controller's clock


@dataclass(frozen=True, slots=True, kw_only=True)
class ArmFacts:
    heard_at: float = -math.inf  # the oldest of its joints' latest states
    positions: Positions = ()
    moving: bool = False
    finger: float | None = None
    finger_moving: bool = False
    controller: bool = False  # every action server of the arm is there
    executing: bool = False  # its trajectory server has an active goal, anyone's
    too_fast: str | None = None  # a joint past its allowed speed, while its path is not known
    wrench_fault: str | None = None
    track: Track | None = None


@dataclass(frozen=True, slots=True)
class SentinelFacts:
    boot_id: str
    heard_at: float
    ours: bool  # it has the same actions and stop inputs as this gateway
    stop_count: int = 0
    held: str | None = None  # the cause of a stop that has not been reset
    hears_us: bool = False
    owner: str | None = None  # the one gateway that it lets go live
    session_id: str | None = None  # the session that it watches over
    reaches: frozenset[str] = frozenset()  # the arms whose goals it can cancel
    inputs: Mapping[str, InputState] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class World:
    arms: Mapping[str, ArmFacts]
    sentinels: tuple[SentinelFacts, ...] = ()
    audit_fault: str | None = None
    ready_tools: frozenset[str] = frozenset()  # the user's own, that can be called and halted
    unhalted: frozenset[str] = frozenset()  # devices whose halt has not succeeded since their use
