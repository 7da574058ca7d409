"""Rules 5 and 10: a motion from its goals to standstill, judged by joint states."""

from dataclasses import replace

from hardware_guard_ros.errors import Code
from hardware_guard_ros.rules import sending, stops
from hardware_guard_ros.rules.events import GoalAccepted, GoalEnded
from hardware_guard_ros.rules.facts import Grip, Positions, gap
from hardware_guard_ros.rules.state import Ending, Goal, Request, State
from hardware_guard_ros.rules.turn import Turn

SETTLE_S = 0.5  # a controller's result can come before the last joint state
HALT_S = 2.0
STANDSTILL_S = 0.2  # of joint states, to tell standstill from slow movement
FINEST_RAD = 0.002
GRIP_TOLERANCE = 0.05  # of the finger's range


def accepted(turn: Turn, event: GoalAccepted) -> None:
    if goal := turn.state.goals.get(event.goal_id):
        turn.state.goals[goal.id] = replace(goal, accepted=True)


def ended(turn: Turn, event: GoalEnded) -> None:
    goal = turn.state.goals.get(event.goal_id)
    if goal is None or goal.ended_at is not None:
        return
    turn.state.goals[goal.id] = replace(goal, ended_at=turn.now, stalled=event.how == "stalled")
    request = turn.state.requests.get(goal.request_id)
    if request is None or event.how in ("succeeded", "stalled"):
        return
    server = goal.arm if request.use else f"controller of arm {goal.arm}"
    if event.how == "lost":
        lost = "died or hung in mid-motion" if request.use else "lost a goal"
        stops.latch(turn, f"the {server} {lost}", "watchdog", fault=True)
    else:
        said = f": {event.detail}" if event.detail else ""
        detail = f"The {server} {event.how} the goal{said}"
        code: Code = "conflict" if request.use else "controller_unavailable"
        turn.abandon(request, Ending("failed", _numbered(request, detail), code))


def advance(turn: Turn) -> None:
    state = turn.state
    for request in state.motions():
        if request.phase == "moving" and request.use:
            _judge_use(turn, request)
        elif request.phase == "moving":
            _judge(turn, request)
        elif request.ending and _halted(turn, request):
            turn.end(request, request.ending)
        elif request.ending and turn.now - request.since > HALT_S:
            stops.latch(turn, "a halt brought no standstill", "watchdog", fault=True)
            break
    for goal in list(state.goals.values()):
        owner = state.requests.get(goal.request_id)
        if not (owner and owner.phase == "moving") and goal not in state.open_goals(goal.arm):
            del state.goals[goal.id]


def _halted(turn: Turn, request: Request) -> bool:
    """An arm that has only just set off looks still, and a controller may let it coast."""
    watched = turn.now - request.since >= STANDSTILL_S
    return watched and all(turn.state.at_standstill(arm, turn.now) for arm in request.taken)


def _judge_use(turn: Turn, request: Request) -> None:
    """It has no target to be held against, so its own word counts, once the arms stand."""
    state = turn.state
    (ended_at,) = (goal.ended_at for goal in state.goals.values() if goal.request_id == request.id)
    settled = ended_at is not None and (not request.arms or turn.now - ended_at > SETTLE_S)
    if settled and all(state.at_standstill(arm, turn.now) for arm in request.taken):
        turn.end(request, Ending("succeeded", "The tool reported success."))


def _judge(turn: Turn, request: Request) -> None:
    state, step = turn.state, request.steps_left[0]
    goals = [goal for goal in state.goals.values() if goal.request_id == request.id]
    arrived = 0
    for goal in goals:
        if goal.ended_at is None or not state.at_standstill(goal.arm, turn.now):
            continue
        if step.grip:
            miss = _grip_miss(state, step.grip, goal)
        else:
            miss = _arm_miss(state, goal.arm, request.assumes[goal.arm], step.targets[goal.arm])
        if miss is None:
            arrived += 1
        elif turn.now - goal.ended_at > SETTLE_S:
            turn.abandon(request, Ending("failed", _numbered(request, miss)))
            return
    if arrived < len(step.arms):
        return
    if len(request.steps_left) > 1:
        assumes = {**request.assumes, **step.targets}
        sending.intend(turn, replace(request, step_index=request.step_index + 1, assumes=assumes))
    elif any(goal.stalled for goal in goals) and not request.step_index:
        turn.end(request, Ending("succeeded", "The fingers stalled on an object."))
    else:
        turn.end(request, Ending("succeeded", "The joint states show the target."))


def _numbered(request: Request, detail: str) -> str:
    several = request.plan and len(request.plan.steps) > 1
    return f"Step {request.step_index + 1}: {detail}" if several else detail


def _arm_miss(state: State, arm: str, start: Positions, target: Positions) -> str | None:
    # A small move must not pass just because standing still is near enough.
    tolerance = min(state.policy.arms[arm].still_rad, max(gap(start, target) / 2, FINEST_RAD))
    off = gap(state.world.arms[arm].positions, target)
    if off > tolerance:
        return f"The controller reported success, but arm {arm} is {off:.3f} rad from its target."
    return None


def _grip_miss(state: State, grip: Grip, goal: Goal) -> str | None:
    finger = state.world.arms[grip.arm].finger or 0.0
    if grip.expect and not grip.expect[0] <= finger <= grip.expect[1]:
        return (
            f"Arm {grip.arm}'s gripper ended at {finger:.4f}, outside expect {list(grip.expect)}. "
            "If it was to hold something, open it again."
        )
    tolerance = GRIP_TOLERANCE * state.policy.arms[grip.arm].finger_range
    if not goal.stalled and abs(finger - grip.position) > tolerance:
        return (
            f"The controller reported success, but arm {grip.arm}'s gripper is at {finger:.4f}, "
            f"not {grip.position:.4f}."
        )
    return None
