"""Processes that die, hang and come back."""

import resource
import shutil
import signal
import time

import psutil
import pytest
from std_msgs.msg import Bool

from hardware_guard_ros import audit, credentials
from hardware_guard_ros.connection import Connection
from support import files
from support.cell import COMMAND, LIVE, OUT, free_port, refused
from support.probe import until


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM], ids=str)
def test_the_gateways_end_halts_the_arms_and_it_comes_back_stopped(live, number):
    request = live.in_mid_motion()
    if number == signal.SIGSTOP:
        live.gateway.send_signal(number)
        at = live.halted()
        live.gateway.send_signal(signal.SIGCONT)
    else:
        live.end(live.gateway, number)
        at = live.halted()
        live.start_gateway()
    live.stop(confirmed=True)
    assert live.status()["session"] is None
    assert len(live.sentinels()) == 1
    assert request["request_id"] in [record["request_id"] for record in live.records("intent")]
    live.reset()
    assert live.probe.still() == at
    assert live.open().do("move_joints", targets={"left": "home"})["state"] == "succeeded"
    assert audit.verify(live.audit).ok


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM], ids=str)
def test_the_sentinels_end_halts_the_arms_and_it_is_replaced(live, number):
    request = live.in_mid_motion()
    (sentinel,) = live.sentinels()
    sentinel.send_signal(number)
    live.halted()
    assert "sentinel" in " ".join(live.stop()["causes"])
    assert live.wait(request)["state"] in ("failed", "cancelled")
    until(lambda: live.status()["sentinel_pids"] not in ([], [sentinel.pid]))
    until(lambda: all(arm["ready"] for arm in live.status()["arms"].values()))
    assert len(live.sentinels()) == 1
    live.reset()
    live.open()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM], ids=str)
@pytest.mark.parametrize("deleted", [False, True], ids=["audit kept", "audit deleted"])
def test_a_stop_survives_a_restart(cell, number, deleted):
    cell.agent.tool("trigger_emergency_stop")
    cell.end(cell.gateway, number)
    for sentinel in cell.sentinels():
        sentinel.kill()
    if deleted:
        shutil.rmtree(cell.audit)
    assert cell.start_gateway().status()["stopped"]
    cell.end(cell.gateway)
    assert cell.start_gateway().status()["stopped"]
    cell.reset()
    cell.end(cell.gateway)
    assert not cell.start_gateway().status()["stopped"]


def test_a_restart_shows_the_last_stop_and_a_log_cut_back_hides_none(cell):
    cell.end(cell.gateway)
    (segment,) = cell.audit.glob("*.jsonl")
    clean = segment.read_bytes()
    (cell.audit.parent / "used").write_text("used\n")  # as the first release wrote it
    assert not cell.start_gateway().status()["stopped"]
    cell.agent.tool("trigger_emergency_stop", reason="cable snagged")
    cell.end(cell.gateway)
    assert "cable snagged" in cell.start_gateway().stop()["reasons"]["the last run"]
    cell.end(cell.gateway)
    until(lambda: not cell.sentinels())
    segment.write_bytes(clean)
    assert "does not show" in cell.start_gateway().stop()["cause"]


def test_with_the_gateway_dead_a_stop_from_the_shell_reaches_the_sentinel(make_cell):
    cell = make_cell().start_sim()
    cell.spawn(*COMMAND, "sentinel", cell.path)
    cell.probe.button()
    done = cell.cli("stop")
    assert (done.returncode, "/hardware_guard_sentinel is braking" in done.stderr) == (1, True)
    assert "hardware_guard_sentinel/stop" in cell.start_gateway().stop()["cause"]


def test_an_idle_kill_locks_agents_out_and_leaves_no_sentinel_behind(cell):
    cell.end(cell.gateway, signal.SIGKILL)
    until(lambda: not cell.sentinels())
    assert "clean" in cell.start_gateway().stop()["cause"]
    assert cell.records()[-1]["mode"] == "locked"


@pytest.mark.parametrize("fault", ["full", "deleted"])
def test_an_unwritable_audit_refuses_motion_and_delays_no_stop(live, fault):
    button, gateway = live.probe.button(), psutil.Process(live.gateway.pid)
    live.in_mid_motion({"left": OUT["left"]}, speed=0.3)
    if fault == "full":
        (segment,) = live.audit.glob("*.jsonl")
        gateway.rlimit(resource.RLIMIT_FSIZE, (segment.stat().st_size + 40, resource.RLIM_INFINITY))
    else:
        shutil.rmtree(live.audit)
    with refused("audit_unavailable"):
        live.agent.tool("move_joints", targets={"right": OUT["right"]}, **LIVE)
    assert live.agent.tool("read_state")["audit_seq"] is None
    assert live.agent.tool("trigger_emergency_stop")["audit_seq"] is None
    assert live.halted()["right_joint1"] == 0
    button.publish(Bool(data=False))
    live.reset()
    with refused("audit_unavailable"):
        live.open()
    if fault == "full":
        gateway.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        until(lambda: live.status()["audit"]["problem"] is None)
        live.open()
        assert audit.verify(live.audit).ok
        assert len(live.records("stop")) == len(live.records("reset")) == 1


def test_a_gateway_that_cannot_record_its_start_is_stopped_until_reset(make_cell):
    cell = make_cell().start_sim()
    cell.audit.write_text("not a folder")
    assert cell.start_gateway().status()["stopped"]
    cell.reset()
    with refused("audit_unavailable"):
        cell.open()


def test_a_second_gateway_cannot_go_live(live):
    same = live.cli("run", live.path)
    assert (same.returncode, "another gateway" in same.stderr) == (1, True)
    config = {**live.raw, "state_dir": "second", "http": {"port": free_port()}}
    token = credentials.add_agent(live.folder / "second", "other", "live")
    second = live.spawn(*COMMAND, "run", files.write(live.folder, config, "second.yaml"))
    until(lambda: "serving" in second.log.read_text())
    time.sleep(0.2)
    other = Connection(f"http://127.0.0.1:{config['http']['port']}", token)
    until(lambda: all(arm["ready"] for arm in other.tool("hardware_guard_status")["arms"].values()))
    with refused("conflict", "Another gateway"):
        other.tool("hardware_guard_open", reason="me too")
    live.end(second)
    assert len(live.sentinels()) == 1
    assert live.do("move_joints", targets={"left": {"left_joint1": 0.1}})["state"] == "succeeded"


def test_a_sentinel_run_by_itself_is_adopted_and_keeps_its_stop(make_cell):
    cell = make_cell().start_sim()
    sentinel = cell.spawn(*COMMAND, "sentinel", cell.path)
    button = cell.probe.button()
    assert cell.start_gateway().status()["sentinel_pids"] == [sentinel.pid]
    assert "already running" in cell.cli("sentinel", cell.path).stderr
    cell.end(cell.gateway)
    button.publish(Bool(data=True))
    button.publish(Bool(data=False))
    assert "/estop" in cell.start_gateway("--no-sentinel").stop()["cause"]
    cell.reset()
    cell.open()
