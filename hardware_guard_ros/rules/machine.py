"""The gateway's state machine."""

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.rules import approvals, running, sending, sessions, stops, watchdogs
from hardware_guard_ros.rules import events as on
from hardware_guard_ros.rules.effects import Brake, Effect, Refuse
from hardware_guard_ros.rules.state import State
from hardware_guard_ros.rules.turn import Turn


def step(state: State, event: on.Event, now: float) -> tuple[State, list[Effect]]:
    turn = Turn(state.copy(), now)
    if isinstance(event, on.Observed):
        turn.state.world = event.world
    # Whatever has lapsed or failed by now does so first, so that no event slips in ahead of it.
    stops.hear_sentinels(turn)
    watchdogs.watch(turn)
    approvals.lapse(turn)
    sessions.advance(turn)
    running.advance(turn)
    try:
        _handle(turn, event)
    except Refusal as refusal:
        turn.effects.append(Refuse(refusal))
    if turn.state.stop is state.stop:  # a new stop brakes at least once
        stops.confirm(turn)
    if turn.state.braked != state.braked or isinstance(event, on.StopNow):
        turn.effects.insert(0, Brake(turn.state.braked))
    return turn.state, turn.effects


def _handle(turn: Turn, event: on.Event) -> None:
    """Observed has no case: `step` has taken its world."""
    match event:
        case on.StopNow():
            stops.latch(turn, event.cause, event.who)
        case on.Started():
            stops.start(turn, event)
        case on.Reset():
            stops.reset(turn, event.caller, event.stop_id)
        case on.Shutdown():
            stops.shut_down(turn)
        case on.AskOpen():
            approvals.ask_open(turn, event)
        case on.AskReset():
            approvals.ask_reset(turn, event)
        case on.AskMotion():
            approvals.ask_motion(turn, event)
        case on.Approve():
            approvals.approve(turn, event)
        case on.Deny():
            approvals.deny(turn, event)
        case on.Cancel():
            approvals.cancel(turn, event)
        case on.Close():
            sessions.close(turn, event)
        case on.Revoked():
            sessions.revoke(turn, event)
        case on.IntentSynced():
            sending.synced(turn, event)
        case on.GoalAccepted():
            running.accepted(turn, event)
        case on.GoalEnded():
            running.ended(turn, event)
        case on.ForeignGoal():
            watchdogs.foreign_goal(turn, event)
