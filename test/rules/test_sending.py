"""Rules 1 and 4: the checks before planning, and those before a goal is sent."""

import pytest

from hardware_guard_ros.rules import events, permits
from hardware_guard_ros.rules.effects import Send
from support.synthetic import AGENT, ARMS, INSTANT, THERE, Guard, above, grip, move, refused


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda g: g.stop(), "stopped"),
        (lambda g: g.send(events.Close(AGENT)), "no_session"),
        (lambda g: setattr(g, "audit_fault", "gone") or g.tick(), "audit_unavailable"),
        (lambda g: g.hear(ours=False), "controller_unavailable"),
    ],
)
def test_the_checks_before_planning_and_before_sending_each_refuse_alone(spoil, code):
    guard = Guard().open()
    request = guard.requests[guard.ask(move("left"))]
    spoil(guard)
    with refused(code):
        permits.motion(guard.state, guard.now, AGENT, True, ("right",))
    with refused(code):
        permits.sending(guard.state, guard.now, request)


def test_an_arm_may_be_a_hundredth_of_a_radian_from_where_the_plan_assumed():
    guard = Guard().open()
    ask = events.AskMotion(AGENT, True, guard.plan(move("left")))
    guard.arm("right", positions=(0.0, -above(0.01)))
    with refused("conflict", "Arm right"):
        guard.send(ask)
    guard.arm("right", positions=(0.0, -0.01))
    assert guard.outcome(guard.approve(guard.send(ask))) == "moving"


def test_all_steps_must_end_before_the_session_does():
    guard = Guard().open(duration_s=8)
    with refused("no_session", "takes 9.0 s", "ends in 8.0 s"):
        guard.ask(move(duration_s=9))
    with refused("no_session"):
        guard.ask(move(duration_s=4), move(duration_s=4))
    request = guard.ask(move(duration_s=4), move(duration_s=4 - INSTANT))
    assert guard.outcome(guard.approve(request)) == "moving"


def test_each_step_sends_its_own_goals_with_its_index():
    guard = Guard().open()
    request = guard.run(move(), grip(arm="right"))
    for arm in ARMS:
        guard.end_goal(arm, positions=THERE)
    guard.send(events.IntentSynced(request, 1))
    sends = [effect for effect in guard.effects if isinstance(effect, Send)]
    assert [(s.step_index, s.goal.id, s.goal.arm, s.goal.gripper) for s in sends] == [
        (0, "goal-boot-3", "left", False),
        (0, "goal-boot-4", "right", False),
        (1, "goal-boot-5", "right", True),
    ]
    guard.end_goal("right", finger=0.0)
    guard.assert_ended(request, "succeeded")


def test_no_later_step_starts_without_an_audit():
    guard = Guard().open()
    request = guard.run(move("left"), grip())
    guard.audit_fault = "disk full"
    guard.end_goal("left", positions=THERE)
    guard.assert_ended(request, "failed", "audit_unavailable", "disk full")


def test_a_plan_for_one_arm_still_needs_the_others_that_it_did_not_clear():
    guard = Guard().open()
    left = guard.ask(move("left"))
    guard.ask(move("right"))
    guard.arm("left", positions=(0.015, 0.0))
    guard.assert_ended(guard.approve(left), "failed", "conflict", "Arm left")


def test_a_dry_run_needs_fresh_state_of_the_arms_that_it_names():
    guard = Guard()
    guard.silent.add("right")
    guard.tick(0.25)
    permits.fresh(guard.state, guard.now, ARMS)
    guard.tick(INSTANT)
    permits.fresh(guard.state, guard.now, ["left"])
    with refused("state_stale", "right"):
        permits.fresh(guard.state, guard.now, ARMS)
