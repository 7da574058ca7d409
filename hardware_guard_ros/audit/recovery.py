"""What the last run left behind. Reads only the end of the log, however long it is."""

import os
import re
import shutil
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Literal

from hardware_guard_ros.audit.chain import (
    MAX_LINE_BYTES,
    RESCUED,
    BadRecord,
    Head,
    segments,
    unseal,
)
from hardware_guard_ros.audit.rescue import outstanding
from hardware_guard_ros.storage import replace_file, sync_folder

Before = Literal["first_use", "clean", "idle_crash", "stop_or_motion", "unknown"]
_RECORDED = re.compile(rb"used(?: (\d{1,18}))?\n")
_CARRY_ON = "run `hardware-guard audit carry-on`"


@dataclass
class Recovered:
    head: Head = field(default_factory=Head)
    before: Before = "unknown"
    torn: dict[str, object] | None = None  # what to record of a line that a crash cut short
    broken: str | None = None  # why the chain cannot be continued


def recover(state_dir: Path) -> Recovered:
    found, folder = Recovered(), state_dir / "audit"
    try:
        if rescued := outstanding(state_dir):
            found.broken = f"the audit lacks {rescued}; copy that into {folder}, or {_CARRY_ON}"
            return found
        shutil.rmtree(state_dir / RESCUED, ignore_errors=True)
        marker = _marker(state_dir).read_bytes() if _marker(state_dir).exists() else None
        for segment in reversed(segments(folder)):
            if line := _last_line(segment, found):
                record = unseal(line)
                found.head = Head(record["seq"], record["hash"])
                if _has_the_last_start(found.head, marker) and not found.torn:
                    found.before = _how_it_ended(record.get("event"), record.get("mode"))
                return found
        if marker is None:
            found.before = "first_use"
    except BadRecord as bad:
        found.broken = f"the last record is damaged: {bad}; stop the gateway and {_CARRY_ON}"
    except OSError as error:
        found.broken = f"cannot use {folder}: {error.strerror}; mend that and restart"
    return found


def mark_used(state_dir: Path, start_seq: int | None) -> None:
    """Outside the audit, so that deleting the audit cannot pass for a first use,
    nor cutting it back for a clean shutdown.
    """
    if start_seq:
        replace_file(_marker(state_dir), b"used %d\n" % start_seq)
        return
    # Emptied in place, since a full disk has no room for a draft.
    with os.fdopen(
        os.open(_marker(state_dir), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb"
    ) as file:
        os.fsync(file.fileno())
    sync_folder(state_dir)


def was_used(state_dir: Path) -> bool:
    return _marker(state_dir).exists()


def tail(segment: Path) -> tuple[bytes, bytes]:
    """Its last whole line, and what a crash left after that."""
    with segment.open("rb") as file:
        start = file.seek(max(file.seek(0, os.SEEK_END) - 2 * MAX_LINE_BYTES, 0))
        whole, newline, torn = file.read(2 * MAX_LINE_BYTES).rpartition(b"\n")
    if start and not newline:
        raise BadRecord("it is longer than any record")
    return whole.rpartition(b"\n")[2] + newline, torn


def _marker(state_dir: Path) -> Path:
    return state_dir / "used"


def _has_the_last_start(head: Head, marker: bytes | None) -> bool:
    recorded = _RECORDED.fullmatch(marker or b"")
    return marker is None or bool(recorded and int(recorded[1] or 0) <= head.seq)


def _how_it_ended(event: object, mode: object) -> Before:
    if event == "carry_on":
        return "unknown"
    if mode not in ("idle", "live", "locked"):
        return "stop_or_motion"
    return "clean" if (event, mode) == ("shutdown", "idle") else "idle_crash"


def _last_line(segment: Path, found: Recovered) -> bytes:
    line, torn = tail(segment)
    end = segment.stat().st_size - len(torn)
    aside = segment.with_name(f"{segment.stem}.{end}.torn")
    # One that is there already was set aside by a start that could not record it.
    kept = aside.read_bytes() if aside.exists() else b""
    if not kept.endswith(torn):
        replace_file(aside, kept := kept + torn)
    if torn:
        os.truncate(segment, end)
    if kept:
        found.torn = {"file": aside.name, "bytes": len(kept), "sha256": sha256(kept).hexdigest()}
    return line
