"""Controllers that misbehave."""

import time

import pytest

from support.cell import LIVE, OUT, refused
from support.probe import until


@pytest.mark.parametrize("targets", [OUT, {"left": {"left_joint6": 0.01}}], ids=["far", "slight"])
def test_success_without_moving_is_a_failure(faulty, targets):
    faulty.misbehave(lie=True)
    ended = faulty.do("move_joints", targets=targets)
    assert ended["state"] == "failed"
    assert "reported success" in ended["detail"]


@pytest.mark.parametrize("fault", ["silent", "old_stamp", "nan"])
def test_stale_joint_states_stop_the_motion(faulty, fault):
    request = faulty.in_mid_motion()
    faulty.misbehave(**{fault: True})
    stop = faulty.stop()
    assert ("stale" in stop["cause"], stop["confirmed"]) == (True, False)
    assert faulty.wait(request)["state"] == "failed"
    with refused("state_stale"):
        faulty.agent.tool("move_joints", targets=OUT)
    faulty.misbehave(**{fault: False})
    faulty.halted()
    faulty.stop(confirmed=True)


@pytest.mark.parametrize(
    ("faults", "cause"),
    [
        ({"rate": {"left": 3, "right": 3}}, "faster than approved"),
        ({"rate": {"left": 0.3}}, "arm left is out of step"),
        ({"push": {"right_joint2": 0.2}}, "right"),
    ],
)
def test_an_arm_that_leaves_its_plan_stops_both(faulty, faults, cause):
    faulty.in_mid_motion()
    faulty.misbehave(**faults)
    assert cause in faulty.stop()["cause"]
    faulty.halted()


def test_a_frozen_motion_is_a_stop(make_cell):
    bare = {"gripper": None}
    cell = make_cell(arms={"left": bare, "right": bare}, watch={"no_progress_s": 0.6})
    cell.start_faulty().start_gateway().open().in_mid_motion()
    cell.misbehave(rate={"left": 0, "right": 0})
    assert "no progress" in cell.stop()["cause"]


@pytest.mark.parametrize(
    "slow", [{"rate": {"left": 0.3, "right": 0.3}}, {"clock_rate": 0.3}], ids=["slider", "sim time"]
)
def test_being_slow_or_noisy_is_no_fault(faulty, slow):
    faulty.misbehave(**slow, noise_rad=0.001)
    targets = {"left": {"left_joint1": 0.4}, "right": {"right_joint1": -0.4}}
    assert faulty.do("move_joints", targets=targets)["state"] == "succeeded"
    assert not faulty.status()["stopped"]


def test_uncommanded_movement_is_a_stop(faulty):
    faulty.misbehave(push={"left_joint3": 0.05})
    assert faulty.stop()["cause"] == "arm left moved without a command"


def test_an_arm_that_drifts_before_the_approval_gets_no_goal(faulty):
    request = faulty.agent.tool("move_joints", targets={"left": OUT["left"]}, **LIVE)
    faulty.misbehave(push={"right_joint3": 0.015})
    until(
        lambda: faulty.agent.tool("read_state")["arms"]["right"]["positions"]["right_joint3"] > 1.58
    )
    with refused("conflict", "Arm right"):
        faulty.approve(request)
    assert faulty.wait(request)["state"] == "failed"
    assert not faulty.probe.goals


def test_one_arms_rejection_halts_the_other(faulty):
    faulty.misbehave(reject=["right"])
    ended = faulty.do("move_joints", targets=OUT)
    assert (ended["state"], "rejected" in ended["detail"]) == ("failed", True)
    assert abs(faulty.halted()["left_joint1"]) < 0.05


def test_a_halt_that_brings_no_standstill_latches(faulty):
    request = faulty.in_mid_motion(speed=0.4)
    faulty.misbehave(ignore_cancel=True)
    assert faulty.agent.tool("cancel", request_id=request["request_id"])["state"] == "failed"
    stop = faulty.stop()
    assert ("no standstill" in stop["cause"], stop["confirmed"]) == (True, False)
    with refused("conflict", "is moving"):
        faulty.reset()
    faulty.misbehave(ignore_cancel=False)
    faulty.stop(confirmed=True)


def test_a_lost_controller_is_a_stop_that_can_be_reset(live):
    request = live.in_mid_motion()
    live.end(live.controller)
    live.stop()
    assert live.wait(request)["state"] == "failed"
    until(lambda: not live.stop()["reset_blockers"])
    time.sleep(0.3)
    live.reset()
    with refused("controller_unavailable"):
        live.open()
    live.start_sim()
    until(lambda: all(arm["ready"] for arm in live.status()["arms"].values()))
    until(lambda: not live.agent.tool("read_state")["arms"]["left"]["moving"])
    assert live.open().do("move_joints", targets={"left": "home"})["state"] == "succeeded"
