"""Every check that stands between a call and a motion. Each one raises a Refusal or passes."""

from collections.abc import Iterable

from hardware_guard_ros.errors import Refusal, quoted
from hardware_guard_ros.rules.facts import Access, Caller, Risk, Use, gap
from hardware_guard_ros.rules.state import Request, Session, State

START_TOLERANCE_RAD = 0.01

_MAY_CALL: dict[Access, tuple[Risk, ...]] = {
    "read": ("read", "stop"),
    "plan": ("read", "stop", "plan"),
    "live": ("read", "stop", "plan", "motion"),
    # Whoever approves must not also be the one who asks.
    "operator": ("read", "stop", "plan"),
}


def may_call(caller: Caller, risk: Risk) -> bool:
    return risk in _MAY_CALL[caller.access]


def lowered(caller: Caller, at_most: str) -> Caller:
    """A level that is not known is the lowest."""
    if caller.access == "operator" or at_most == "live":
        return caller
    return Caller(caller.name, "plan" if at_most == "plan" and caller.access != "read" else "read")


def access(caller: Caller, risk: Risk) -> None:
    if not may_call(caller, risk):
        raise Refusal(
            "forbidden",
            f"This credential has {caller.access} access, which does not cover {risk} calls. "
            "Ask the operator for an agent token that does.",
        )


def operator(caller: Caller) -> None:
    if caller.access != "operator":
        raise Refusal("forbidden", "Only an operator can do this. Ask one.")


def motion(
    state: State,
    now: float,
    caller: Caller,
    confirmed: bool,
    arms: tuple[str, ...],
    use: Use | None = None,
) -> None:
    """Rule 1, up to the plan's own checks. The order is part of the contract."""
    live_mode(state, caller)
    if not confirmed:
        raise Refusal(
            "confirmation_required",
            "This call would move real hardware. If that is meant, repeat it with confirmed: true.",
        )
    _not_stopped(state)
    session(state, caller.name, arms)
    _free(state, (*arms, use.device) if use else arms)
    _within_rate(state, now)
    audit(state)
    _ready(state, now, use)


def sending(state: State, now: float, request: Request) -> None:
    """Rule 4: all that may have changed since the request was made."""
    _not_stopped(state)
    left_s = session(state, request.agent, request.arms).ends_at - now
    audit(state)
    _ready(state, now, request.use)
    for arm, assumed in request.assumes.items():
        facts = state.world.arms[arm]
        if facts.moving or gap(facts.positions, assumed) > START_TOLERANCE_RAD:
            raise Refusal(
                "conflict", f"Arm {arm} is not at rest where the plan assumed. Ask for it again."
            )
    needs_s = sum(step.duration_s for step in request.steps_left)
    if needs_s >= left_s:
        raise Refusal(
            "no_session",
            f"The motion takes {needs_s:.1f} s, but the session ends in {left_s:.1f} s. "
            "Renew it with hardware_guard_open.",
        )


def opening(state: State, now: float, agent: str) -> None:
    """Rule 2: checked when a session is asked for, when it is approved, and when it opens."""
    _not_stopped(state)
    if state.session and state.session.agent != agent:
        raise Refusal(
            "conflict", f"Agent {state.session.agent} has the live session. Wait until it ends."
        )
    audit(state)
    if topics := state.inputs(now, "pressed", "listening", "absent"):
        raise Refusal(
            "stopped" if state.inputs(now, "pressed", "listening") else "state_stale",
            f"Stop input {', '.join(topics)} is not present and clear. "
            "The operator must check its publisher.",
        )
    _ready(state, now)
    if any(sentinel.owner != state.boot_id for sentinel in state.sentinels(now)):
        raise Refusal("conflict", "Another gateway guards these arms. Use that one, or end it.")
    if not state.session:
        for arm in state.policy.arms:
            if fault := state.world.arms[arm].wrench_fault:
                raise Refusal(
                    "state_stale" if "silent" in fault else "out_of_limits",
                    f"Arm {arm}'s {fault}. Tell the operator.",
                )
            if not state.at_standstill(arm, now):
                raise Refusal(
                    "arm_busy", f"Arm {arm} is moving or has a goal. Wait until it rests."
                )


