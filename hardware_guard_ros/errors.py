"""The guard's errors, and the safe quoting of other people's text in them."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Literal

Code = Literal[
    "unauthorized",
    "forbidden",
    "unknown_tool",
    "not_found",
    "invalid_arguments",
    "too_large",
    "live_disabled",
    "confirmation_required",
    "stopped",
    "no_session",
    "arm_busy",
    "rate_limited",
    "audit_unavailable",
    "state_stale",
    "controller_unavailable",
    "out_of_limits",
    "collision",
    "unreachable",
    "conflict",
]
# Each one's HTTP status and cause.
REFUSALS: dict[Code, tuple[int, str]] = {
    "unauthorized": (401, "No valid token"),
    "forbidden": (
        403,
        "The credential does not cover the call, or its Origin or Host is foreign",
    ),
    "live_disabled": (403, "`allow_live` is off"),
    "unknown_tool": (404, "No such tool"),
    "not_found": (404, "No such request or route; 405 for the wrong method"),
    "stopped": (409, "A stop is latched"),
    "no_session": (409, "No session of yours covers those arms for that long"),
    "arm_busy": (409, "Another motion has the arm"),
    "conflict": (
        409,
        "The state is not what the call assumed, or your own tool reported a failure",
    ),
    "too_large": (413, "The body is over its limit, or the plan over its time budget"),
    "invalid_arguments": (422, "The detail names the argument"),
    "out_of_limits": (422, "A position, effort or duration is past its limit"),
    "collision": (422, "The path comes too close to something"),
    "unreachable": (422, "No nearby posture reaches the pose"),
    "confirmation_required": (428, "`apply` without `confirmed`"),
    "rate_limited": (429, "Past a limit on rate or on calls at once, or the planner is busy"),
    "audit_unavailable": (503, "The audit cannot be written"),
    "state_stale": (503, "Joint states or a stop input are missing"),
    "controller_unavailable": (503, "A controller or the sentinel is missing"),
}


class GuardError(Exception):
    """The root of every error that the package raises on purpose."""

    code: str


class Refusal(GuardError):
    """A call that is not carried out. `detail` tells the caller what to do next."""

    def __init__(self, code: Code, detail: str, audit_seq: int | None = None) -> None:
        super().__init__(f"{code}: {detail}")
        self.code: Code = code
        self.detail = detail
        self.audit_seq = audit_seq


class Unanswered(GuardError):
    """No gateway answered, so whether the call was carried out is unknown."""

    code = "unanswered"


class SetupError(GuardError):
    """A config, file or environment that cannot be used. The message names cause and cure."""

    code = "setup"


def quoted(text: object) -> str:
    """Someone else's text, short and with no control characters, for use inside a message."""
    shown = repr(text)
    return shown if len(shown) <= 80 else f"{shown[:77]}..."


def choices(wrong: str, known: Iterable[str]) -> str:
    """The cure for an unknown name."""
    names = list(known)
    if close := get_close_matches(wrong[:200], names, n=1, cutoff=0.8):
        return f"did you mean {close[0]!r}?"
    if not names:
        return "there are none."
    return f"choose from {', '.join(names[:24])}{', ...' if len(names) > 24 else '.'}"


def printable(text: str) -> str:
    """Someone else's text for a terminal: one line, with nothing that moves or recolours it."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
