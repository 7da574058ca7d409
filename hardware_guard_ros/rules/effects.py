"""All that the rules can have done, in the order in which it must be done."""

from collections.abc import Mapping
from dataclasses import dataclass

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.rules.state import Goal, Request


@dataclass(frozen=True, slots=True)
class Brake:
    """Cancel every goal of these arms, now and until the next Brake. It always comes first."""

    arms: frozenset[str]


@dataclass(frozen=True, slots=True)
class Send:
    goal: Goal
    step_index: int


@dataclass(frozen=True, slots=True)
class SyncIntent:
    """Record what is about to be done, and answer with IntentSynced once it is on disk."""

    request: Request


@dataclass(frozen=True, slots=True)
class Record:
    event: str
    fields: Mapping[str, object]
    repeated: bool = False  # counted in a summary instead


@dataclass(frozen=True, slots=True)
class Changed:
    request: Request


@dataclass(frozen=True, slots=True)
class Refuse:
    refusal: Refusal


Effect = Brake | Send | SyncIntent | Record | Changed | Refuse
