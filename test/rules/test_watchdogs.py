"""Rule 7: each watchdog at its exact limit, and what is no fault."""

from dataclasses import replace

import pytest

from hardware_guard_ros.rules import events
from support.synthetic import AGENT, INSTANT, THERE, Guard, above, grip, move


@pytest.fixture
def guard():
    guard = Guard()
    guard.arm("left", finger=0.0)
    return guard.open()


def trips_after(guard, seconds, *words):
    guard.tick(seconds)
    assert guard.state.stop is None, guard.cause
    guard.tick(INSTANT)
    guard.assert_stopped("watchdog", *words)


@pytest.mark.parametrize("silent", ["sentinel", "right"])
def test_a_silence_may_last_its_limit_even_in_an_idle_session(guard, silent):
    guard.silent.add(silent)
    trips_after(guard, 0.25, silent)


def test_a_force_over_its_limit_stops(guard):
    guard.arm("right", wrench_fault="force is 9 N")
    guard.assert_stopped("watchdog", "right's force is 9 N")


def test_the_watchdogs_outlast_the_session_until_its_last_halt(guard):
    guard.run()
    guard.send(events.Close(AGENT))
    guard.silent.add("right")
    trips_after(guard, 0.25, "stale")


def test_between_sessions_a_lost_arm_is_no_fault():
    guard = Guard(share_arms=False)
    guard.silent.add("left")
    guard.arm("left", 1, controller=False, positions=())
    assert guard.state.stop is None


def test_a_stopped_guard_raises_no_more_faults():
    guard = Guard(share_arms=False)
    stop_id = guard.stop()
    guard.send(events.ForeignGoal("left"))
    assert guard.state.stop.id == stop_id


def test_an_idle_arm_may_stray_by_still_rad_in_all(guard):
    guard.tick()
    for position in (0.01, 0.02):
        guard.arm("right", positions=(position, 0.0))
    assert guard.state.stop is None
    guard.arm("right", positions=(above(0.02), 0.0))
    guard.assert_stopped("watchdog", "right moved")


def test_an_idle_finger_may_run_a_tenth_of_its_range(guard):
    guard.arm("left", finger=0.1 * 0.04, finger_moving=True)
    assert guard.state.stop is None
    guard.arm("left", finger=above(0.1 * 0.04))
    guard.assert_stopped("watchdog", "left's gripper")


def test_arms_and_fingers_moved_between_sessions_are_watched_from_where_they_are(guard):
    guard.send(events.Close(AGENT))
    guard.arm("left", positions=THERE, finger=0.04)
    guard.approve(guard.ask_open())
    guard.arm("left", finger=0.04, finger_moving=False)
    assert guard.state.mode == "live"


def test_a_finger_that_runs_as_the_watch_begins_is_measured_from_there():
    guard = Guard(share_arms=False)
    guard.stop()
    guard.arm("left", finger=0.0)
    guard.reset()
    guard.arm("left", finger=0.01, finger_moving=True)
    assert guard.state.stop is None
    guard.arm("left", finger=0.02)
    guard.assert_stopped("watchdog", "left's gripper")


def test_an_arm_needs_no_gripper(guard):
    guard.arm("left", finger=None, positions=(0.01, 0.0))
    assert guard.state.stop is None


def test_a_grip_commands_its_own_finger_and_no_other(guard):
    guard.run(grip(0.04), grip(arm="right"))
    guard.arm("left", finger=0.02, finger_moving=True)
    assert guard.state.stop is None
    guard.arm("right", finger=0.02, finger_moving=True)
    guard.assert_stopped("watchdog", "right's gripper")


def test_an_arm_may_move_while_it_halts_but_not_while_it_waits(guard):
    guard.send(events.Cancel(AGENT, guard.run(move("left"))))
    guard.ask(move("right"))
    guard.arm("left", positions=(0.5, 0.0), moving=True)
    guard.arm("left", positions=(0.6, 0.0))
    assert guard.state.stop is None
    guard.arm("right", positions=THERE)
    guard.assert_stopped("watchdog", "right moved")


