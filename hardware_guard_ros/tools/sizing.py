"""Sizes up JSON unparsed. The parser holds the interpreter while it runs, and so the heartbeat."""

import numpy as np

from hardware_guard_ros.errors import Refusal

MAX_VALUES = 1_000_000
MAX_KEYS = 300_000  # a million values of MoveIt's points have fewer
MAX_OBJECTS, MAX_LISTS = 100_000, 250_000  # enough for 50,000 points
MAX_KEYS_OF_ONE = 1000
SMALL_BYTES = 80_000  # so few are quick to parse, whatever they hold
_UNMARKED = bytes(set(range(256)) - set(b'"{}:'))


def check(text: bytes) -> None:
    if len(text) <= SMALL_BYTES:
        return
    commas, lists, objects, ends = map(text.count, b",[{}")
    if (
        commas + lists + objects > MAX_VALUES
        or max(objects, ends) > MAX_OBJECTS
        or lists > MAX_LISTS
    ):
        limits = f"{MAX_VALUES} values, {MAX_OBJECTS} objects or {MAX_LISTS} lists"
        raise Refusal("too_large", f"The body is over the limit of {limits}.")
    if text.count(b":") > MAX_KEYS or _widest(text) > MAX_KEYS_OF_ONE:
        raise Refusal(
            "too_large",
            f"The body is over the limit of {MAX_KEYS} keys, or {MAX_KEYS_OF_ONE} in one object.",
        )


def _widest(text: bytes) -> int:
    """The most keys that any one object has."""
    if b"\\" in text:
        text = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(text.translate(None, _UNMARKED), np.uint8)
    quotes = marks == ord('"')
    marks = marks[~(quotes | np.logical_xor.accumulate(quotes))]
    opens, closes = marks == ord("{"), marks == ord("}")
    depth = np.cumsum(opens.astype(np.int16) - closes, dtype=np.int16)
    # In order of depth, each object's opening is followed by its own colons alone.
    starts = opens[~closes][np.argsort(depth[~closes], kind="stable")]
    return int(np.diff(np.flatnonzero(starts), prepend=-1, append=len(starts)).max()) - 1
