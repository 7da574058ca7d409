"""Rule 3: a request, from the asking to its end."""

from dataclasses import asdict

import pytest

from hardware_guard_ros.rules import events
from support.synthetic import AGENT, ARMS, INSTANT, OPERATOR, OTHER, Guard, move, refused


def test_a_request_holds_what_was_asked_for_and_nothing_else():
    guard = Guard()
    plain = {
        "agent": "ann",
        "phase": "waiting",
        "since": guard.now,
        "lapses_at": guard.now + 60,
        **dict.fromkeys(("approved_by", "ending", "stop_id", "plan")),
        "arms": (),
        "duration_s": 0,
        "step_index": 0,
        "assumes": {},
    }
    opening = guard.requests[guard.ask_open()]
    asked = {"id": "req-boot-1", "kind": "open", "digest": "open", "arms": ARMS, "duration_s": 300}
    assert asdict(opening) == plain | asked
    reset = guard.requests[guard.send(events.AskReset(AGENT, guard.stop(), "reset"))]
    asked = {"id": "req-boot-3", "kind": "reset", "digest": "reset", "stop_id": "stop-boot-2"}
    assert asdict(reset) == plain | asked
    assert (reset.steps_left, reset.use) == ((), None)


def test_a_motion_is_approved_by_its_plans_digest_and_names_its_approver():
    guard = Guard().open()
    request = guard.ask()
    guard.send(events.Approve(OPERATOR, request, "plan"))
    assert (guard.outcome(request), guard.requests[request].approved_by) == ("syncing", "olga")


def test_an_agent_has_one_request_for_a_reset_at_a_time():
    guard = Guard()
    stop_id = guard.stop()
    first = guard.send(events.AskReset(AGENT, stop_id, "reset"))
    with refused("conflict", first):
        guard.send(events.AskReset(AGENT, stop_id, "reset"))
    assert guard.outcome(guard.send(events.AskReset(OTHER, stop_id, "reset"))) == "waiting"


def test_a_denial_is_final():
    guard = Guard().open()
    request = guard.ask()
    guard.send(events.Deny(OPERATOR, request))
    guard.assert_ended(request, "denied", None, "olga")
    with refused("conflict", request):
        guard.approve(request)


def test_anyone_may_cancel_and_a_second_cancel_changes_nothing():
    guard = Guard().open()
    request = guard.run(move("left"))
    guard.send(events.Cancel(OTHER, request))
    assert guard.step(events.Cancel(AGENT, request)) == []
    guard.end_goal("left", "cancelled")
    guard.tick(0.25)
    guard.assert_ended(request, "cancelled", None, "agent:bob")
    assert guard.step(events.Cancel(AGENT, request)) == []


def test_an_approved_request_does_not_lapse():
    guard = Guard().open()
    request = guard.approve(guard.ask(), sync=False)
    guard.tick(61)
    assert guard.outcome(request) == "syncing"


def test_a_failed_audit_ends_what_has_not_been_sent_and_lets_a_motion_finish():
    guard = Guard().open()
    moving = guard.run(move("left"))
    unsent = guard.ask_open(), guard.approve(guard.ask(move("right")), sync=False)
    guard.audit_fault = "disk full"
    guard.tick()
    for request in unsent:
        guard.assert_ended(request, "failed", "audit_unavailable", "disk full")
    assert guard.outcome(moving) == "moving"


def test_a_request_for_a_reset_needs_no_audit():
    guard = Guard()
    guard.audit_fault = "disk full"
    asked = guard.send(events.AskReset(AGENT, guard.stop(), "reset"))
    guard.tick()
    guard.assert_ended(guard.approve(asked), "succeeded")


def test_the_motion_limit_is_a_sliding_minute():
    guard = Guard(motions_per_minute=2).open()
    first = guard.now
    for wait_s in (10, 10):
        guard.send(events.Cancel(AGENT, guard.ask()))
        guard.tick(wait_s)
    with refused("rate_limited", "2 motions", "in 40 s"):
        guard.ask()
    guard.tick(40 - INSTANT)
    with refused("rate_limited"):
        guard.ask()
    guard.tick(INSTANT)
    guard.ask()
    assert guard.state.asked_at == (first + 10, first + 60)


@pytest.mark.parametrize("step", [move("right"), move()])
def test_a_busy_arm_is_named_with_the_request_that_has_it(step):
    guard = Guard().open()
    with refused("arm_busy", "Arm right", guard.ask(move("right"))):
        guard.ask(step)
