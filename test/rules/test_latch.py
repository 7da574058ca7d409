"""Rules 6, 8 and 9: stop, reset and start."""

import pytest

from hardware_guard_ros.rules import events
from hardware_guard_ros.rules.effects import Brake, Record
from support.cell import refused
from support.synthetic import AGENT, ARMS, OPERATOR, Guard, move


def test_a_stop_brakes_first_and_ends_the_session_and_every_request():
    guard = Guard().open()
    requests = guard.run(move("left")), guard.ask(move("right")), guard.ask_open()
    assert guard.step(events.StopNow("now", "test"))[0] == Brake(frozenset(ARMS))
    assert [guard.outcome(each) for each in requests] == ["cancelled"] * 3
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
    assert (guard.state.stop, guard.state.session, guard.outcome(asked)) == (
        None,
        None,
        "succeeded",
    )


def test_a_reset_names_the_sentinels_stops_and_no_later_one():
    guard = Guard()
    guard.hear(held="a button", stop_count=3)
    guard.reset()
    guard.tick()
    assert (guard.state.stop, guard.state.released) == (None, {"s1": 3})
    guard.hear(stop_count=4)
    assert (guard.cause, guard.state.released) == ("a button", {"s1": 3})


@pytest.mark.parametrize(
    "block",
    [
        lambda g: g.hear(inputs={"/e": "pressed"}),
        lambda g: g.hear(inputs={"/e": "listening"}),
        lambda g: g.arm("right", moving=True),
        lambda g: g.arm("right", finger_moving=True),
        lambda g: g.approve(g.ask()),
        lambda g: g.run(),
    ],
)
def test_what_blocks_a_reset(block):
    block(guard := Guard().open())
    asked = guard.send(events.AskReset(AGENT, guard.stop(), "reset"))
    for attempt in (guard.reset, lambda: guard.approve(asked)):
        with refused("conflict", "cannot be reset"):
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
