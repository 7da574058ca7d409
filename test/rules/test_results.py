"""Rule 10: how a motion ends, at the exact limits."""

import pytest

from hardware_guard_ros.rules import events
from support.synthetic import AGENT, INSTANT, THERE, Guard, above, grip, move


@pytest.fixture
def guard():
    return Guard().open()


def settle(guard, how="succeeded", **facts):
    guard.end_goal("left", how, **facts)
    guard.tick(1)
    guard.tick(0.25)


@pytest.mark.parametrize(
    ("length", "tolerance"), [(1.0, 0.02), (0.01, 0.005), (0.003, 0.002)], ids=str
)
def test_an_arm_must_end_within_still_rad_and_half_of_a_slight_move(length, tolerance):
    for off, outcome in ((tolerance, "succeeded"), (above(tolerance), "failed")):
        guard = Guard()
        guard.arm("left", positions=(length, 0.0))
        request = guard.open().run(move("left", to=0.0))
        settle(guard, positions=(off, 0.0))
        guard.assert_ended(request, outcome)


def test_joint_states_have_half_a_second_to_show_the_target(guard):
    request = guard.run(move("left"))
    guard.send(events.GoalEnded(guard.goal("left"), "succeeded"))
    guard.tick(0.5)
    assert guard.outcome(request) == "moving"
    guard.tick(INSTANT)
    guard.tick(0.25)
    guard.assert_ended(request, "failed", None, "arm left is 1.000 rad")


def test_a_miss_of_the_second_arm_halts_the_first_on_its_way(guard):
    request = guard.run()
    guard.end_goal("right")
    guard.tick(1)
    assert (guard.outcome(request), guard.state.braked) == ("halting", {"left", "right"})


def test_if_both_arms_miss_the_first_is_named(guard):
    request = guard.run()
    guard.end_goal("right")
    settle(guard)
    guard.assert_ended(request, "failed", None, "arm left")


def test_two_arms_succeed_only_together(guard):
    request = guard.run()
    settle(guard, positions=THERE)
    assert guard.outcome(request) == "moving"
    guard.end_goal("right", positions=THERE)
    guard.assert_ended(request, "succeeded", None, "joint states")


def test_two_motions_side_by_side_are_judged_and_halted_apart(guard):
    left, right = guard.run(move("left")), guard.run(move("right"))
    guard.track("left", 1.5)
    guard.track("right", 0.5)
    guard.end_goal("right", positions=THERE)
    assert (guard.outcome(left), guard.outcome(right)) == ("moving", "succeeded")
    guard.send(events.Cancel(AGENT, guard.run(move("right", to=0.0))))
    assert guard.state.braked == {"right"}


@pytest.mark.parametrize(
    ("step", "how", "finger", "outcome", "words"),
    [
        (grip(), "succeeded", 0.05 * 0.04, "succeeded", ["joint states"]),
        (grip(), "succeeded", above(0.05 * 0.04), "failed", ["left's", "0.0020", "not 0.0000"]),
        (grip(0.01), "succeeded", 0.01, "succeeded", []),
        (grip(0.01), "succeeded", 0.0, "failed", []),
        (grip(0.01), "succeeded", None, "failed", []),
        (grip(expect=(0.01, 0.02)), "stalled", 0.01, "succeeded", ["stalled"]),
        (grip(expect=(0.01, 0.02)), "stalled", 0.02, "succeeded", ["stalled"]),
        (grip(expect=(above(0.01), 0.02)), "stalled", 0.01, "failed", ["left's", "at 0.0100,"]),
        (grip(expect=(0.01, 0.02)), "stalled", above(0.02), "failed", ["[0.01, 0.02]"]),
    ],
)
def test_a_finger_must_end_within_expect_and_near_its_target_unless_it_stalls(
    guard, step, how, finger, outcome, words
):
    request = guard.run(step)
    settle(guard, how, finger=finger)
    guard.assert_ended(request, outcome, None, *words)


def test_a_sequence_that_ends_in_a_stall_reports_as_a_whole(guard):
    request = guard.run(move("left"), grip())
    guard.end_goal("left", positions=THERE)
    guard.send(events.IntentSynced(request, 1))
    settle(guard, "stalled", finger=0.01)
    guard.assert_ended(request, "succeeded", None, "joint states")


@pytest.mark.parametrize(
    ("steps", "said", "detail"),
    [
        (1, [], "The controller of arm left aborted the goal"),
        (1, ["too hot"], "The controller of arm left aborted the goal: too hot"),
        (2, [], "Step 1: The controller of arm left aborted the goal"),
    ],
)
def test_a_failure_names_the_controller_its_words_and_the_step(guard, steps, said, detail):
    request = guard.run(*[move("left")] * steps)
    guard.send(events.GoalEnded(guard.goal("left"), "aborted", *said))
    guard.tick(0.25)
    guard.assert_ended(request, "failed", "controller_unavailable")
    assert guard.requests[request].ending.detail == detail


def test_only_a_goals_first_result_counts(guard):
    request = guard.run()
    guard.end_goal("left", positions=THERE)
    assert guard.step(events.GoalEnded(guard.goal("left"), "lost")) == []
    assert guard.outcome(request) == "moving"


def test_a_goal_is_forgotten_once_it_can_move_nothing(guard):
    guard.send(events.Cancel(AGENT, guard.run()))
    guard.end_goal("left", "cancelled")
    assert [*guard.state.goals] == [guard.goal("right")]
    late = guard.goal("left")
    assert guard.step(events.GoalAccepted(late)) + guard.step(events.GoalEnded(late, "lost")) == []


def test_halts_have_two_seconds_to_bring_standstill_and_then_fail_in_one_stop(guard):
    requests = guard.run(move("left")), guard.run(move("right"))
    guard.send(events.Close(AGENT))
    guard.tick(2)
    assert guard.state.stop is None
    guard.tick(INSTANT)
    guard.assert_stopped("watchdog", "no standstill")
    assert len(guard.records("stop")) == 1
    for request in requests:
        guard.assert_ended(request, "failed", "stopped")


def test_a_halt_is_watched_for_a_fifth_of_a_second_before_it_counts_as_standstill():
    guard = Guard()
    guard.now = -0.01  # so that the halt begins at zero, from where a fifth is exact
    request = guard.open().run(move("left"))
    guard.send(events.GoalEnded(guard.goal("left"), "aborted"))
    guard.tick(0.2 - INSTANT)
    assert guard.outcome(request) == "halting"
    guard.now = 0.2
    guard.tick(0)
    assert guard.outcome(request) == "failed"


def test_a_halt_keeps_both_arms_until_both_stand(guard):
    request = guard.run()
    guard.end_goal("left", "aborted")
    guard.tick(1)
    assert guard.outcome(request) == "halting"
