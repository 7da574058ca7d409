"""Reads records by number, at a cost that does not grow with the log."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from hardware_guard_ros.audit.chain import MAX_LINE_BYTES, segment_name, segments

BLOCK_BYTES = 32 << 10
_SEQ = re.compile(rb'\{"seq":(\d{1,18}),')


def backwards(folder: Path, from_seq: int) -> Iterator[dict[str, Any]]:
    """That record and all before it, newest first. It verifies nothing."""
    files = segments(folder)
    count = bisect_right([file.name for file in files], segment_name(from_seq))
    for path in reversed(files[:count]):
        with suppress(OSError), path.open("rb") as file:
            for line in _lines_before(file, _soon_after(file, from_seq)):
                with suppress(orjson.JSONDecodeError):
                    if (found := _SEQ.match(line)) and int(found[1]) <= from_seq:
                        yield orjson.loads(line)


def record_at(folder: Path, seq: int) -> dict[str, Any] | None:
    record = next(backwards(folder, seq), None)
    return record if record and record["seq"] == seq else None


def _soon_after(file: BinaryIO, seq: int) -> int:
    low, high = 0, file.seek(0, os.SEEK_END)
    end = high
    while high - low > BLOCK_BYTES // 8:
        file.seek(middle := (low + high) // 2)
        start = middle + len(file.readline(MAX_LINE_BYTES))
        found = _SEQ.match(file.read(32))
        if found and int(found[1]) <= seq:
            low = middle
        else:
            high, end = middle, start if found else end
    return end


def _lines_before(file: BinaryIO, end: int) -> Iterator[bytes]:
    rest = b""
    while end > 0 and len(rest) <= MAX_LINE_BYTES:
        start = file.seek(max(end - BLOCK_BYTES, 0))
        rest, *lines = (file.read(end - start) + rest).split(b"\n")
        yield from reversed(lines)
        end = start
    yield rest
