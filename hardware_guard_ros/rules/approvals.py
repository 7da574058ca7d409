"""Rule 3: requests, from the asking to an operator's answer."""

from dataclasses import replace

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.rules import permits, sending, stops
from hardware_guard_ros.rules.events import Approve, AskMotion, AskOpen, AskReset, Cancel, Deny
from hardware_guard_ros.rules.facts import Caller
from hardware_guard_ros.rules.state import Ending, Kind, Request
from hardware_guard_ros.rules.turn import Turn


def ask_open(turn: Turn, ask: AskOpen) -> None:
    permits.live_mode(turn.state, ask.caller)
    permits.opening(turn.state, turn.now, ask.caller.name)
    _one_at_a_time(turn, "open", ask.caller)
    request = _draft(turn, "open", ask.caller, ask.digest)
    turn.enter(replace(request, arms=ask.arms, duration_s=ask.duration_s), "waiting")


def ask_reset(turn: Turn, ask: AskReset) -> None:
    permits.live_mode(turn.state, ask.caller)
    permits.names_the_stop(turn.state, ask.stop_id)
    _one_at_a_time(turn, "reset", ask.caller)
    request = _draft(turn, "reset", ask.caller, ask.digest)
    turn.enter(replace(request, stop_id=ask.stop_id), "waiting")


def ask_motion(turn: Turn, ask: AskMotion) -> None:
    state, plan = turn.state, ask.plan
    permits.motion(state, turn.now, ask.caller, ask.confirmed, plan.arms, plan.use)
    others = state.motions()
    if plan.arms and any(other.arms and other.id not in plan.beside for other in others):
        raise Refusal("conflict", "Another motion was asked for meanwhile. Ask for this one again.")
    draft = _draft(turn, "motion", ask.caller, plan.digest)
    request = replace(draft, arms=plan.arms, plan=plan, assumes=plan.assumes)
    permits.sending(state, turn.now, request)
    for other in others:
        # This plan keeps clear of all the other's space, wherever on its way it is halted.
        kept = {arm: at for arm, at in other.assumes.items() if arm not in plan.arms}
        state.requests[other.id] = replace(other, assumes=kept)
    state.asked_at = (*(at for at in state.asked_at if turn.now - at < 60), turn.now)
    turn.enter(request, "waiting")


def approve(turn: Turn, event: Approve) -> None:
    request = _awaiting(turn, event.caller, event.request_id)
    if event.digest != request.digest:
        raise Refusal("conflict", "The digest is not this request's. Read the request again.")
    if request.stop_id is not None:
        stops.check_reset(turn, event.caller, request.stop_id)
    turn.record("approval", who=event.caller.who, request_id=request.id, digest=request.digest)
    request = replace(request, approved_by=event.caller.name)
    if request.stop_id is None:
        sending.intend(turn, request)
    else:
        turn.end(request, Ending("succeeded", "The stop is reset. No session is open."))
        stops.reset(turn, event.caller, request.stop_id)


def deny(turn: Turn, event: Deny) -> None:
    request = _awaiting(turn, event.caller, event.request_id)
    turn.record("denial", who=event.caller.who, request_id=request.id)
    turn.end(request, Ending("denied", f"Operator {event.caller.name} denied it."))


def cancel(turn: Turn, event: Cancel) -> None:
    if request := turn.state.requests.get(event.request_id):
        turn.abandon(request, Ending("cancelled", f"Cancelled by {event.caller.who}."))


def lapse(turn: Turn) -> None:
    fault = turn.state.world.audit_fault
    for request in list(turn.state.requests.values()):
        if request.phase == "waiting" and turn.now >= request.lapses_at:
            turn.end(request, Ending("expired", "No operator answered in time. Ask again."))
        elif fault and request.kind != "reset" and request.phase in ("waiting", "syncing"):
            turn.end(request, Ending("failed", f"The audit failed ({fault}).", "audit_unavailable"))


def _draft(turn: Turn, kind: Kind, caller: Caller, digest: str) -> Request:
    lapses_at = turn.now + turn.state.policy.approval_s
    return Request(turn.new_id("req"), kind, caller.name, digest, lapses_at, since=turn.now)


def _one_at_a_time(turn: Turn, kind: Kind, caller: Caller) -> None:
    """No agent can bury the operator in requests."""
    for request in turn.state.requests.values():
        if request.kind == kind and request.agent == caller.name:
            raise Refusal(
                "conflict",
                f"Your request {request.id} is still open. Call wait_for_result or cancel with it.",
            )


def _awaiting(turn: Turn, caller: Caller, request_id: str) -> Request:
    permits.operator(caller)
    request = turn.find(request_id)
    if request.phase != "waiting":
        raise Refusal("conflict", f"Request {request.id} has already been approved.")
    return request
