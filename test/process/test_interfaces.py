"""The command line, the monitoring routes and the ROS topics."""

import json
import os
import pty
import signal
import subprocess

import httpx
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from openapi_spec_validator import validate
from std_msgs.msg import Bool, String

from hardware_guard_ros.tools.table import TOOLS
from support import files
from support.cell import COMMAND, LIVE, OUT, PASSWORD
from support.probe import QOS, Probe, until

AS_OLGA = ("--name", "olga", "--password-stdin")


def test_a_motion_and_a_stop_from_the_command_line(cell):
    reason = "tidy \x1b[2J[bold red]up\u202e\nApprove?"
    asked = json.loads(
        cell.cli("call", "hardware_guard_open", json.dumps({"reason": reason})).stdout
    )
    approval = cell.cli("approve", asked["request_id"], *AS_OLGA, stdin=f"{PASSWORD}\ny\n")
    assert "hardwired" in approval.stdout
    assert "[bold" in approval.stdout
    assert not {"\x1b", "\u202e"} & set(approval.stdout)
    assert cell.cli("status").stdout.startswith("LIVE: agent")

    body = '{"targets": {"left": {"left_joint1": 0.2}}, "apply": true, "confirmed": true}'
    asked = json.loads(cell.cli("call", "move_joints", "-", stdin=body).stdout)
    assert cell.cli("approve", asked["request_id"], *AS_OLGA, stdin=f"{PASSWORD}\n").returncode != 0
    cell.cli("approve", asked["request_id"], *AS_OLGA, stdin=f"{PASSWORD}\nn\n")
    assert cell.wait(asked)["state"] == "denied"

    cell.path.write_text(cell.path.read_text().replace("allow_live", "alow_live"))
    assert cell.cli("stop", "because", "it", "--smokes").stdout.startswith("Stopped")
    assert cell.stop(confirmed=True)["reasons"] == {
        "someone on this machine": "because it --smokes"
    }
    cell.configure()
    assert cell.cli("status", *AS_OLGA, stdin=PASSWORD, token="").stdout.startswith("STOPPED")
    refusal = cell.cli("call", "move_joints", body)
    assert (refusal.returncode, "stopped:" in refusal.stderr) == (1, True)
    assert "because" in cell.cli("reset", *AS_OLGA, stdin=f"{PASSWORD}\ny\n").stdout
    assert not json.loads(cell.cli("status", "--json").stdout)["stopped"]

    token = cell.cli("agent", "add", "new", "--access", "read").stdout
    assert cell.cli("call", "read_state", token=token).returncode == 0
    assert cell.cli("agent", "list").stdout == "agent live\nnew read\n"
    assert cell.cli("audit", "verify", cell.audit).stdout.startswith("OK")
    cell.end(cell.gateway)
    unheard = cell.cli("stop")
    assert (unheard.returncode, "NOT STOPPED" in unheard.stderr) == (1, True)


@pytest.mark.parametrize(
    ("changes", "word"),
    [
        ({"allow_life": True}, "did you mean 'allow_live'"),
        ({"limits": {"speed_scale": 25}}, "limits.speed_scale"),
        ({"robot": {"urdf": "nowhere.urdf"}}, "nowhere.urdf"),
        ({"arms": {"left": {"tool_frame": "left_tol"}}}, "left_tool"),
        ({"stop_inputs": [{"topic": "/a", "type": "no_msgs/Such"}]}, "no_msgs/msg/Such"),
        ({"stop_inputs": [{"topic": "/a", "type": "std_msgs/UInt8"}]}, "ok_values"),
    ],
)
def test_a_bad_config_is_named_and_nothing_starts(make_cell, changes, word):
    cell = make_cell()
    result = cell.cli("run", files.write(cell.folder, files.merged(cell.raw, changes)))
    assert (result.returncode, word in result.stderr, "Traceback" in result.stderr) == (
        1,
        True,
        False,
    )
    assert not cell.audit.exists()


def test_ctrl_c_cancels_the_motion_that_a_call_waits_for(live):
    live.env["HARDWARE_GUARD_TOKEN"] = live.agent.token
    body = json.dumps({"targets": OUT, "speed": 0.2, **LIVE})
    call = live.spawn(*COMMAND, "call", "move_joints", body, "--wait", "--url", live.agent.url)
    request = live.approve(until(live.operator.waiting)[0])
    until(lambda: "awaiting_approval" in call.log.read_text())
    call.send_signal(signal.SIGINT)
    call.expected = call.wait(10)
    assert (call.returncode, live.wait(request, 0)["state"]) == (1, "cancelled")


