"""Close work, sequences and the watchdogs that go with them, against real processes."""

import json
import threading
from contextlib import suppress

import numpy as np
import pytest
from geometry_msgs.msg import WrenchStamped

from hardware_guard_ros.connection import Connection
from hardware_guard_ros.demo import handover
from hardware_guard_ros.errors import Refusal
from support import files, robots
from support.cell import LIVE, OUT, refused
from support.probe import until

AT_REST = {"start": {"left": "rest", "right": "rest"}}
INWARD = {"left": [-1.5708, 0.3, 1.3, 0, 1.5, 0], "right": [1.5708, 0.3, 1.3, 0, 1.5, 0]}


@pytest.mark.parametrize(
    ("make", "steps", "block"),
    [
        (robots.shipped, handover.STEPS, [0.3, 0.2, 0.015]),
        (robots.trossen, robots.TROSSEN_HANDOVER, robots.TROSSEN_BLOCK),
    ],
    ids=["shipped", "trossen"],
)
def test_unfold_pick_hand_over_put_down_and_park_under_one_approval(make_cell, make, steps, block):
    cell = make_cell(make(), sim={**AT_REST, "objects": [{"center": block, "stall_at": 0.015}]})
    cell.start_sim().start_gateway().open()
    ended = cell.do("run_sequence", steps=steps)
    assert ended["state"] == "succeeded", ended["detail"]
    for name, arm in cell.agent.tool("read_state")["arms"].items():
        assert list(arm["positions"].values()) == pytest.approx(
            cell.config.arms[name].poses["rest"], abs=1e-3
        )
        assert arm["holding"] is None
    assert len(cell.records("approval")) == 2
    assert len(cell.records("intent")) == 1 + len(steps)


def test_a_grasp_that_closes_on_air_fails_and_the_other_hand_never_lets_go(make_cell):
    cell = make_cell(sim={"objects": [{"center": [0.3, 0.35, 0.32], "stall_at": 0.015}]})
    grasp = {"position": 0.0, "expect": [0.014, 0.016], "holding": 0.03}
    steps = [
        {"tool": "set_gripper", "arguments": {"arm": "left", **grasp}},
        {"tool": "set_gripper", "arguments": {"arm": "right", **grasp}},
        {"tool": "set_gripper", "arguments": {"arm": "left", "position": 0.04}},
    ]
    probe = cell.start_sim().start_gateway().probe
    ended = cell.open().do("run_sequence", steps=steps)
    assert (ended["state"], ended["detail"][:7]) == ("failed", "Step 2:")
    assert (probe.still()["left_finger"], len(probe.goals)) == (pytest.approx(0.015), 2)

    cell.end(cell.gateway)
    assert cell.start_gateway().agent.tool("read_state")["arms"]["left"]["holding"] == [0.03] * 3
    with refused("collision", "what arm left holds"):
        cell.agent.tool("move_to_pose", targets={"left": {"position": [0.3, 0.35, 0.012]}})
    assert cell.open().do("set_gripper", arm="left", position=0.04)["state"] == "succeeded"
    assert cell.agent.tool("read_state")["arms"]["left"]["holding"] is None


def test_a_waiting_or_moving_request_keeps_its_space(live):
    first = live.agent.tool("move_joints", targets={"left": INWARD["left"]}, speed=0.5, **LIVE)
    for _ in ("waiting", "moving"):
        for mode in ({}, LIVE):
            with refused("collision", first["request_id"]):
                live.agent.tool("move_joints", targets={"right": INWARD["right"]}, **mode)
        first = live.approve(first) if first["state"] == "awaiting_approval" else first
    live.agent.tool("cancel", request_id=first["request_id"])
    assert live.agent.tool("move_joints", targets={"right": INWARD["right"]})["plan"]


def test_an_arm_that_leaves_its_path_is_a_stop(faulty):
    request = faulty.in_mid_motion({"left": OUT["left"]}, speed=0.3)
    for step in range(1, 20):  # slowly, so that it is the distance that counts and not the speed
        faulty.misbehave(push={"left_joint3": 0.005 * step})
        if faulty.wait(request, 0.15)["state"] != "running":
            break
    assert 0.04 < 0.005 * step < 0.07, "2 cm at the fingers, which are 35 cm from that joint"
    assert "off its approved path" in faulty.stop()["cause"]


def test_a_force_over_its_limit_or_a_silent_sensor_is_a_stop(make_cell):
    cell = make_cell(arms={"left": {"wrench": {"topic": "/wrench", "max_force_n": 20}}})
    with refused("state_stale", "/wrench"):
        cell.start_sim().start_gateway().open()
    publisher, knock = (
        cell.probe.node.create_publisher(WrenchStamped, "/wrench", 10),
        WrenchStamped(),
    )
    knock.wrench.force.z = -25.0
    timer = cell.probe.node.create_timer(0.02, lambda: publisher.publish(WrenchStamped()))
    until(publisher.get_subscription_count)
    cell.probe.still()
    cell.open().in_mid_motion()
    publisher.publish(knock)
    assert "force of 25.0 N" in cell.stop(confirmed=True)["cause"]
    cell.halted()
    cell.reset()
    cell.open()
    timer.cancel()
    assert "silent" in cell.stop()["cause"]


def swaying(count, seconds):
    times = np.linspace(0, seconds, count)
    points = [
        {
            "time_from_start": t,
            "positions": [0.1 * (1 - np.cos(2 * np.pi * t / seconds)), *files.HOME[1:]],
        }
        for t in times.tolist()
    ]
    return {
        arm: {"joint_names": [f"{arm}_joint{i}" for i in range(1, 7)], "points": points}
        for arm in ("left", "right")
    }


def test_a_long_trajectory_is_followed_there_and_back(live):
    assert live.probe.still()
    ended = live.do("follow_trajectory", trajectories=swaying(10_000, 3))
    assert ended["state"] == "succeeded", ended["detail"]
    assert max(state.position[0] for state in live.probe.states) == pytest.approx(0.2, abs=0.002)


@pytest.mark.alone
def test_heavy_planning_fails_no_heartbeat_and_holds_up_no_stop(live):
    body, answers, ending = (
        json.dumps({"trajectories": {"right": swaying(20_000, 20)["right"]}}),
        [],
        threading.Event(),
    )

    def flood():
        client = Connection(live.agent.url, live.agent.token)
        while not ending.is_set():
            with suppress(Refusal):  # the planner may be too busy
                answers.append(client.request("POST", "/v1/tools/follow_trajectory", content=body))

    live.in_mid_motion({"left": OUT["left"]}, speed=0.1)
    threads = [threading.Thread(target=flood) for _ in range(4)]
    for thread in threads:
        thread.start()
    try:
        until(lambda: len(answers) >= 20 or live.status()["stopped"], 60)
        assert not live.status()["stopped"]
        live.agent.tool("trigger_emergency_stop")
        live.halted()
    finally:
        ending.set()
        for thread in threads:
            thread.join()
