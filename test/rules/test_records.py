"""What the rules tell the audit."""

from hardware_guard_ros.rules import events
from hardware_guard_ros.rules.effects import Record
from support.synthetic import AGENT, ARMS, OPERATOR, THERE, Guard, move, says


def test_an_approval_a_denial_and_a_reset_are_each_recorded_with_their_operator():
    guard = Guard()
    opening = guard.approve(guard.ask_open())
    stop_id = guard.stop()
    asked = guard.send(events.AskReset(AGENT, stop_id, "reset"))
    guard.send(events.Deny(OPERATOR, asked))
    guard.reset()
    olga = {"who": "operator:olga"}
    assert [
        e for e in guard.effects if isinstance(e, Record) and olga["who"] == e.fields["who"]
    ] == [
        Record("approval", olga | {"request_id": opening, "digest": "open"}, repeated=False),
        Record("denial", olga | {"request_id": asked}, repeated=False),
        Record("reset", olga | {"stop_id": stop_id}, repeated=False),
    ]


def test_an_outcome_is_recorded_as_the_agent_is_told_it():
    guard = Guard().open()
    request = guard.ask()
    guard.stop()
    assert guard.records("outcome")[-1] == {
        "who": "agent:ann",
        "request_id": request,
        "arms": ARMS,
        "decision": "cancelled",
        "code": "stopped",
        "detail": guard.requests[request].ending.detail,
    }
    assert says(guard.records("session_end")[0]["detail"], "stop")


def test_the_mode_is_moving_from_any_approval_until_standstill():
    guard = Guard().open()
    left, _ = guard.ask(move("left")), guard.ask(move("right"))
    modes = [guard.state.mode]
    for then in (
        lambda: guard.approve(left, sync=False),
        lambda: guard.send(events.IntentSynced(left, 0)),
        lambda: guard.end_goal("left", positions=THERE),
    ):
        then()
        modes.append(guard.state.mode)
    assert modes == ["live", "moving", "moving", "live"]
