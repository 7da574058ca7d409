"""Rules 6, 8 and 9: stop, reset and start."""

import pytest

from hardware_guard_ros.rules import events
from hardware_guard_ros.rules.effects import Brake, Record
from hardware_guard_ros.rules.facts import ArmFacts, World
from hardware_guard_ros.rules.state import Stop
from support.synthetic import AGENT, ARMS, OPERATOR, THERE, Guard, grip, move, refused


def test_a_stop_brakes_first_and_ends_the_session_and_every_request():
    guard = Guard().open()
    requests = guard.run(move("left")), guard.ask(move("right")), guard.ask_open()
    assert guard.step(events.StopNow("now", "test"))[0] == Brake(frozenset(ARMS))
    for request in requests:
        guard.assert_ended(request, "cancelled", "stopped", "now")
    guard.assert_stopped("test", "now")
    assert guard.state.session is None


def test_a_stop_is_confirmed_only_while_joint_states_show_standstill():
    guard = Guard().open()
    guard.run(move("left"))
    guard.stop()
    guard.tick()
    seen = [guard.state.stop.confirmed]
    for facts in (
        {"moving": True},
        {"moving": False},
        {"finger_moving": True},
        {"finger_moving": False},
    ):
        guard.end_goal("left", "cancelled", **facts)
        seen.append(guard.state.stop.confirmed)
    guard.silent.add("right")
    guard.tick(0.3)
    assert [*seen, guard.state.stop.confirmed] == [False, False, True, False, True, False]


@pytest.mark.parametrize("allow_live", [True, False])
def test_the_brake_outlasts_standstill_only_in_live_mode(allow_live):
    guard = Guard(allow_live=allow_live)
    guard.arm("left", moving=True)
    guard.stop()
    guard.tick()
    assert guard.state.braked
    guard.arm("left", moving=False)
    assert (bool(guard.state.braked), bool(guard.state.stop)) == (allow_live, True)


def test_a_repeated_stop_is_counted_and_makes_an_earlier_reset_void():
    guard = Guard()
    first = guard.stop()
    asked = guard.send(events.AskReset(AGENT, first, "reset"))
    guard.stop()
    assert [e.repeated for e in guard.effects if isinstance(e, Record) and e.event == "stop"] == [
        False,
        True,
    ]
    assert guard.outcome(asked) == "cancelled"
    with refused("conflict"):
        guard.send(events.Reset(OPERATOR, first))


def test_only_an_operator_resets():
    guard = Guard().open()
    guard.hear(held="a button", stop_count=1, inputs={"/e": "pressed"})
    guard.hear(held=None, inputs={"/e": "clear"})
    guard.send(events.Close(OPERATOR))
    with refused("forbidden"):
        guard.send(events.Reset(AGENT, guard.state.stop.id))
    asked = guard.send(events.AskReset(AGENT, guard.state.stop.id, "reset"))
    guard.tick(30)
    assert guard.cause == "a button"
    guard.approve(asked)
    assert (guard.state.stop, guard.state.session) == (None, None)
    guard.assert_ended(asked, "succeeded", None, "No session")


def test_a_reset_names_the_sentinels_stops_and_no_later_one():
    guard = Guard()
    guard.hear(held="a button", stop_count=3)
    guard.reset()
    guard.tick()
    assert (guard.state.stop, guard.state.released) == (None, {"s1": 3})
    guard.hear(stop_count=4)
    assert (guard.cause, guard.state.released) == ("a button", {"s1": 3})


@pytest.mark.parametrize(
    ("block", "named"),
    [
        (lambda g: g.hear(inputs={"/e": "pressed"}), "/e is pressed"),
        (lambda g: g.hear(inputs={"/e": "listening"}), "/e is pressed"),
        (lambda g: g.arm("right", moving=True), "right is moving"),
        (lambda g: g.arm("right", finger_moving=True), "right is moving"),
        (lambda g: g.approve(g.ask()), "left's controller has not answered"),
        (lambda g: g.run(), "right's controller has not answered"),
        (lambda g: g.approve(g.ask(grip())), "left's controller has not answered"),
    ],
)
def test_what_blocks_a_reset(block, named):
    block(guard := Guard().open())
    asked = guard.send(events.AskReset(AGENT, guard.stop(), "reset"))
    for attempt in (guard.reset, lambda: guard.approve(asked)):
        with refused("conflict", "cannot be reset", named):
            attempt()
    assert guard.outcome(asked) == "waiting"


def test_a_dead_arm_or_audit_blocks_the_next_session_and_not_the_reset():
    guard = Guard().open()
    guard.approve(guard.ask(move("left")))
    guard.silent.add("left")
    guard.audit_fault = "gone"
    guard.arm("left", 0.3, moving=True, controller=False)
    guard.send(events.GoalEnded(guard.goal("left"), "lost"))
    guard.hear(inputs={"/e": "absent"})
    guard.reset()
    with refused("audit_unavailable"):
        guard.ask_open()


@pytest.mark.parametrize(
    ("before", "synced", "mode"),
    [
        ("first_use", True, "idle"),
        ("clean", True, "idle"),
        ("clean", False, "locked"),
        ("first_use", False, "locked"),
        ("idle_crash", True, "locked"),
        ("stop_or_motion", True, "stopped"),
        ("unknown", False, "stopped"),
    ],
)
def test_how_the_gateway_starts(before, synced, mode):
    guard = Guard((before, synced))
    assert (guard.state.mode, bool(guard.state.braked)) == (mode, mode == "stopped")
    if mode != "idle":
        guard.assert_stopped("gateway")


