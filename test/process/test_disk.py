"""A real gateway on a disk that fails, and the way back."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from hardware_guard_ros import audit
from hardware_guard_ros.audit.chain import Head, seal, segment_name
from hardware_guard_ros.audit.recovery import recover
from hardware_guard_ros.storage import replace_file
from support.cell import LIVE, OUT, refused
from support.probe import until


@pytest.fixture
def tmpfs(tmp_path):
    """Name it before `make_cell`, so that it is unmounted after the processes have ended."""
    (folder := tmp_path / "disk").mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield folder
    subprocess.run(["umount", folder], check=True)


def fill(disk):
    with contextlib.suppress(OSError):
        (disk / "ballast").write_bytes(bytes(2 << 20))


def problem(cell):
    return cell.status()["audit"]["problem"]


def moving(cell):
    cell.open().in_mid_motion({"left": OUT["left"]}, speed=0.1)
    return cell


def no_motion_starts_and_a_stop_lands(cell):
    with refused("audit_unavailable"):
        cell.agent.tool("move_joints", targets={"right": OUT["right"]}, **LIVE)
    assert cell.agent.tool("read_state")["arms"]["left"]["moving"]
    assert cell.agent.tool("trigger_emergency_stop", reason="the disk")["audit_seq"] is None
    assert cell.halted()["right_joint1"] == 0
    cell.stop(confirmed=True)


def nothing_is_lost(cell, faults=1):
    cell.reset()
    cell.open()
    cell.end(cell.gateway)
    assert audit.verify(cell.audit).ok
    records = cell.records()
    assert [stop["who"] for stop in cell.records("stop")].count("agent:agent") == faults
    assert [record.get("arguments") for record in records].count({"reason": "the disk"}) == faults
    assert [outcome["code"] for outcome in cell.records("outcome")].count("stopped") == faults
    # A request that is itself the first to meet the fault has the refusal as its outcome.
    assert [record.get("code") for record in records].count("audit_unavailable") >= faults


def test_a_disk_read_only_at_the_start_and_full_in_mid_motion_loses_no_record(tmpfs, make_cell):
    cell = make_cell(state_dir=str(tmpfs)).start_sim()
    subprocess.run(["mount", "-o", "remount,ro", tmpfs], check=True)
    assert cell.start_gateway().status()["stopped"]
    cell.reset()
    assert "Read-only" in problem(cell)
    subprocess.run(["mount", "-o", "remount,rw", tmpfs], check=True)
    until(lambda: not problem(cell))
    moving(cell)
    assert [record["event"] for record in cell.records()[:2]] == ["start", "stop"]

    fill(tmpfs)
    assert "No space" in until(lambda: problem(cell))  # each status fills more of the last page
    no_motion_starts_and_a_stop_lands(cell)
    (tmpfs / "ballast").unlink()
    until(lambda: not problem(cell))
    nothing_is_lost(cell)


def test_a_read_only_or_slow_disk_starts_no_motion_and_loses_no_record(make_cell):
    cell = make_cell().start_sim()
    command = [sys.executable, "-m", "support.bad_disk", cell.folder, "run", cell.path]
    cell.gateway = cell.spawn(*command)
    cell.await_gateway()
    for fault in ("read-only", "slow"):
        if cell.status()["stopped"]:
            cell.reset()
        moving(cell)
        (cell.folder / fault).touch()
        no_motion_starts_and_a_stop_lands(cell)
        (cell.folder / fault).unlink()
        until(lambda: not problem(cell))
    nothing_is_lost(cell, faults=2)


def test_a_log_replaced_by_an_older_copy_hides_no_stop_and_loses_no_record(make_cell):
    cell = make_cell().start_sim()
    segment = cell.audit / segment_name(1)
    replace_file(segment, seal(Head(), {"event": "shutdown", "mode": "idle"})[1])
    older = shutil.copy(segment, cell.folder)
    moving(cell.start_gateway())
    shutil.move(older, segment)
    no_motion_starts_and_a_stop_lands(cell)
    cell.end(cell.gateway)
    found = recover(cell.config.state_dir)
    assert (found.before, "audit-rescued" in found.broken) == ("unknown", True)
    shutil.copy(cell.audit.with_name("audit-rescued") / segment.name, segment)
    nothing_is_lost(cell.start_gateway())


def test_a_deleted_log_is_rescued_and_carrying_on_starts_stopped(cell):
    carry_on = ["audit", "carry-on", "--reason", "a cleaning job took it"]
    assert "gateway is running" in cell.cli(*carry_on).stderr
    moving(cell)
    shutil.rmtree(cell.audit)
    no_motion_starts_and_a_stop_lands(cell)
    cell.end(cell.gateway)
    assert cell.cli(*carry_on).returncode == 0
    (first,) = cell.records()
    (evidence,) = (cell.audit.with_name(name) for name in first["evidence"])
    assert audit.verify(evidence).ok
    events = [json.loads(line)["event"] for line in next(evidence.iterdir()).open()]
    assert {"start", "intent", "stop", "shutdown"} <= set(events)
    assert "audit does not show" in cell.start_gateway().stop()["cause"]
    cell.reset()
    cell.open()


def test_a_line_torn_in_mid_motion_is_recorded_and_no_older_segment_is_read(cell):
    moving(cell).end(cell.gateway, signal.SIGKILL)
    cell.halted()
    (segment,) = cell.audit.iterdir()
    with segment.open("ab") as file:
        file.write(b'{"seq":9')
    os.mkfifo(trap := cell.audit / "000000000000.jsonl")  # whoever opens it waits for ever
    cell.env["PYTHONPROFILEIMPORTTIME"] = "1"
    cell.start_gateway().stop(confirmed=True)
    trap.unlink()
    cell.end(cell.gateway)
    (torn,) = cell.records("torn_line")
    assert (cell.audit / torn["file"]).read_bytes().endswith(b'{"seq":9')
    assert audit.verify(cell.audit).ok
    imported = {line.split("|")[-1].strip() for line in cell.gateway.log.open()}
    assert ("uvicorn" in imported, "httpx" in imported) == (True, False)
