"""Rules 6, 8 and 9: the stop latch, its reset, and its state at start and shutdown."""

from dataclasses import replace

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.rules import permits, sessions
from hardware_guard_ros.rules.effects import Record
from hardware_guard_ros.rules.events import Started
from hardware_guard_ros.rules.facts import ArmFacts, Caller, Policy, World
from hardware_guard_ros.rules.state import Ending, State, Stop
from hardware_guard_ros.rules.turn import Turn

MAX_CAUSES = 8
_STARTING = "the gateway is starting"
_AT_START = {  # the cause, and whether it brakes
    "idle_crash": ("the last run did not end in a clean, unstopped shutdown", False),
    "stop_or_motion": ("the last run ended in a stop or in mid-motion", True),
    "unknown": ("the audit does not show how the last run ended", True),
}


def initial(policy: Policy, boot_id: str) -> State:
    """Stopped, until Started shows that it need not be."""
    world = World(dict.fromkeys(policy.arms, ArmFacts()))
    return State(policy, boot_id, world, Stop(f"stop-{boot_id}-0", (_STARTING,), brakes=False))


def start(turn: Turn, event: Started) -> None:
    if turn.state.stop and turn.state.stop.causes == (_STARTING,):
        turn.state.stop = None
    if event.before in _AT_START:
        cause, brakes = _AT_START[event.before]
        latch(turn, cause, "gateway", brakes=brakes)
    elif not event.synced:
        latch(turn, "the start could not be recorded in the audit", "gateway", brakes=False)


def latch(turn: Turn, cause: str, who: str, *, brakes: bool = True, fault: bool = False) -> None:
    """Each stop has its own id, so that a reset never clears one that the operator has not seen."""
    state, before = turn.state, turn.state.stop
    causes = tuple(known for known in before.causes if known != _STARTING) if before else ()
    repeated = cause in causes or len(causes) >= MAX_CAUSES
    state.stop = Stop(
        turn.new_id("stop"),
        causes if repeated else (*causes, cause),
        brakes or bool(before and before.brakes),
    )
    fields = {"who": who, "stop_id": state.stop.id, "detail": cause}
    turn.effects.append(Record("stop", fields, repeated))
    for request in list(state.requests.values()):
        failed = fault and request.under_way
        turn.end(
            request, Ending("failed" if failed else "cancelled", f"Stopped: {cause}", "stopped")
        )
    sessions.end(turn, "a stop")


def hear_sentinels(turn: Turn) -> None:
    state = turn.state
    for sentinel in state.world.sentinels:
        if sentinel.held and sentinel.stop_count > state.latched.get(sentinel.boot_id, 0):
            state.latched = {**state.latched, sentinel.boot_id: sentinel.stop_count}
            latch(turn, sentinel.held, "sentinel")


def confirm(turn: Turn) -> None:
    state, stop = turn.state, turn.state.stop
    if stop is None:
        return
    still = all(
        state.at_standstill(arm, turn.now) for arm in (*state.policy.arms, *state.policy.devices)
    )
    if still != stop.confirmed:
        # Without live mode the arms are other people's, so the brake lets go.
        brakes = stop.brakes and state.policy.allow_live
        state.stop = replace(stop, confirmed=still, brakes=brakes)


def check_reset(turn: Turn, caller: Caller, stop_id: str) -> None:
    permits.operator(caller)
    permits.names_the_stop(turn.state, stop_id)
    if blockers := permits.reset_blockers(turn.state, turn.now):
        raise Refusal("conflict", f"The stop cannot be reset while {' and '.join(blockers)}.")


def reset(turn: Turn, caller: Caller, stop_id: str) -> None:
    check_reset(turn, caller, stop_id)
    turn.state.stop = None
    turn.state.released = turn.state.latched
    turn.record("reset", who=caller.who, stop_id=stop_id)
    for request in list(turn.state.requests.values()):
        turn.end(request, Ending("succeeded", f"Operator {caller.name} reset the stop."))


def shut_down(turn: Turn) -> None:
    turn.state.closing = True
    if any(request.under_way for request in turn.state.motions()):
        latch(turn, "the gateway shut down in mid-motion", "gateway")
    sessions.end(turn, "the gateway shut down")
    for request in list(turn.state.requests.values()):
        turn.end(request, Ending("cancelled", "The gateway shut down."))