@pytest.mark.parametrize("moving", [True, False])
def test_a_shutdown_stops_only_in_mid_motion_and_takes_no_more_requests(moving):
    guard = Guard().open()
    request = guard.run() if moving else guard.ask()
    guard.send(events.Shutdown())
    assert (guard.state.mode, guard.outcome(request)) == (
        "stopped" if moving else "idle",
        "cancelled",
    )
    with refused("stopped"):
        guard.ask_open()


def test_a_shutdown_stops_if_any_motion_is_halting_or_between_its_steps():
    halting, between = Guard().open(), Guard().open()
    halting.send(events.Cancel(AGENT, halting.run(move("left"))))
    between.run(move("left"), grip())
    between.end_goal("left", positions=THERE)
    for guard in (halting, between):
        guard.ask(move("right"))
        guard.send(events.Shutdown())
        guard.assert_stopped("gateway", "mid-motion")


def test_a_shutdown_cancels_a_request_for_a_session():
    guard = Guard()
    request = guard.ask_open()
    guard.send(events.Shutdown())
    guard.assert_ended(request, "cancelled")


def test_until_it_has_started_the_gateway_is_locked_and_knows_of_no_arm():
    guard = Guard(started=None)
    assert guard.state.stop == Stop("stop-boot-0", (guard.cause,), brakes=False, confirmed=False)
    assert guard.state.world == World(dict.fromkeys(ARMS, ArmFacts()))
    with refused("stopped", "starting", "stop-boot-0"):
        guard.ask_open()


def test_a_stop_that_comes_before_the_start_outlasts_it():
    guard = Guard(started=None)
    guard.stop("early")
    guard.send(events.Started(True, "clean"))
    assert (guard.state.stop.causes, guard.state.mode) == (("early",), "stopped")


def test_a_reset_that_comes_before_the_start_does_not_spare_its_stop():
    guard = Guard(started=None)
    guard.reset()
    guard.send(events.Started(True, "unknown"))
    assert guard.state.mode == "stopped"


def test_a_stop_brakes_if_any_of_its_causes_does():
    guard = Guard(started=None)
    guard.stop()
    guard.send(events.Started(True, "idle_crash"))
    assert guard.state.mode == "stopped"
    guard = Guard(("idle_crash", True))
    guard.send(events.Started(False, "clean"))
    assert guard.state.mode == "locked"
    guard.stop()
    assert guard.state.mode == "stopped"


@pytest.mark.parametrize("allow_live", [True, False])
def test_every_stop_brakes_even_arms_that_stand_or_are_braked_already(allow_live):
    guard = Guard(allow_live=allow_live)
    for _ in range(2):
        assert guard.step(events.StopNow("now", "test"))[0] == Brake(frozenset(ARMS))
        guard.tick()


def test_the_brake_is_told_of_each_change_first_and_of_nothing_else():
    guard = Guard().open()
    assert guard.hear(held="a button", stop_count=1)[0] == Brake(frozenset(ARMS))
    guard.assert_stopped("sentinel", "a button")
    assert guard.tick() == []
    assert guard.step(events.Reset(OPERATOR, guard.state.stop.id))[0] == Brake(frozenset())


def test_a_stop_that_the_sentinel_no_longer_holds_is_not_taken_over():
    guard = Guard()
    guard.hear(held=None, stop_count=3)
    assert (guard.state.stop, guard.state.released) == (None, {})


def test_a_stop_keeps_its_first_eight_distinct_causes_and_counts_the_rest():
    guard = Guard()
    for cause in "abacdefghi":
        guard.stop(cause)
    stops = [e for e in guard.effects if isinstance(e, Record) and e.event == "stop"]
    assert guard.state.stop.causes == tuple("abcdefgh")
    assert [e.fields["detail"] for e in stops if e.repeated] == ["a", "i"]


def test_a_fault_fails_the_motion_under_way_and_only_cancels_one_that_waits():
    guard = Guard().open()
    moving, waiting = guard.run(move("left")), guard.ask(move("right"))
    guard.send(events.ForeignGoal("left"))
    guard.assert_ended(moving, "failed", "stopped", guard.cause)
    guard.assert_ended(waiting, "cancelled", "stopped", guard.cause)


def test_a_grip_that_may_be_holding_blocks_neither_standstill_nor_a_reset():
    guard = Guard().open()
    guard.run(grip())
    guard.stop()
    guard.tick()
    assert guard.state.stop.confirmed
    guard.reset()
    assert guard.state.stop is None


def test_a_reset_is_asked_for_by_the_latest_stops_id():
    guard = Guard()
    with refused("conflict", "no stop"):
        guard.send(events.AskReset(AGENT, "old", "reset"))
    with refused("conflict", guard.stop(), "'old'"):
        guard.send(events.AskReset(AGENT, "old", "reset"))


def test_an_operators_own_reset_answers_those_who_asked_for_one():
    guard = Guard()
    asked = guard.send(events.AskReset(AGENT, guard.stop(), "reset"))
    guard.reset()
    guard.assert_ended(asked, "succeeded", None, "olga")
