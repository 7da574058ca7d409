"""Rules 5, 7 and 10: a motion under way."""

import pytest

from hardware_guard_ros.rules import events
from support.synthetic import AGENT, THERE, Guard, grip, move, refused


@pytest.fixture
def guard():
    return Guard().open()


def test_an_arm_is_taken_from_request_until_standstill_gripper_included(guard):
    request = guard.run(move("left"))
    guard.end_goal("left", positions=THERE, moving=True)
    for step in (grip(), move()):
        with refused("arm_busy"):
            guard.ask(step)
    assert guard.ask(move("right"))
    guard.arm("left", moving=False)
    assert guard.outcome(request) == "succeeded"


def test_success_is_what_joint_states_show(guard):
    late = guard.run(move("left"))
    guard.end_goal("left")
    guard.arm("left", 0.4, positions=THERE)
    assert guard.outcome(late) == "succeeded"
    lie = guard.run(move("left", to=1.01))
    guard.end_goal("left")
    guard.tick(0.6)
    guard.tick(0.25)
    assert (guard.outcome(lie), guard.state.stop) == ("failed", None)


@pytest.mark.parametrize("how", ["rejected", "aborted", "cancelled"])
def test_if_either_arm_fails_both_halt(guard, how):
    request = guard.run()
    guard.end_goal("left", how)
    assert (guard.state.braked, guard.outcome(request)) == ({"left", "right"}, "halting")
    guard.end_goal("right", "cancelled")
    guard.tick(0.2)
    assert (guard.outcome(request), guard.state.stop) == ("failed", None)


@pytest.mark.parametrize(
    ("step", "how", "finger", "outcome"),
    [
        (grip(), "succeeded", 0.0, "succeeded"),
        (grip(), "stalled", 0.015, "succeeded"),
        (grip(), "succeeded", 0.04, "failed"),
        (grip(), "aborted", 0.0, "failed"),
        (grip(expect=(0.01, 0.02)), "stalled", 0.015, "succeeded"),
        (grip(expect=(0.01, 0.02)), "succeeded", 0.0, "failed"),
        (grip(expect=(0.01, 0.02)), "stalled", 0.03, "failed"),
    ],
)
def test_a_grip_is_judged_by_the_finger(guard, step, how, finger, outcome):
    request = guard.run(step)
    guard.end_goal("left", how, finger=finger)
    guard.tick(0.6)
    guard.tick(0.25)
    assert guard.outcome(request) == outcome


def test_each_step_has_its_own_intent_and_a_failed_one_is_the_last(guard):
    request = guard.run(move("left"), grip(expect=(0.01, 0.02)), move("right"))
    guard.end_goal("left", positions=THERE)
    guard.send(events.IntentSynced(request, 0))
    assert len(guard.sent) == 1
    guard.send(events.IntentSynced(request, 1))
    guard.end_goal("left", finger=0.0)
    guard.tick(0.6)
    guard.tick(0.25)
    guard.send(events.IntentSynced(request, 2))
    assert (guard.outcome(request), len(guard.sent)) == ("failed", 2)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda g: g.silent.add("sentinel") or g.tick(0.26), "heartbeat was lost"),
        (lambda g: g.hear(boot_id="restarted"), "heartbeat was lost"),
        (lambda g: setattr(g, "acknowledges", False) or g.tick(), "no longer watches"),
        (lambda g: g.hear(reaches=frozenset(["left"])), "lost a controller"),
        (lambda g: g.hear(inputs={"/e": "absent"}), "/e was lost"),
        (lambda g: g.silent.add("right") or g.tick(0.26), "right's joint state is stale"),
        (lambda g: g.arm("right", controller=False), "right's controller was lost"),
        (lambda g: g.arm("right", positions=(0.021, 0.0)), "right moved without a command"),
        (lambda g: g.arm("left", finger=0.03, finger_moving=True), "left's gripper moved"),
        (lambda g: g.send(events.ForeignGoal("right")), "arm right was sent a goal"),
        (lambda g: g.send(events.GoalEnded(g.goal("left"), "lost")), "arm left lost a goal"),
        (lambda g: g.track("left", 1, off_path_m=0.021) or g.tick(), "left is 0.021 m off"),
        (lambda g: g.track("left", 1, too_fast="j") or g.tick(), "j moves faster"),
        (lambda g: g.tick(5.1), "left makes no progress"),
    ],
)
def test_each_watchdog_stops_and_covers_arms_outside_the_session(fault, cause):
    guard = Guard().open(arms=("left",))
    request = guard.run(move("left"))
    fault(guard)
    guard.assert_stopped("watchdog", cause)
    assert (guard.outcome(request), guard.state.braked) == ("failed", {"left", "right"})


def test_a_goal_of_unknown_fate_is_never_sent_again(guard):
    guard.approve(guard.ask(move("left")))
    guard.tick(2.1)
    assert ("did not answer" in guard.cause, len(guard.sent)) == (True, 1)


def test_a_halt_that_brings_no_standstill_latches(guard):
    guard.send(events.Cancel(AGENT, guard.run()))
    guard.arm("left", 1.9, moving=True)
    assert guard.state.stop is None
    guard.tick(0.2)
    assert "no standstill" in guard.cause


def test_arms_must_stay_in_step_allowing_for_when_each_was_sampled(guard):
    guard.run()
    guard.track("left", 1.1, stamp_s=7.06)
    guard.track("right", 1.0, stamp_s=7.0)
    guard.tick()
    assert guard.state.stop is None
    guard.track("left", 1.1, stamp_s=7.04)
    guard.tick()
    assert "right is out of step" in guard.cause


def test_being_slow_is_no_fault_nor_is_a_finger_that_creeps(guard):
    guard.run(move("left"))
    for i in range(1, 60):
        guard.track("left", 0.01 * i)
        guard.arm("left", 1.0, finger=0.04 - 0.0005 * i)
    assert guard.state.stop is None


@pytest.mark.parametrize("shared", [True, False])
def test_between_sessions_only_arms_that_are_not_shared_are_watched(shared):
    for intrude in (
        lambda g: g.arm("left", positions=THERE),
        lambda g: g.send(events.ForeignGoal("left")),
    ):
        intrude(guard := Guard(share_arms=shared))
        assert (guard.state.stop is None) == shared
