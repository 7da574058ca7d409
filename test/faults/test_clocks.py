"""The wall clock jumps, and simulated time pauses, crawls and restarts."""

import glob
import time
from datetime import datetime

import pytest
from std_msgs.msg import Bool

from support.probe import until

FAKETIME = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")


@pytest.mark.skipif(not FAKETIME, reason="needs libfaketime")
def test_a_jump_of_the_wall_clock_ends_no_session_and_holds_up_no_stop(make_stage):
    stage = make_stage().start_faulty()
    offset = stage.folder / "offset"

    def jump(to):
        offset.with_suffix(".new").write_text(to)
        offset.with_suffix(".new").replace(offset)

    jump("+0")
    stage.env |= {
        "LD_PRELOAD": FAKETIME[0],
        "FAKETIME_TIMESTAMP_FILE": str(offset),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "FAKETIME_FORCE_MONOTONIC_FIX": "0",
    }
    stage.start_gateway().open(duration_s=600)
    button = stage.probe.deaf().button()
    for to in ("+2d", "-2d"):
        request = stage.ask(0.6, speed=0.5)
        jump("+1h")
        stage.approve(request)
        time.sleep(0.3)
        jump(to)
        assert stage.wait(request)["state"] == "succeeded"
        assert 500 < stage.status()["session"]["remaining_s"] < 600
    stage.moving()
    jump("-5d")
    began = time.time()
    button.publish(Bool(data=True))
    stage.stop(confirmed=True)
    assert sum(each["dt"] for each in stage.since(began, "moved") if each["arm"] == "left") < 0.3
    assert began - datetime.fromisoformat(stage.records("stop")[0]["time"]).timestamp() > 4 * 86400


def test_a_jump_of_the_controllers_stamps_is_no_fault(stage):
    request = stage.moving(speed=0.4)
    for jump_s in (3600, -4000, -0.06):
        stage.misbehave(clock_jump_s=jump_s)
        time.sleep(1.1)
    assert stage.wait(request)["state"] == "succeeded"
    stage.judged()


def test_simulated_time_that_crawls_is_no_fault(stage):
    stage.misbehave(clock_rate=0.05)
    assert stage.wait(stage.approve(stage.ask(0.05)))["state"] == "succeeded"
    stage.judged()


def test_simulated_time_that_pauses_is_a_stop_and_does_not_resume(stage):
    request = stage.moving()
    stage.misbehave(clock_rate=0)
    assert (stage.stop()["confirmed"], stage.wait(request)["state"]) == (False, "failed")
    until(lambda: len(stage.since(time.time() - 0.2, "cancel")) > 1)
    stage.misbehave(clock_rate=1)
    stage.stop(confirmed=True)
    stage.judged()


def test_a_simulation_that_restarts_is_a_stop_and_can_be_used_again(stage):
    request = stage.moving()
    stage.misbehave(clock_jump_s=-999, push={"left_joint2": -0.3, "right_joint2": -0.3})
    assert stage.wait(request)["state"] == "failed"
    stage.stop(confirmed=True)
    stage.misbehave(push={})
    time.sleep(0.1)
    assert stage.wait(stage.recover().approve(stage.ask(0.1)))["state"] == "succeeded"
    stage.judged()