def test_the_monitoring_routes(live):
    with httpx.Client(base_url=live.agent.url, trust_env=False) as http:
        document = http.get("/openapi.json").json()
        validate(document)
        assert {f"/v1/tools/{name}" for name in TOOLS} <= document["paths"].keys()
        assert http.get("/healthz").json()["ok"]
        assert "hardware_guard_live 1.0" in http.get("/metrics").text
        headers = {"Authorization": f"Bearer {live.operator.token}"}
        with http.stream("GET", "/v1/operator/events", headers=headers) as stream:
            live.agent.tool("trigger_emergency_stop")
            assert any('"stopped":true' in line for line in stream.iter_lines())
        assert "hardware_guard_stops_total 1.0" in http.get("/metrics").text
        assert http.get("/v1/stop").json()["status"] == 405


def test_the_ros_topics_show_the_state(live):
    stopped, is_live = (
        live.probe.listen(Bool, f"/hardware_guard/{name}", QOS["latched"])
        for name in ("stopped", "live")
    )
    diagnostics = live.probe.listen(DiagnosticArray, "/diagnostics")
    until(lambda: stopped and is_live and diagnostics)
    assert (stopped[-1].data, is_live[-1].data) == (False, True)
    assert {status.level for status in diagnostics[-1].status} == {DiagnosticStatus.OK}
    live.agent.tool("trigger_emergency_stop")
    until(lambda: stopped[-1].data and not is_live[-1].data)
    until(lambda: diagnostics[-1].status[0].level == DiagnosticStatus.ERROR)


def test_the_urdf_can_come_from_its_topic_and_states_from_a_topic_per_arm(make_cell):
    joints = {f"arm/j{i}": f"left_joint{i}" for i in range(1, 7)}
    cell = make_cell(
        robot={"urdf": None}, joint_states=["/a", "/b"], arms={"left": {"joints": joints}}
    )
    text = (files.ROOT / "config" / "two_arms.urdf").read_text()
    cell.probe.node.create_publisher(String, "/robot_description", QOS["latched"]).publish(
        String(data=text)
    )
    cell.start_sim().start_gateway().open()
    assert cell.do("move_joints", targets={"left": {"arm/j1": 0.2}})["state"] == "succeeded"
    assert cell.probe.joints["arm/j1"] == pytest.approx(0.2, abs=1e-3)
    state = cell.agent.tool("read_state", frames=["right_base"])
    assert state["frames"]["right_base"] == {"position": [0, -0.35, 0], "orientation": [0, 0, 0, 1]}
    assert state["arms"]["right"]["tool_pose"]["position"] == pytest.approx(
        [0.3, -0.35, 0.32], abs=1e-4
    )


def test_the_demo_runs_unattended(make_cell):
    result = make_cell().cli("demo")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "hash chain" in result.stdout


def test_at_a_terminal_the_person_approves(make_cell):
    terminal, other_end = pty.openpty()
    demo = subprocess.Popen(
        [*COMMAND, "demo"], stdin=other_end, stdout=subprocess.PIPE, env=make_cell().env
    )
    seen = b""
    for count, answer in enumerate((b"y\n", b"n\n"), 1):
        while seen.count(b"[y/n]") < count:
            seen += (chunk := demo.stdout.read1())
            assert chunk, seen.decode()
        os.write(terminal, answer)
    assert b"You denied it" in demo.communicate(timeout=30)[0]
    assert demo.returncode == 0
    os.close(terminal)
    os.close(other_end)


def test_with_the_range_set_to_localhost_every_socket_is_on_loopback(cell):
    if os.environ.get("ROS_DISTRO", "jazzy") != "jazzy":
        pytest.skip("the loopback profile is used on Jazzy alone")
    processes = cell.running()
    assert len(processes) == 3
    assert {each.laddr.ip for p in processes for each in p.net_connections("inet")} == {"127.0.0.1"}


def test_nodes_that_join_cause_no_stop(live):
    for _ in range(6):
        probe = Probe(live.domain, live.config)
        probe.still(0.1)
        probe.close()
    assert not live.status()["stopped"]
