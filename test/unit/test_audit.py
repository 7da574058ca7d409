import asyncio
import hashlib
import json
import math
import os
import subprocess
import sys
import threading

import pytest

from hardware_guard_ros.audit import segments, verify, writer
from hardware_guard_ros.audit.chain import Head, seal, segment_name
from hardware_guard_ros.audit.reader import backwards, record_at
from hardware_guard_ros.audit.recovery import mark_used, recover
from hardware_guard_ros.audit.redact import redact
from hardware_guard_ros.audit.writer import AuditLog


def write(state_dir, count, event="call", mode="idle"):
    async def run():
        found = recover(state_dir)
        log = AuditLog(state_dir / "audit", found.head, found.broken, lambda: mode)
        for i in range(count):
            log.append(event, {"text": f'é\n,"hash":"{i}"}}'})
            assert await log.synced()
        log.close()
        return log.head

    return asyncio.run(run())


@pytest.fixture
def log(tmp_path):
    write(tmp_path, 6)
    return tmp_path / "audit" / "000000000001.jsonl"


def test_the_format_can_be_verified_with_no_code_of_ours(log):
    before = "0" * 64
    for seq, line in enumerate(log.read_bytes().splitlines(), 1):
        record = json.loads(line)
        assert record["hash"] == hashlib.sha256(line[: line.rindex(b',"hash"')]).hexdigest()
        assert (record["seq"], record["prev_hash"], record["v"]) == (seq, before, 1)
        before = record["hash"]
    assert verify(log).head == (6, before)


def resealed(line):
    body = line[: line.rindex(b',"hash"')].replace(b"idle", b"live")
    return body + b',"hash":"%s"}\n' % hashlib.sha256(body).hexdigest().encode()


@pytest.mark.parametrize(
    ("tamper", "first_bad"),
    [
        (lambda lines: [*lines[:2], lines[2].replace(b"idle", b"live"), *lines[3:]], 3),
        (lambda lines: [*lines[:2], resealed(lines[2]), *lines[3:]], 4),
        (lambda lines: lines[:2] + lines[3:], 3),
        (lambda lines: lines[1:], 1),
        (lambda lines: [lines[0], lines[2], lines[1], *lines[3:]], 2),
        (lambda lines: [*lines, lines[-1]], 7),
        (lambda lines: [*lines[:5], lines[5][:30]], 6),
        (lambda lines: [*lines[:3], b"\n", *lines[3:]], 4),
        (lambda lines: [line.replace(b"\n", b"\r\n") for line in lines], 1),
    ],
)
def test_the_first_bad_record_is_named(log, tamper, first_bad):
    log.write_bytes(b"".join(tamper(log.read_bytes().splitlines(keepends=True))))
    for path in (log, log.parent):
        assert not verify(path)
        assert verify(path).problem.startswith(f"record {first_bad} ")


def test_a_cut_tail_shows_against_a_kept_head(log):
    head = verify(log).head
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:4]))
    assert verify(log).ok
    assert "record 5" in verify(log, head).problem
    write(log.parents[1], 3)
    assert "record 6" in verify(log, head).problem


def test_nothing_is_not_a_good_chain(tmp_path):
    assert "no audit records" in verify(tmp_path).problem
    assert "cannot read" in verify(tmp_path / "missing").problem


def test_the_chain_runs_across_segments_and_restarts(tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_BYTES", 600)
    write(tmp_path, 7)
    head = write(tmp_path, 7)
    first, second, *_ = sorted((tmp_path / "audit").iterdir())
    assert verify(first.parent).head == head == (14, head.hash)
    assert verify(second).ok
    second.unlink()
    assert not verify(first.parent)


def test_a_torn_line_is_kept_aside(log):
    with log.open("ab") as file:
        file.write(b'{"seq":7,"v')
    found = recover(log.parents[1])
    assert (found.head.seq, found.before) == (6, "unknown")
    assert log.with_name(found.torn["file"]).read_bytes() == b'{"seq":7,"v'
    assert verify(log.parent).ok


def test_a_damaged_last_record_is_not_built_on(log):
    log.write_bytes(log.read_bytes()[:-10] + b'0000000"}\n')
    assert "damaged" in recover(log.parents[1]).broken


@pytest.mark.parametrize(
    ("event", "mode", "before"),
    [
        ("shutdown", "idle", "clean"),
        ("shutdown", "locked", "idle_crash"),
        ("shutdown", "stopped", "stop_or_motion"),
        ("call", "live", "idle_crash"),
        ("intent", "moving", "stop_or_motion"),
    ],
)
def test_the_last_record_tells_how_the_run_ended(tmp_path, event, mode, before):
    assert recover(tmp_path).before == "first_use"
    mark_used(tmp_path, 1)
    assert recover(tmp_path).before == "unknown"
    write(tmp_path, 1, event, mode)
    assert recover(tmp_path).before == before
    mark_used(tmp_path, None)
    assert recover(tmp_path).before == "unknown"


def test_a_disk_that_hangs_holds_up_no_record_and_is_a_fault(tmp_path, monkeypatch):
    answer = threading.Event()
    monkeypatch.setattr(os, "fdatasync", lambda _: answer.wait())
    monkeypatch.setattr(writer, "SLOW_S", 0.05)

    async def run():
        log = AuditLog(tmp_path, recover(tmp_path).head, None, lambda: "idle")
        assert log.append("intent", {}) == 1
        assert not await log.synced()
        assert (log.fault, log.append("stop", {})) == ("the disk does not answer", None)
        answer.set()
        log.close()

    asyncio.run(run())
    assert verify(tmp_path).records == 2


def test_arguments_lose_their_secrets_and_their_bulk():
    token = "hga_" + "x" * 43
    given = {
        "Api-Key": "k",
        "reason": f"use {token}",
        "n": [math.nan, 10**400],
        "deep": [[[[[[[[[[1]]]]]]]]]],
    }
    kept = redact(given)
    assert (kept["Api-Key"], kept["reason"], kept["n"][0]) == (
        "[redacted]",
        "use [redacted]",
        "nan",
    )
    bulky = {f"{i}" * 900: ["y" * 9000] * 500 for i in range(300)}
    assert len(json.dumps(redact(bulky))) < 16_000


def test_any_record_is_found_by_its_number(tmp_path):
    head, folder = Head(), tmp_path
    for first in (1, 401):
        with (folder / segment_name(first)).open("wb") as file:
            for i in range(400):
                head, line = seal(head, {"text": "x" * (i * 7919 % 400 if i % 50 else 40_000)})
                file.write(line)
    assert [record_at(folder, seq)["seq"] for seq in range(1, 801)] == list(range(1, 801))
    assert (record_at(folder, 0), record_at(folder, 801)) == (None, None)
    assert [record["seq"] for record in backwards(folder, 650)] == list(range(650, 0, -1))


def test_redacting_leaves_no_garbage_for_a_collector_that_seldom_runs():
    script = (
        "import gc; from hardware_guard_ros.audit.redact import redact; gc.collect(); "
        "redact({'targets': {'left': [0.1, 'home']}}); print(gc.collect())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0\n"