def test_a_goal_must_be_answered_in_two_seconds(guard):
    guard.approve(guard.ask(move("left")))
    trips_after(guard, 2, "left's controller did not answer")


def test_a_result_is_an_answer_and_an_arm_that_has_arrived_waits_for_the_other(guard):
    request = guard.approve(guard.ask())
    guard.send(events.GoalAccepted(guard.goal("right")))
    guard.end_goal("left", positions=THERE)
    for at_s in (0.5, 1.0, 1.5):
        guard.track("right", at_s)
        guard.tick(4)
    assert guard.outcome(request) == "moving"


def test_an_arm_that_never_stands_after_its_result_makes_no_progress(guard):
    guard.run(move("left"))
    guard.arm("left", 0, moving=True)
    guard.send(events.GoalEnded(guard.goal("left"), "succeeded"))
    trips_after(guard, 5, "left makes no progress")


def test_a_link_may_be_path_m_off_its_path(guard):
    guard.run(move("left"))
    guard.track("left", 1, off_path_m=0.02)
    guard.tick()
    assert guard.state.stop is None
    guard.track("left", 1, off_path_m=above(0.02))
    guard.tick()
    guard.assert_stopped("watchdog", "off its approved path")


def test_the_track_of_another_goal_is_not_held_against_this_one(guard):
    guard.run(move("left"))
    guard.track("left", 1, off_path_m=1.0)
    guard.arm("left", track=replace(guard.arms["left"].track, goal_id="earlier"))
    assert guard.state.stop is None


@pytest.mark.parametrize(("at_s", "left_s"), [(0.02, 4), (above(0.02), 5)])
def test_progress_is_more_than_a_fiftieth_of_a_second_of_the_path(guard, at_s, left_s):
    guard.run(move("left"))
    guard.track("left", at_s)
    guard.tick(1)
    trips_after(guard, left_s, "no progress")


def test_the_time_that_the_plan_dwells_is_added_to_the_wait_for_progress(guard):
    guard.run(move("left", duration_s=8))
    guard.track("left", 1, latest_s=4)
    guard.tick(1)
    trips_after(guard, 5 + 3, "no progress")


@pytest.mark.parametrize(("finger", "left_s"), [(0, 4), (0.01 * 0.04, 4), (above(0.01 * 0.04), 5)])
def test_a_fingers_progress_is_more_than_a_hundredth_of_its_range(guard, finger, left_s):
    guard.run(grip(0.04))
    guard.arm("left", 1, finger=finger)
    trips_after(guard, left_s, "no progress")


def test_a_creeping_finger_is_not_its_arms_progress(guard):
    guard.run(move("left"))
    guard.arm("left", 1, finger=0.01)
    trips_after(guard, 4, "no progress")


@pytest.mark.parametrize(
    ("sampled_later_s", "lead_s"),
    [(0, 0.05), (-1, 0.05), (0.03125, 0.05 + 0.03125), (1, 0.3)],
)
def test_an_arm_may_lead_by_skew_s_and_by_its_later_sample_up_to_stale_s(
    guard, sampled_later_s, lead_s
):
    guard.run()
    guard.track("right", 0.0, stamp_s=8.0)
    guard.track("left", lead_s - INSTANT * bool(sampled_later_s), stamp_s=8 + sampled_later_s)
    guard.tick()
    assert guard.state.stop is None
    guard.track("left", lead_s + INSTANT, stamp_s=8 + sampled_later_s)
    guard.tick()
    guard.assert_stopped("watchdog", "right is out of step, 0.05 s behind arm left")


def test_a_sentinel_that_no_longer_hears_the_gateway_stops(guard):
    guard.hear(hears_us=False)
    guard.assert_stopped("watchdog", "link to the sentinel")


def test_a_request_for_a_session_does_not_take_shared_arms_from_others():
    guard = Guard()
    guard.ask_open()
    guard.send(events.ForeignGoal("left"))
    assert (guard.state.watched_id, guard.state.stop) == (None, None)
