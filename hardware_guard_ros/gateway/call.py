"""A tool call on its way, and what its audit record will say."""

from dataclasses import dataclass
from typing import Any

from hardware_guard_ros.rules.facts import Caller, Risk
from hardware_guard_ros.tools.parsing import Arguments


@dataclass
class Call:
    caller: Caller
    tool: str
    risk: Risk | None
    given: Any = None
    arguments: Arguments | None = None
    session_valid: bool = False
    arms: tuple[str, ...] = ()
    request_id: str | None = None
    created: bool = False