def names_the_stop(state: State, stop_id: str) -> None:
    if state.stop is None:
        raise Refusal("conflict", "There is no stop to reset.")
    if state.stop.id != stop_id:
        raise Refusal(
            "conflict",
            f"The latest stop is {state.stop.id}, not {quoted(stop_id)}. "
            "Read its cause in the status before you reset it.",
        )


def reset_blockers(state: State, now: float) -> list[str]:
    """Rule 8. A dead arm or a broken audit is not among them: those block the next session."""
    found = [
        f"stop input {topic} is pressed" for topic in state.inputs(now, "pressed", "listening")
    ]
    for arm, facts in state.world.arms.items():
        if state.fresh(arm, now) and (facts.moving or facts.finger_moving):
            found.append(f"arm {arm} is moving")
        if state.open_goals(arm):
            found.append(
                f"arm {arm}'s controller has not answered for a goal (if it died, wait 20 s)"
            )
    running = sorted(each for each in state.policy.devices if not state.at_standstill(each, now))
    return found + [f"the {device} has not said that it halted" for device in running]


def unready(state: State, now: float, arm: str) -> Refusal | None:
    if not state.world.arms[arm].controller:
        return Refusal(
            "controller_unavailable", f"An action server of arm {arm} is not there. Start it."
        )
    if not state.fresh(arm, now):
        return _stale(arm)
    if not any(s.ours and s.hears_us and arm in s.reaches for s in state.sentinels(now)):
        return Refusal(
            "controller_unavailable",
            f"No sentinel that can stop arm {arm} is heard. Try again, then tell the operator.",
        )
    return None


def fresh(state: State, now: float, arms: Iterable[str]) -> None:
    for arm in arms:
        if not state.fresh(arm, now):
            raise _stale(arm)


def live_mode(state: State, caller: Caller) -> None:
    access(caller, "motion")
    if not state.policy.allow_live:
        raise Refusal(
            "live_disabled",
            "Live mode is off, so only reads and dry runs work. "
            "The operator can set allow_live: true in the config and restart the gateway.",
        )


def session(state: State, agent: str, arms: Iterable[str]) -> Session:
    if state.session is None or state.session.agent != agent:
        raise Refusal(
            "no_session",
            "You have no live session. Call hardware_guard_open and wait for its approval.",
        )
    if outside := [arm for arm in arms if arm not in state.session.arms]:
        raise Refusal(
            "no_session",
            f"Your session does not cover arm {outside[0]}. Call hardware_guard_open with it.",
        )
    return state.session


def _not_stopped(state: State) -> None:
    if state.closing:
        raise Refusal("stopped", "The gateway is shutting down.")
    if state.stop:
        raise Refusal(
            "stopped",
            f"The guard is stopped ({state.stop.causes[0]}). Only an operator can reset it: "
            f"ask with reset_emergency_stop and stop_id {state.stop.id}.",
        )


def _free(state: State, arms: tuple[str, ...]) -> None:
    for request in state.motions():
        if taken := [arm for arm in arms if arm in request.taken]:
            raise Refusal(
                "arm_busy",
                f"{_named(state, taken[0])} is taken by request {request.id}. "
                "Call wait_for_result or cancel with it.",
            )


def _named(state: State, taken: str) -> str:
    return f"The {taken}" if taken in state.policy.devices else f"Arm {taken}"


def _within_rate(state: State, now: float) -> None:
    recent = [at for at in state.asked_at if now - at < 60]
    if len(recent) >= state.policy.motions_per_minute:
        raise Refusal(
            "rate_limited",
            f"The limit is {state.policy.motions_per_minute} motions a minute. "
            f"Try again in {recent[0] + 60 - now:.0f} s.",
        )


def audit(state: State) -> None:
    if fault := state.world.audit_fault:
        raise Refusal(
            "audit_unavailable", f"Nothing moves without an audit ({fault}). Tell the operator."
        )


def _ready(state: State, now: float, use: Use | None = None) -> None:
    if use and use.tool not in state.world.ready_tools:
        raise Refusal(
            "controller_unavailable", f"The server of {use.tool}, or what halts it, is not there."
        )
    for arm in state.policy.arms:
        if refusal := unready(state, now, arm):
            raise refusal


def _stale(arm: str) -> Refusal:
    return Refusal("state_stale", f"Arm {arm} has no fresh joint state. Its driver needs checking.")
