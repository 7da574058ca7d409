"""The user's own motion tools: devices that the guard cannot see, and paths it does not know."""

import pytest

from hardware_guard_ros.rules import events, permits
from hardware_guard_ros.rules.facts import Step, Use
from support.synthetic import AGENT, ARMS, INSTANT, THERE, Guard, move, refused

PUMP, HOME = Step(8.0, use=Use("pump", "lab")), Step(8.0, use=Use("home", "driver", ARMS))


@pytest.fixture
def guard():
    guard = Guard(devices=frozenset(["lab", "driver"]))
    guard.ready_tools = frozenset(["pump", "home"])
    return guard.open()


def answer(guard, device, how="succeeded"):
    guard.send(events.GoalEnded(guard.goal(device), how))
    guard.tick(0)


def test_a_use_takes_its_device_and_only_the_arms_that_it_moves(guard):
    pump = guard.run(PUMP)
    with refused("arm_busy", "The lab", pump):
        guard.ask(PUMP)
    home = guard.run(HOME)
    with refused("arm_busy", "Arm left", home):
        guard.ask(move("left"))
    assert [goal.arm for goal in guard.sent] == ["lab", "driver"]


@pytest.mark.parametrize("steps", [(PUMP, move()), (move(), PUMP)])
def test_a_use_that_moves_no_arm_needs_no_check_against_a_plan(guard, steps):
    asks = [events.AskMotion(AGENT, True, guard.plan(step)) for step in steps]
    assert [guard.outcome(guard.send(ask)) for ask in asks] == ["waiting"] * 2


def test_a_tool_must_be_there_when_it_is_asked_for_and_when_it_is_sent(guard):
    request = guard.ask(PUMP)
    guard.ready_tools = frozenset(["home"])
    guard.tick()
    guard.assert_ended(guard.approve(request), "failed", "controller_unavailable", "pump")
    with refused("controller_unavailable", "pump"):
        permits.motion(guard.state, guard.now, AGENT, True, (), PUMP.use)


def test_a_tool_that_moves_no_arm_succeeds_on_its_own_word(guard):
    request, _ = guard.run(PUMP), guard.run(move("left"))
    guard.unhalted = frozenset(["lab"])
    guard.tick(1)
    assert guard.outcome(request) == "moving"
    answer(guard, "lab")
    guard.assert_ended(request, "succeeded")


def test_a_tool_that_moves_arms_succeeds_half_a_second_after_its_answer(guard):
    request = guard.run(HOME)
    guard.tick(1)
    answer(guard, "driver")
    guard.tick(0.5)
    assert guard.outcome(request) == "moving"
    guard.tick(INSTANT)
    guard.assert_ended(request, "succeeded")


def test_a_tool_that_moves_arms_has_not_succeeded_until_all_of_them_stand(guard):
    request = guard.run(HOME)
    answer(guard, "driver")
    guard.arm("right", 1, moving=True)
    assert guard.outcome(request) == "moving"


def test_a_tool_that_fails_is_halted_and_keeps_its_device_until_then(guard):
    request = guard.run(PUMP)
    guard.unhalted = frozenset(["lab"])
    answer(guard, "lab", "aborted")
    guard.tick(0.25)
    assert (guard.outcome(request), guard.state.braked) == ("halting", {"lab"})
    guard.unhalted = frozenset()
    guard.tick()
    guard.assert_ended(request, "failed", "conflict", "The lab aborted")


def test_a_tool_that_is_lost_stops(guard):
    guard.run(PUMP)
    answer(guard, "lab", "lost")
    guard.assert_stopped("watchdog", "the lab died")


def test_a_tool_may_take_its_time_limit_once_it_is_sent(guard):
    request = guard.ask(PUMP)
    guard.tick(9)
    guard.approve(request)
    guard.tick(8)
    assert guard.state.stop is None
    guard.tick(INSTANT)
    guard.assert_stopped("watchdog", "pump did not finish")


@pytest.mark.parametrize(("answered", "halted"), [(True, False), (False, True)])
def test_a_stop_is_not_confirmed_or_reset_until_the_device_has_answered_and_halted(
    guard, answered, halted
):
    guard.run(PUMP)
    guard.stop()
    guard.unhalted = frozenset([] if halted else ["lab"])
    answer(guard, "lab", "cancelled") if answered else guard.tick()
    assert (guard.state.braked, guard.state.stop.confirmed) == ({*ARMS, "lab", "driver"}, False)
    with refused("conflict", "the lab has not said"):
        guard.reset()
    guard.unhalted = frozenset()
    answer(guard, "lab", "cancelled")
    assert guard.state.stop.confirmed
    guard.reset()


@pytest.mark.parametrize("halting", [False, True])
def test_a_tool_that_moves_arms_may_send_goals_and_move_them_but_not_too_fast(guard, halting):
    request = guard.run(HOME)
    guard.run(PUMP)
    if halting:
        guard.send(events.Cancel(AGENT, request))
    guard.send(events.ForeignGoal("left"))
    for at in (0.02, 0.0):
        guard.arm("left", positions=(1 + at * 10, 0.0), finger=at, finger_moving=True)
    assert guard.state.stop is None
    guard.arm("left", too_fast="elbow")
    guard.assert_stopped("watchdog", "elbow moves faster")


def test_afterwards_the_arms_are_watched_from_where_the_tool_left_them(guard):
    request = guard.run(HOME)
    guard.arm("left", positions=THERE, finger=0.0)
    answer(guard, "driver")
    guard.tick(1)
    guard.arm("left", finger=0.001, finger_moving=True)
    assert (guard.outcome(request), guard.state.stop) == ("succeeded", None)


@pytest.mark.parametrize("begin", [lambda g: g.run(PUMP), lambda g: g.ask(HOME)])
def test_no_other_use_suspends_a_watchdog(guard, begin):
    begin(guard)
    guard.arm("left", too_fast="elbow")
    assert guard.state.stop is None, "this limit is for paths that are not known"
    guard.send(events.ForeignGoal("left"))
    guard.assert_stopped("watchdog", "did not command")
