"""Checks a chain from its first record to its last, in constant memory."""

from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

from hardware_guard_ros.audit.chain import MAX_LINE_BYTES, BadRecord, Head, segments, unseal


@dataclass(frozen=True)
class Verdict:
    records: int  # that hold
    head: Head  # the last of them
    problem: str | None = None  # names the first bad record

    @property
    def ok(self) -> bool:
        return self.problem is None

    def __bool__(self) -> bool:
        return self.ok


def verify(
    path: str | PathLike[str], kept: tuple[int, str] | None = None, *, growing: bool = False
) -> Verdict:
    """Check an audit folder, or one segment.

    `kept` is a head (seq, hash) noted earlier. A chain alone cannot show that its tail was cut.
    For a log that is `growing`, the check ends at that head.
    """
    root = Path(path)
    files = segments(root) if root.is_dir() else [root]
    seq, digest = Head()
    if files == [root] and root.stem.isdecimal() and int(root.stem) > 1:
        seq, digest = int(root.stem) - 1, ""  # a later segment, whose predecessor is not at hand
    first, kept_seq = seq, kept[0] if kept else 0
    for file in files:
        before = seq
        try:
            with file.open("rb") as lines:
                for line in iter(partial(lines.readline, MAX_LINE_BYTES), b""):
                    record = unseal(line)
                    if record["seq"] != seq + 1:
                        raise BadRecord(f"record {record['seq']} stands in its place")
                    if record["prev_hash"] != digest and digest:
                        raise BadRecord("its prev_hash is not the hash of the record before")
                    if seq + 1 == kept_seq and kept and record["hash"] != kept[1]:
                        raise BadRecord("its hash is not that of the kept head")
                    seq, digest = seq + 1, record["hash"]
                    if growing and seq == kept_seq:
                        return Verdict(seq - first, Head(seq, digest))
        except BadRecord as bad:
            problem = f"record {seq + 1} ({file.name}, line {seq - before + 1}): {bad}"
            return Verdict(seq - first, Head(seq, digest), problem)
        except OSError as error:
            return Verdict(seq - first, Head(seq, digest), f"cannot read {file}: {error.strerror}")
    if seq == first:
        return Verdict(0, Head(), f"{root} holds no audit records")
    if seq < kept_seq:
        problem = f"record {seq + 1}: the chain ends before the kept head, record {kept_seq}"
        return Verdict(seq - first, Head(seq, digest), problem)
    return Verdict(seq - first, Head(seq, digest))
