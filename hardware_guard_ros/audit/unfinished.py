"""The motions that a run which died left with an intent and no outcome."""

from itertools import takewhile
from pathlib import Path
from typing import Any

from hardware_guard_ros.audit.reader import backwards

TORN_TURN = 100  # records of a stop that may stand between a motion and the log's end


def unfinished(folder: Path, last_seq: int) -> list[dict[str, Any]]:
    """Their last intents. It reads back only for as long as something was moving."""
    seen, found = set(), []
    for record in takewhile(
        lambda each: (
            each.get("event") != "start"
            and (each.get("mode") == "moving" or each["seq"] > last_seq - TORN_TURN)
        ),
        backwards(folder, last_seq),
    ):
        if record.get("event") in ("intent", "outcome"):
            if (
                record["event"] == "intent"
                and record.get("goal")
                and record["request_id"] not in seen
            ):
                found.append(record)
            seen.add(record["request_id"])
    return found[::-1]
