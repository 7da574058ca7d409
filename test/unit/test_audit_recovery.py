import errno
import os
from hashlib import sha256

import pytest

from hardware_guard_ros.audit import verify
from hardware_guard_ros.audit.chain import MAX_LINE_BYTES, Head, seal
from hardware_guard_ros.audit.recovery import mark_used, recover
from hardware_guard_ros.audit.segments import Displaced, Segments
from hardware_guard_ros.audit.succession import carry_on
from hardware_guard_ros.errors import SetupError
from support.chains import edit, third_edited, written


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def no_space(*_):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@pytest.mark.parametrize(
    ("tamper", "last_good"),
    [
        (third_edited, 2),
        (lambda lines: lines[:2] + lines[3:], 2),
        (lambda lines: [lines[1], lines[0], *lines[2:]], 0),
        (lambda lines: [*third_edited(lines), b"{"], 2),
        (lambda lines: lines[:4], 4),
        (lambda lines: [*lines[:4], lines[4][:20]], 4),
    ],
    ids=["edited", "dropped", "swapped", "edited and torn", "cut", "cut in a line"],
)
def test_carrying_on_keeps_the_evidence_and_accounts_for_it(tmp_path, tamper, last_good):
    head = written(tmp_path, 6).head
    segment = edit(tmp_path, tamper)
    old = segment.read_bytes()
    first = carry_on(tmp_path, "a bad disk", head)
    ((name, digest),) = first["files"].items()
    assert ((tmp_path / name).read_bytes(), digest) == (old, sha256(old).hexdigest())
    assert first["files_sha256"] == sha256(f"{digest}  {name}\n".encode()).hexdigest()
    assert (first["reason"], first["last_good"]["seq"]) == ("a bad disk", last_good)
    assert first["problem"].startswith(f"record {last_good + 1}")
    assert first["who"].startswith("user:")
    assert recover(tmp_path).before == "unknown"
    written(tmp_path, 2)
    assert verify(tmp_path / "audit", (1, first["hash"])).records == 3


def test_each_broken_chain_has_a_folder_of_its_own_in_order(tmp_path):
    names = []
    for _ in range(2):
        written(tmp_path, 3)
        edit(tmp_path, third_edited)
        names += carry_on(tmp_path, "again")["evidence"]
    assert [path.name for path in sorted(tmp_path.glob("audit-*"))] == names


@pytest.mark.parametrize(
    ("tamper", "reason", "cause"),
    [
        (lambda lines: lines, "why", "is whole"),
        (lambda lines: [*lines, b'{"seq'], "why", "torn last line"),
        (third_edited, " ", "--reason"),
        (third_edited, "\udcff", "--reason"),
    ],
)
def test_a_refusal_to_carry_on_changes_nothing(tmp_path, tamper, reason, cause):
    with pytest.raises(SetupError, match="no gateway has run"):
        carry_on(tmp_path, "why")
    written(tmp_path, 3)
    edit(tmp_path, tamper)
    before = files_in(tmp_path)
    with pytest.raises(SetupError, match=cause):
        carry_on(tmp_path, reason)
    assert files_in(tmp_path) == before


def test_carrying_on_with_a_full_disk_changes_nothing(tmp_path, monkeypatch):
    written(tmp_path, 3)
    edit(tmp_path, third_edited)
    before = files_in(tmp_path)
    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(SetupError, match="No space"):
        carry_on(tmp_path, "why")
    assert files_in(tmp_path) == before


def test_a_start_that_a_full_disk_kept_out_of_the_audit_is_known_to_the_next(tmp_path, monkeypatch):
    written(tmp_path, 1)
    monkeypatch.setattr("hardware_guard_ros.audit.recovery.replace_file", no_space)
    mark_used(tmp_path, None)
    assert recover(tmp_path).before == "unknown"
    (tmp_path / "used").write_text("the last run could not record its start\n")  # as released
    assert recover(tmp_path).before == "unknown"


def test_a_torn_line_is_reported_until_it_is_recorded(tmp_path):
    written(tmp_path, 1)
    edit(tmp_path, lambda lines: [*lines, b"one"])
    assert recover(tmp_path).torn == recover(tmp_path).torn is not None
    edit(tmp_path, lambda lines: [*lines, b"two"])
    assert (tmp_path / "audit" / recover(tmp_path).torn["file"]).read_bytes() == b"onetwo"
    written(tmp_path, 1)
    assert recover(tmp_path).torn is None


def test_a_long_run_of_zeros_is_not_built_on(tmp_path):
    written(tmp_path, 2)
    edit(tmp_path, lambda lines: [*lines, bytes(3 * MAX_LINE_BYTES)])
    assert "carry-on" in recover(tmp_path).broken
    assert carry_on(tmp_path, "a power cut")["last_good"]["seq"] == 2


@pytest.fixture
def open_log(tmp_path):
    """Segments that hold one record, their file, and a second line."""
    head, first = seal(Head(), {})
    (files := Segments(tmp_path / "audit")).append(1, first)
    yield files, next((tmp_path / "audit").iterdir()), seal(head, {})[1]
    files.close()


def test_a_segment_that_comes_back_takes_what_waited(tmp_path, open_log):
    files, segment, line = open_log
    away = segment.rename(tmp_path / "away")
    with pytest.raises(Displaced):
        files.append(2, line)
    assert verify(tmp_path / "audit-rescued").records == 2
    away.rename(segment)
    files.append(2, line)
    assert verify(segment).records == 2
    assert not (tmp_path / "audit-rescued").exists()


def test_a_segment_deleted_during_its_sync_is_a_fault(tmp_path, open_log, monkeypatch):
    files, segment, line = open_log
    monkeypatch.setattr(os, "fdatasync", lambda _: segment.unlink(missing_ok=True))
    with pytest.raises(Displaced):
        files.append(2, line)
    verdict = verify(tmp_path / "audit-rescued")
    assert (verdict.ok, verdict.records) == (True, 2)


def test_a_segment_emptied_to_make_room_is_not_built_on(tmp_path, open_log, monkeypatch):
    files, segment, line = open_log
    with monkeypatch.context() as patch:
        patch.setattr(os, "fdatasync", no_space)
        with pytest.raises(OSError, match="No space"):
            files.append(2, line)
    segment.write_bytes(b"")
    with pytest.raises(Displaced, match="changed"):
        files.append(2, line)
    assert (tmp_path / "audit-rescued" / "000000000002.jsonl").read_bytes() == line
    assert "carry-on" in recover(tmp_path).broken
