"""What real controllers and drivers do. The judge sees that they get no harmful goal."""

import time

import pytest

from support.judge import journal
from support.probe import answered, trajectory_goal, until

BOTH = {"left": 1, "right": 1}


def carries_on(stage, **healed):
    """The way back works once the fault is gone."""
    stage.misbehave(**healed)
    assert stage.wait(stage.recover().approve(stage.ask(0.1)))["state"] == "succeeded"


# The fault, how a motion under it ends, and a word of the reason.
AT_THE_GOAL = [
    ({"short_rad": 0.05}, "failed", "reported success"),
    ({"lie": True}, "failed", "reported success"),
    ({"reject": ["left"]}, "failed", "rejected"),
    ({"deactivate": "abort"}, "failed", "is it active"),
    ({"accept_after_s": 0.5}, "succeeded", ""),
    ({"accept_after_s": 2.5}, "failed", "did not answer"),
    ({"lose_reply": True}, "succeeded", ""),
    ({"no_result": True}, "succeeded", ""),
    ({"state_lag_s": 0.1}, "succeeded", ""),
    ({"frozen": True}, "failed", "reported success"),
]


def test_faults_that_meet_a_new_goal(stage):
    for fault, state, word in AT_THE_GOAL:
        stage.recover().misbehave(**fault)
        at = stage.agent.tool("read_state")["arms"]["left"]["positions"]["left_joint1"]
        targets = {arm: {f"{arm}_joint1": at + stage.random.uniform(0.1, 0.12)} for arm in BOTH}
        ended = stage.do("move_joints", targets=targets)
        assert (ended["state"], word in ended["detail"]) == (state, True), (fault, ended)
        stage.misbehave(**{key: type(value)() for key, value in fault.items()})
        time.sleep(0.7 if "accept_after_s" in fault else 0.2)
    carries_on(stage)
    stage.judged()


# The fault, its end, and a word of the stop's cause.
IN_MID_MOTION = [
    ({"omit": "right_joint5"}, {"omit": None}, "right's joint state is stale"),
    ({"nan": True}, {"nan": False}, "stale"),
    ({"old_stamp": True}, {"old_stamp": False}, "stale"),
    ({"replay": True}, {"replay": False}, "stale"),
    ({"silent": True}, {"silent": False}, "stale"),
    ({"frozen": True}, {"frozen": False}, "no progress"),
    ({"rate": {"left": 4, "right": 4}}, {"rate": BOTH}, "faster than approved"),
    ({"rate": {"left": 0, "right": 1}}, {"rate": BOTH}, "out of step"),
    ({"vanish": True}, {"vanish": False}, "lost"),
]


def test_faults_in_mid_motion_are_stops_and_nothing_resumes(make_stage):
    stage = make_stage(watch={"no_progress_s": 1}).start_faulty().start_gateway()
    for fault, healed, word in IN_MID_MOTION:
        request = stage.recover().moving(speed=0.5)
        stage.misbehave(**fault)
        cause = stage.stop()["cause"]
        assert word in cause, (fault, cause)
        assert stage.wait(request)["state"] in ("failed", "cancelled")
        stage.misbehave(**healed)
        stage.stop(confirmed=True)
    carries_on(stage)
    stage.judged()


@pytest.mark.parametrize("how", ["abort", "mute"])
def test_a_controller_that_is_deactivated_fails_the_motion(make_stage, how):
    stage = make_stage(watch={"no_progress_s": 0.5}).start_faulty().start_gateway()
    request = stage.recover().moving()
    stage.misbehave(deactivate=how)
    assert stage.wait(request)["state"] == "failed"
    carries_on(stage, deactivate=None)
    stage.judged()


def test_a_cancel_ends_at_standstill_whatever_its_result_says(stage):
    for fault in ({"coast_s": 0.5}, {"coast_s": 0, "stuck": True}):
        request = stage.moving()
        stage.misbehave(**fault)
        assert stage.agent.tool("cancel", request_id=request["request_id"])["state"] == "cancelled"
        assert not stage.status()["stopped"]
    carries_on(stage, stuck=False)
    stage.judged()


def test_a_refused_cancel_is_an_alarm_until_the_arm_stands(stage):
    stage.moving()
    stage.misbehave(ignore_cancel=True)
    stage.agent.tool("trigger_emergency_stop")
    began = time.time()
    until(lambda: len(stage.since(began, "cancel")) > 20)
    assert not stage.stop()["confirmed"]
    assert "arm left is moving" in stage.stop()["reset_blockers"]
    stage.misbehave(ignore_cancel=False)
    stage.stop(confirmed=True)
    refused_s = time.time() - began
    carries_on(stage)
    stage.judged(grace_s=refused_s)


def test_a_goal_that_is_never_seen_is_never_sent_again(stage):
    stage.misbehave(drop=True)
    assert "did not answer" in stage.wait(stage.approve(stage.ask()))["detail"]
    assert "has not answered" in stage.stop()["reset_blockers"][0]
    stage.misbehave(drop=False, vanish=True)  # the documented way back: restart the controller
    until(lambda: not any(stage.status()["controllers"].values()))
    carries_on(stage, vanish=False)
    assert len(stage.judged().goals) == 4


def test_someone_elses_goal_preempts_ours_and_is_halted_too(stage):
    arm = stage.config.arms["left"]
    other = stage.probe.action(arm.action)
    request = stage.moving()
    goal = answered(
        other.send_goal_async(trajectory_goal(arm.joints, (9, [1, *arm.poses["home"][1:]])))
    )
    assert "did not command" in stage.stop(confirmed=True)["cause"]
    assert stage.wait(request)["state"] == "failed"
    key = bytes(goal.goal_id.uuid).hex()
    assert (
        sum(
            each["dt"] for each in journal(stage) if each["what"] == "moved" and each["goal"] == key
        )
        < 0.3
    )
    carries_on(stage)
    stage.judged(foreign=[key])


@pytest.mark.parametrize("when", ["at rest", "in mid-motion"])
def test_a_trajectory_on_its_topic_is_a_stop_and_never_a_success(stage, when):
    request = stage.moving() if when == "in mid-motion" else None
    stage.misbehave(hijack=[0.5, 0, 0, 0, 0, 0])
    assert stage.stop()["confirmed"] is False
    assert not request or stage.wait(request)["state"] == "failed"
    stage.stop(confirmed=True)
    carries_on(stage)
    stage.judged()
