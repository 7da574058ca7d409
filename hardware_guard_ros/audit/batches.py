"""Reads the lines that follow a place in a chain, a bounded number at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path

from hardware_guard_ros.audit.chain import MAX_LINE_BYTES, BadRecord, segments, unseal
from hardware_guard_ros.audit.cursor import Place

MAX_RECORDS = 500
MAX_BYTES = MAX_LINE_BYTES


@dataclass
class Batch:
    body: bytearray = field(default_factory=bytearray)
    records: int = 0
    end: Place | None = None
    made_at: float | None = None  # of its first record, in seconds of the epoch
    skipped: int = 0  # lines whose own hash does not hold


def read(folder: Path, after: Place | None, last_seq: int | None, most: int) -> Batch:
    """Lines past `last_seq` may be in the file, but are not known to be on disk."""
    batch, last = Batch(), None
    for name, offset, line in _lines(folder, after):
        try:
            record = unseal(line)
        except BadRecord:
            batch.skipped += 1
            continue
        if last_seq is not None and record["seq"] > last_seq:
            continue
        if len(batch.body) + len(line) > MAX_BYTES:
            break
        batch.body += line
        batch.records += 1
        batch.made_at = batch.made_at or _seconds(record.get("time"))
        last = {"segment": name, "offset": offset, "seq": record["seq"], "hash": record["hash"]}
        if batch.records == most or record["seq"] == last_seq:
            break
    batch.end = Place.model_validate(last) if last else None
    return batch


def _lines(folder: Path, after: Place | None) -> Iterator[tuple[str, int, bytes]]:
    for path in segments(folder):
        if after and path.name < after.segment:
            continue
        with path.open("rb") as file:
            offset = file.seek(after.offset if after and path.name == after.segment else 0)
            for line in iter(partial(file.readline, MAX_LINE_BYTES), b""):
                offset += len(line)
                yield path.name, offset, line


def _seconds(time: object) -> float | None:
    try:
        return datetime.fromisoformat(str(time)).timestamp()
    except ValueError:
        return None
