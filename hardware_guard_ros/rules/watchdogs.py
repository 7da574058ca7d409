"""Rule 7: the faults that latch a stop."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations

from hardware_guard_ros.rules import stops
from hardware_guard_ros.rules.events import ForeignGoal
from hardware_guard_ros.rules.facts import Track, gap
from hardware_guard_ros.rules.state import Goal, State
from hardware_guard_ros.rules.turn import Turn

ANSWER_S = 2.0
PROGRESS_S = 0.02  # of a trajectory's own time
FINGER_PROGRESS = 0.01  # of its range
FINGER_MOVEMENT = 0.1  # of its range, in one run; creeping does not count


def watch(turn: Turn) -> None:
    state = turn.state
    if not _guarding(state):
        state.rests.clear()
        state.finger_rests.clear()
    elif cause := next(_faults(turn), None):
        stops.latch(turn, cause, "watchdog", fault=True)


def foreign_goal(turn: Turn, event: ForeignGoal) -> None:
    if _guarding(turn.state) and not _lent(turn.state):
        cause = f"arm {event.arm} was sent a goal that the gateway did not command"
        stops.latch(turn, cause, "watchdog", fault=True)


def _guarding(state: State) -> bool:
    return state.stop is None and bool(state.watched_id or not state.policy.share_arms)


def _lent(state: State) -> bool:
    """One of the user's own tools is moving the arms, by goals and on a path of its own."""
    return any(r.use and r.arms and r.phase in ("moving", "halting") for r in state.motions())


def _faults(turn: Turn) -> Iterator[str]:
    if turn.state.session or turn.state.motions():
        yield from _losses(turn.state, turn.now)
    for arm in turn.state.policy.arms:
        if turn.state.fresh(arm, turn.now):
            yield from _uncommanded(turn.state, arm)
    for request in turn.state.motions():
        if request.phase == "moving" and request.use:
            if turn.now - request.since > request.steps_left[0].duration_s:
                yield f"tool {request.use.tool} did not finish in time"
        elif request.phase == "moving":
            goals = [g for g in turn.state.goals.values() if g.request_id == request.id]
            for goal in goals:
                yield from _following(turn, goal)
            yield from _out_of_step(turn.state, goals)


def _losses(state: State, now: float) -> Iterator[str]:
    heard = {sentinel.boot_id: sentinel for sentinel in state.sentinels(now)}
    for boot_id in sorted(state.session.sentinels if state.session else ()):
        if boot_id not in heard:
            yield "the sentinel's heartbeat was lost"
        elif heard[boot_id].session_id != state.watched_id:
            yield "the sentinel no longer watches over the session"
        elif not heard[boot_id].hears_us:
            yield "the link to the sentinel is too slow for a stop"
        elif not heard[boot_id].reaches >= state.policy.arms.keys():
            yield "the sentinel lost a controller"
    for topic in state.inputs(now, "absent"):
        yield f"stop input {topic} was lost"
    for arm, facts in state.world.arms.items():
        if not state.fresh(arm, now):
            yield f"arm {arm}'s joint state is stale"
        if not facts.controller:
            yield f"arm {arm}'s controller was lost"
        if facts.wrench_fault:
            yield f"arm {arm}'s {facts.wrench_fault}"


def _uncommanded(state: State, arm: str) -> Iterator[str]:
    facts, limits = state.world.arms[arm], state.policy.arms[arm]
    lent = _lent(state)
    if lent and facts.too_fast:
        yield f"joint {facts.too_fast} moves faster than allowed"
    steps = [r.steps_left[0] for r in state.motions() if r.phase in ("moving", "halting")]
    if lent or any(arm in step.targets for step in steps):
        state.rests.pop(arm, None)
    elif gap(facts.positions, state.rests.setdefault(arm, facts.positions)) > limits.still_rad:
        yield f"arm {arm} moved without a command"
    if facts.finger is None:
        return
    if lent or not facts.finger_moving or any(s.grip and s.grip.arm == arm for s in steps):
        state.finger_rests[arm] = facts.finger
    rest = state.finger_rests.setdefault(arm, facts.finger)
    if abs(facts.finger - rest) > FINGER_MOVEMENT * limits.finger_range:
        yield f"arm {arm}'s gripper moved without a command"


def _following(turn: Turn, goal: Goal) -> Iterator[str]:
    state, arm = turn.state, goal.arm
    limits, track = state.policy.arms[arm], _track(state, goal)
    if not goal.accepted and goal.ended_at is None and turn.now - goal.sent_at > ANSWER_S:
        yield f"arm {arm}'s controller did not answer a goal"
    patience_s, progress, advanced = limits.no_progress_s, goal.progress, False
    if track:
        if track.off_path_m > limits.path_m:
            yield f"arm {arm} is {track.off_path_m:.3f} m off its approved path"
        if track.too_fast:
            yield f"joint {track.too_fast} moves faster than approved"
        # The plan itself may dwell here.
        patience_s += track.latest_s - track.earliest_s
        progress = track.latest_s
        advanced = progress - goal.progress > PROGRESS_S
    elif goal.gripper:
        progress = state.world.arms[arm].finger or 0.0
        advanced = abs(progress - goal.progress) > FINGER_PROGRESS * limits.finger_range
    # An arm that has arrived waits for the other one.
    if advanced or (goal.ended_at is not None and state.at_standstill(arm, turn.now)):
        state.goals[goal.id] = replace(goal, progress=progress, progress_at=turn.now)
    elif turn.now - goal.progress_at > patience_s:
        yield f"arm {arm} makes no progress"


def _out_of_step(state: State, goals: list[Goal]) -> Iterator[str]:
    tracks = [(goal.arm, track) for goal in goals if (track := _track(state, goal))]
    for (ahead, first), (behind, second) in permutations(tracks, 2):
        # The two states may have been sampled at different instants.
        apart_s = min(max(first.stamp_s - second.stamp_s, 0), state.policy.arms[behind].stale_s)
        lead_s = first.earliest_s - second.latest_s - apart_s
        if lead_s > state.policy.arms[behind].skew_s:
            yield f"arm {behind} is out of step, {lead_s:.2f} s behind arm {ahead}"


def _track(state: State, goal: Goal) -> Track | None:
    track = state.world.arms[goal.arm].track
    return track if track and track.goal_id == goal.id else None
