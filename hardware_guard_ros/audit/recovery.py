"""What the last run left behind. Reads only the end of the log, however long it is."""

import os
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Literal

from hardware_guard_ros.audit.chain import MAX_LINE_BYTES, BadRecord, Head, segments, unseal
from hardware_guard_ros.storage import replace_file

Before = Literal["first_use", "clean", "idle_crash", "stop_or_motion", "unknown"]
_UNRECORDED = b"the last run could not record its start\n"


@dataclass
class Recovered:
    head: Head = field(default_factory=Head)
    before: Before = "unknown"
    torn: dict[str, object] | None = None  # what to record of a line that a crash cut short
    broken: str | None = None  # why the chain cannot be continued


def recover(state_dir: Path) -> Recovered:
    found, folder = Recovered(), state_dir / "audit"
    try:
        marker = _marker(state_dir).read_bytes() if _marker(state_dir).exists() else None
        for segment in reversed(segments(folder)):
            if line := _last_line(segment, found):
                record = unseal(line)
                found.head = Head(record["seq"], record["hash"])
                if marker != _UNRECORDED and not found.torn:
                    found.before = _how_it_ended(record.get("event"), record.get("mode"))
                return found
        if marker is None:
            found.before = "first_use"
    except BadRecord as bad:
        found.broken = f"the last record is damaged: {bad}; move {folder} aside and restart"
    except OSError as error:
        found.broken = f"cannot read {folder}: {error.strerror}; mend that and restart"
    return found


def mark_used(state_dir: Path, start_recorded: bool) -> None:
    """Outside the audit, so that deleting the audit cannot pass for a first use."""
    replace_file(_marker(state_dir), b"used\n" if start_recorded else _UNRECORDED)


def _marker(state_dir: Path) -> Path:
    return state_dir / "used"


def _how_it_ended(event: object, mode: object) -> Before:
    if mode not in ("idle", "live", "locked"):
        return "stop_or_motion"
    return "clean" if (event, mode) == ("shutdown", "idle") else "idle_crash"


def _last_line(segment: Path, found: Recovered) -> bytes:
    with segment.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 2 * MAX_LINE_BYTES, 0))
        whole, newline, torn = file.read(2 * MAX_LINE_BYTES).rpartition(b"\n")
    if torn:
        aside = segment.with_name(f"{segment.stem}.{size - len(torn)}.torn")
        replace_file(aside, torn)
        os.truncate(segment, size - len(torn))
        found.torn = {"file": aside.name, "bytes": len(torn), "sha256": sha256(torn).hexdigest()}
    return whole.rpartition(b"\n")[2] + newline
