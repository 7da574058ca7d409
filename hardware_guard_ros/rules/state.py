"""What the rules remember, and the questions that can be asked of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from hardware_guard_ros.errors import Code
from hardware_guard_ros.rules.facts import (
    InputState,
    Plan,
    Policy,
    Positions,
    SentinelFacts,
    Step,
    Use,
    World,
)

Kind = Literal["open", "reset", "motion"]
Outcome = Literal["succeeded", "failed", "cancelled", "denied", "expired"]
Phase = Literal["waiting", "syncing", "opening", "moving", "halting", "ended"]


@dataclass(frozen=True, slots=True)
class Ending:
    outcome: Outcome
    detail: str
    code: Code | None = None


@dataclass(frozen=True, slots=True)
class Request:
    id: str
    kind: Kind
    agent: str
    digest: str
    lapses_at: float
    since: float  # when the phase began
    arms: tuple[str, ...] = ()
    phase: Phase = "waiting"
    approved_by: str | None = None
    ending: Ending | None = None  # while halting: how it will end
    duration_s: float = 0.0  # of the session asked for
    stop_id: str | None = None
    plan: Plan | None = None
    step_index: int = 0
    assumes: Mapping[str, Positions] = field(default_factory=dict)

    @property
    def steps_left(self) -> tuple[Step, ...]:
        return self.plan.steps[self.step_index :] if self.plan else ()

    @property
    def use(self) -> Use | None:
        return self.plan.use if self.plan else None

    @property
    def taken(self) -> tuple[str, ...]:
        """Its arms, and its device."""
        return (*self.arms, self.use.device) if self.use else self.arms

    @property
    def under_way(self) -> bool:
        """A goal of this request has been sent."""
        return self.phase in ("moving", "halting") or self.step_index > 0


@dataclass(frozen=True, slots=True)
class Goal:
    id: str
    request_id: str
    arm: str  # or a device
    gripper: bool
    sent_at: float
    progress_at: float
    progress: float = 0.0  # trajectory time reached, or finger position
    accepted: bool = False
    ended_at: float | None = None
    stalled: bool = False


@dataclass(frozen=True, slots=True)
class Session:
    id: str
    agent: str
    arms: tuple[str, ...]
    ends_at: float
    sentinels: frozenset[str]  # those that acknowledged it


@dataclass(frozen=True, slots=True)
class Stop:
    id: str
    causes: tuple[str, ...]  # distinct, the first one first
    brakes: bool
    confirmed: bool = False


@dataclass(slots=True)
class State:
    """Callers treat this as a value: `step` changes only a copy."""

    policy: Policy
    boot_id: str
    world: World
    stop: Stop | None
    session: Session | None = None
    requests: dict[str, Request] = field(default_factory=dict)  # those that have not ended
    goals: dict[str, Goal] = field(default_factory=dict)
    rests: dict[str, Positions] = field(default_factory=dict)  # where idle arms must stay
    finger_rests: dict[str, float] = field(default_factory=dict)
    asked_at: tuple[float, ...] = ()  # the last minute's motion requests
    latched: Mapping[str, int] = field(default_factory=dict)  # stop counts by sentinel
    released: Mapping[str, int] = field(default_factory=dict)  # those that an operator reset
    serial: int = 0
    closing: bool = False

    def copy(self) -> "State":
        return State(
            self.policy,
            self.boot_id,
            self.world,
            self.stop,
            self.session,
            dict(self.requests),
            dict(self.goals),
            dict(self.rests),
            dict(self.finger_rests),
            self.asked_at,
            self.latched,
            self.released,
            self.serial,
            self.closing,
        )

    def fresh(self, arm: str, now: float) -> bool:
        return now - self.world.arms[arm].heard_at <= self.policy.arms[arm].stale_s

    def sentinels(self, now: float) -> list[SentinelFacts]:
        return [s for s in self.world.sentinels if now - s.heard_at <= self.policy.heartbeat_s]

    def inputs(self, now: float, *states: InputState) -> list[str]:
        """The stop inputs that are in one of these states."""
        heard = (pair for sentinel in self.sentinels(now) for pair in sentinel.inputs.items())
        return sorted({topic for topic, state in heard if state in states})

    def motions(self) -> list[Request]:
        return [request for request in self.requests.values() if request.kind == "motion"]

    def open_goals(self, arm: str) -> list[Goal]:
        """Goals that may yet move the arm. An accepted grip does not count: it may be holding."""
        return [
            goal
            for goal in self.goals.values()
            if goal.arm == arm and goal.ended_at is None and not (goal.gripper and goal.accepted)
        ]

    def at_standstill(self, arm: str, now: float) -> bool:
        if arm in self.policy.devices:  # nothing more is known of it
            return not (self.open_goals(arm) or (arm in self.world.unhalted and arm in self.braked))
        facts = self.world.arms[arm]
        return self.fresh(arm, now) and not (
            facts.moving or facts.finger_moving or facts.executing or self.open_goals(arm)
        )

    @property
    def braked(self) -> frozenset[str]:
        """The arms and devices whose goals are to be cancelled, again and again."""
        if self.stop and self.stop.brakes:
            return self.policy.devices.union(self.policy.arms)
        halting = (r for r in self.requests.values() if r.phase == "halting")
        return frozenset(arm for request in halting for arm in request.taken)

    @property
    def watched_id(self) -> str | None:
        """What the sentinel must watch over: a session, its opening, or its last halt."""
        if self.session:
            return self.session.id
        return next(
            (r.id for r in self.requests.values() if r.phase in ("opening", "halting")), None
        )

    @property
    def mode(self) -> Literal["idle", "live", "moving", "stopped", "locked"]:
        """One word for the audit. `locked` is a stop that does not brake."""
        if self.stop:
            return "stopped" if self.stop.brakes else "locked"
        if any(request.phase != "waiting" for request in self.motions()):
            return "moving"
        return "live" if self.session else "idle"
