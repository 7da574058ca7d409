"""An agent's whole way to a motion, against the sim."""

import httpx
import numpy as np
import pytest

from hardware_guard_ros import audit
from support import scenarios
from support.cell import LIVE, OUT, refused
from support.probe import until

LEFT, RIGHT = {"left": OUT["left"]}, {"right": OUT["right"]}


def test_the_whole_flow(make_cell):
    cell = make_cell(allow_live=False).start_sim().start_gateway()
    agent, probe = cell.agent, cell.probe
    with refused("live_disabled"):
        agent.tool("move_joints", targets=OUT, **LIVE)
    with refused("live_disabled"):
        agent.tool("hardware_guard_open", reason="please")
    plan = agent.tool("move_joints", targets=OUT)["plan"]
    assert plan["arms"]["left"]["positions"]["left_joint1"] == pytest.approx(1.5)

    cell.end(cell.gateway)
    cell.configure(allow_live=True)
    assert not cell.start_gateway().status()["stopped"]
    request = scenarios.main_flow(cell)
    assert np.abs([state.velocity for state in probe.states]).max() <= 2.5 * 0.25 + 1e-3

    seq = agent.tool("hardware_guard_close")["audit_seq"]
    with refused("no_session"):
        agent.tool("move_joints", targets=OUT, **LIVE)
    cell.end(cell.gateway)
    assert audit.verify(cell.audit).ok
    records = cell.records()
    assert records[seq - 1]["tool"] == "hardware_guard_close"
    story = [r["event"] for r in records if r.get("request_id") == request["request_id"]]
    assert [event for event in story if event != "call"] == ["approval", "intent", "outcome"]
    assert agent.token not in "".join(p.read_text() for p in cell.folder.rglob("*") if p.is_file())


def test_a_denied_or_lapsed_request_moves_nothing(make_cell):
    cell = make_cell(limits={"approval_s": 1}).start_sim().start_gateway().open()
    request = cell.agent.tool("move_joints", targets=OUT, **LIVE)
    (shown,) = cell.operator.waiting()
    with refused("conflict", "digest"):
        cell.operator.answer({**shown, "digest": "0" * 64}, True)
    assert cell.operator.answer(shown, False)["state"] == "denied"
    with refused("conflict"):
        cell.operator.answer(shown, True)
    assert cell.wait(request)["state"] == "denied"
    assert cell.wait(cell.agent.tool("move_joints", targets=OUT, **LIVE))["state"] == "expired"
    assert cell.probe.still()
    assert not cell.probe.goals


def test_a_retry_with_the_same_key_is_the_same_request(live):
    def ask(targets):
        return live.agent.tool("move_joints", targets=targets, idempotency_key="k", **LIVE)

    targets = {"left": {"left_joint1": 0.2}}
    assert live.probe.still()
    request = ask(targets)
    assert ask(targets)["request_id"] == request["request_id"]
    live.wait(live.approve(request))
    live.agent.tool("trigger_emergency_stop")
    assert ask(targets)["state"] == "succeeded"
    with refused("conflict"):
        ask(LEFT)
    assert len(live.probe.goals) == 1


def test_cancel_halts_both_arms_without_latching(live):
    request = live.in_mid_motion()
    assert live.agent.tool("cancel", request_id=request["request_id"])["state"] == "cancelled"
    live.halted()
    assert live.do("move_joints", targets={"left": "home"})["state"] == "succeeded"


@pytest.mark.parametrize("how", ["close", "remove the agent"])
def test_the_end_of_a_session_halts_its_motion(live, how):
    request, reader = live.in_mid_motion(speed=0.2), live.add_agent("reader", "read")
    if how == "close":
        reader.tool("hardware_guard_close")
    else:
        assert live.cli("agent", "remove", "agent").returncode == 0
        with refused("unauthorized"):
            live.status()
    live.halted()
    live.agent = reader
    assert live.wait(request)["state"] == "cancelled"
    assert (live.status()["session"], live.status()["stopped"]) == (None, False)


def test_a_motion_must_end_before_its_session_does(cell):
    cell.open(duration_s=1)
    with refused("no_session", "Renew"):
        cell.agent.tool("move_joints", targets=OUT, **LIVE)
    until(lambda: cell.status()["session"] is None)


@pytest.mark.parametrize("arm", ["left", "right"], ids=["GripperCommand", "ParallelGripperCommand"])
def test_a_gripper_moves_stalls_and_misses(make_cell, arm):
    at_tool = [0.3, 0.35 if arm == "left" else -0.35, 0.32]
    cell = make_cell(sim={"objects": [{"center": at_tool, "stall_at": 0.015}]})
    cell.start_sim().start_gateway().open()
    fast, slow = (
        cell.agent.tool("set_gripper", arm=arm, position=0, speed=speed)["plan"]
        for speed in (1, 0.1)
    )
    if arm == "left":  # GripperCommand has no speed, so no plan may promise one
        assert fast["duration_s"] == slow["duration_s"] == pytest.approx(0.04 / 0.2 + 1)
        assert slow["notes"] == [
            "Arm left's gripper cannot be slowed: it may move at its full 0.2 m/s."
        ]
    else:
        assert (slow["duration_s"], slow["notes"]) == (pytest.approx(0.04 / 0.005 + 1), [])
    assert cell.do("set_gripper", arm=arm, position=0.03)["state"] == "succeeded"
    assert cell.probe.still()[f"{arm}_finger"] == pytest.approx(0.03, abs=1e-3)
    grasp = cell.do("set_gripper", arm=arm, position=0.0, expect=[0.01, 0.02])
    assert (grasp["state"], "stalled" in grasp["detail"]) == ("succeeded", True)
    miss = cell.do("set_gripper", arm=arm, position=0.0, expect=[0.0, 0.005])
    assert (miss["state"], "expect" in miss["detail"]) == ("failed", True)
    assert not cell.status()["stopped"]


def test_requests_answer_202_and_dry_runs_200(live):
    def post(**arguments):
        headers = {"Authorization": f"Bearer {live.agent.token}"}
        url = f"{live.agent.url}/v1/tools/move_joints"
        return httpx.post(
            url, json={"targets": RIGHT, **arguments}, headers=headers, trust_env=False
        )

    assert post().status_code == 200
    assert post(**LIVE).status_code == 202
    busy = post(**LIVE)
    assert busy.headers["content-type"] == "application/problem+json"
    assert busy.json()["status"] == busy.status_code == 409
    assert busy.json()["audit_seq"] > 0
