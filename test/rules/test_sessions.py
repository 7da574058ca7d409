"""Rule 2: a session's opening and its end."""

from dataclasses import replace

import pytest

from hardware_guard_ros.rules import events
from support.synthetic import AGENT, INSTANT, OTHER, Guard, move, refused


def test_a_session_lasts_from_its_acknowledgement_for_as_long_as_was_asked():
    guard = Guard().open(duration_s=8)
    guard.assert_ended(guard.state.session.id, "succeeded", None, "8 s")
    guard.tick(8 - INSTANT)
    assert guard.state.mode == "live"
    guard.tick(INSTANT)
    assert (guard.state.mode, guard.state.watched_id) == ("idle", None)


def test_every_sentinel_that_is_heard_must_name_this_gateway():
    guard = Guard()
    guard.other_sentinels = [replace(guard.sentinel, boot_id="s2", owner="another")]
    guard.tick()
    with refused("conflict", "Another gateway"):
        guard.ask_open()


def test_every_sentinel_must_acknowledge_but_only_ours_are_missed_afterwards():
    guard = Guard()
    second = replace(guard.sentinel, boot_id="s2", ours=False)
    guard.other_sentinels = [second]
    request = guard.approve(guard.ask_open())
    guard.tick()
    assert guard.state.session is None
    guard.other_sentinels = [replace(second, session_id=request)]
    guard.tick()
    guard.other_sentinels = []
    guard.tick(1)
    assert guard.state.mode == "live"


def test_a_session_is_renewed_in_mid_motion_under_the_same_id():
    guard = Guard().open(duration_s=10)
    session, request = guard.state.session, guard.run()
    guard.open(duration_s=50)
    assert guard.state.session == replace(session, ends_at=guard.now + 50)
    assert guard.outcome(request) == "moving"


@pytest.mark.parametrize(
    ("end", "why"),
    [
        (lambda g: g.tick(8), "expired"),
        (lambda g: g.send(events.Close(OTHER)), "agent:bob closed"),
        (lambda g: g.send(events.Revoked("ann")), "removed"),
        (lambda g: g.send(events.Shutdown()), "shut down"),
    ],
)
def test_a_sessions_end_tells_its_requests_and_the_audit_why(end, why):
    guard = Guard().open(duration_s=8)
    session_id, request = guard.state.session.id, guard.ask()
    end(guard)
    guard.assert_ended(request, "cancelled", "no_session", why)
    (record,) = guard.records("session_end")
    assert record == {"who": "agent:ann", "session_id": session_id, "detail": record["detail"]}
    assert why in record["detail"]


def test_closing_withdraws_every_request_for_a_session():
    guard = Guard()
    requests = guard.ask_open(), guard.approve(guard.ask_open(OTHER))
    guard.send(events.Close(AGENT))
    for request in requests:
        guard.assert_ended(request, "cancelled", None, "agent:ann")


def test_removing_an_agent_ends_what_is_its_own_and_nothing_else():
    guard = Guard()
    anns, bobs = guard.ask_open(), guard.ask_open(OTHER)
    guard.send(events.Revoked("bob"))
    guard.assert_ended(bobs, "cancelled")
    guard.approve(anns)
    guard.tick()
    guard.send(events.Revoked("bob"))
    assert guard.outcome(guard.ask(move())) == "waiting"
