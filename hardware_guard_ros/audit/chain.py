"""The format: how a record becomes a line, and how segments are named."""

from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import orjson

VERSION = 1
MAX_LINE_BYTES = 1 << 20
RESCUED = "audit-rescued"  # beside `audit/`: what was written while a segment was out of place
BROKEN = "audit-broken-"  # beside it too, with a number: a chain that was given up
_SEAL = b',"hash":"%s"}\n'
_SEAL_BYTES = len(_SEAL % (b"0" * 64))


class Head(NamedTuple):
    seq: int = 0
    hash: str = "0" * 64


class BadRecord(ValueError):
    pass


def seal(head: Head, fields: Mapping[str, object]) -> tuple[Head, bytes]:
    """The line that follows `head`, and the new head."""
    body = orjson.dumps({"seq": head.seq + 1, "v": VERSION, **fields, "prev_hash": head.hash})[:-1]
    digest = sha256(body).hexdigest()
    return Head(head.seq + 1, digest), body + _SEAL % digest.encode()


def unseal(line: bytes) -> dict[str, Any]:
    """The record in a line whose own hash holds."""
    if line[-_SEAL_BYTES:] != _SEAL % sha256(line[:-_SEAL_BYTES]).hexdigest().encode():
        if not line.endswith(b"\n"):
            raise BadRecord("the line is cut short, or too long")
        if not line.strip():
            raise BadRecord("a blank line stands in its place")
        if line.endswith(b"\r\n"):
            raise BadRecord("its line ending was changed to CRLF; copy the audit as binary")
        raise BadRecord("its hash does not match its content")
    try:
        record: dict[str, Any] = orjson.loads(line)
    except orjson.JSONDecodeError as error:
        raise BadRecord("it is not JSON") from error
    if type(record.get("seq")) is not int or "prev_hash" not in record:
        raise BadRecord("it has no seq or prev_hash")
    return record


def ending(digest: str) -> bytes:
    """The last bytes of the line that has this hash."""
    return _SEAL % digest.encode()


def segment_name(first_seq: int) -> str:
    return f"{first_seq:012d}.jsonl"


def segments(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.jsonl"))
