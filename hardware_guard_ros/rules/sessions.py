"""Rule 2: a session opens when the sentinel watches over it, and takes its motions with it."""

from hardware_guard_ros.rules import sending
from hardware_guard_ros.rules.events import Close, Revoked
from hardware_guard_ros.rules.state import Ending, Request, Session
from hardware_guard_ros.rules.turn import Turn

ACKNOWLEDGE_S = 1.0


def advance(turn: Turn) -> None:
    if turn.state.session and turn.now >= turn.state.session.ends_at:
        end(turn, "it expired")
    for request in list(turn.state.requests.values()):
        if request.phase == "opening":
            _open(turn, request)


def close(turn: Turn, event: Close) -> None:
    end(turn, f"{event.caller.who} closed it")
    for request in list(turn.state.requests.values()):
        if request.kind == "open":
            turn.end(request, Ending("cancelled", f"Closed by {event.caller.who}."))


def revoke(turn: Turn, event: Revoked) -> None:
    if turn.state.session and turn.state.session.agent == event.agent:
        end(turn, "its agent was removed")
    for request in list(turn.state.requests.values()):
        if request.agent == event.agent:
            turn.abandon(request, Ending("cancelled", "Its agent was removed."))


def end(turn: Turn, why: str) -> None:
    if session := turn.state.session:
        turn.state.session = None
        turn.record("session_end", who=f"agent:{session.agent}", session_id=session.id, detail=why)
        for request in turn.state.motions():
            turn.abandon(request, Ending("cancelled", f"The session ended: {why}.", "no_session"))


def _open(turn: Turn, request: Request) -> None:
    state = turn.state
    if not sending.still_permitted(turn, request):
        return
    session_id = state.session.id if state.session else request.id
    sentinels = state.sentinels(turn.now)
    if all(sentinel.session_id == session_id for sentinel in sentinels):
        state.session = Session(
            session_id,
            request.agent,
            request.arms,
            turn.now + request.duration_s,
            frozenset(sentinel.boot_id for sentinel in sentinels if sentinel.ours),
        )
        turn.end(request, Ending("succeeded", f"The session is live for {request.duration_s:g} s."))
        for motion in state.motions():
            if not set(motion.arms) <= set(request.arms):
                detail = "The renewed session does not cover its arms."
                turn.abandon(motion, Ending("cancelled", detail, "no_session"))
    elif turn.now - request.since > ACKNOWLEDGE_S:
        detail = "The sentinel did not acknowledge the session. Tell the operator."
        turn.end(request, Ending("failed", detail, "controller_unavailable"))
