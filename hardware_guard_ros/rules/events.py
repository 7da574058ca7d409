"""All that can happen to the gateway."""

from dataclasses import dataclass
from typing import Literal

from hardware_guard_ros.rules.facts import Caller, Plan, World


@dataclass(frozen=True, slots=True)
class Started:
    """The start record has been written, or could not be."""

    synced: bool
    before: Literal["first_use", "clean", "idle_crash", "stop_or_motion", "unknown"]


@dataclass(frozen=True, slots=True)
class Observed:
    world: World


@dataclass(frozen=True, slots=True)
class AskOpen:
    caller: Caller
    arms: tuple[str, ...]
    duration_s: float
    digest: str


@dataclass(frozen=True, slots=True)
class AskReset:
    caller: Caller
    stop_id: str
    digest: str


@dataclass(frozen=True, slots=True)
class AskMotion:
    caller: Caller
    confirmed: bool
    plan: Plan


@dataclass(frozen=True, slots=True)
class Approve:
    caller: Caller
    request_id: str
    digest: str


@dataclass(frozen=True, slots=True)
class Deny:
    caller: Caller
    request_id: str


@dataclass(frozen=True, slots=True)
class IntentSynced:
    request_id: str
    step_index: int


@dataclass(frozen=True, slots=True)
class GoalAccepted:
    goal_id: str


@dataclass(frozen=True, slots=True)
class GoalEnded:
    goal_id: str
    how: Literal["succeeded", "stalled", "rejected", "aborted", "cancelled", "lost"]
    detail: str = ""


@dataclass(frozen=True, slots=True)
class ForeignGoal:
    arm: str


@dataclass(frozen=True, slots=True)
class Cancel:
    caller: Caller
    request_id: str


@dataclass(frozen=True, slots=True)
class Close:
    caller: Caller


@dataclass(frozen=True, slots=True)
class Revoked:
    """An agent's credential was removed."""

    agent: str


@dataclass(frozen=True, slots=True)
class StopNow:
    cause: str
    who: str


@dataclass(frozen=True, slots=True)
class Reset:
    caller: Caller
    stop_id: str


@dataclass(frozen=True, slots=True)
class Shutdown:
    pass


Event = (
    Started
    | Observed
    | AskOpen
    | AskReset
    | AskMotion
    | Approve
    | Deny
    | IntentSynced
    | GoalAccepted
    | GoalEnded
    | ForeignGoal
    | Cancel
    | Close
    | Revoked
    | StopNow
    | Reset
    | Shutdown
)
