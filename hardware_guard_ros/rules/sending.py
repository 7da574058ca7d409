"""Rule 4: sync the intent, check everything again, and only then send."""

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.rules import permits
from hardware_guard_ros.rules.effects import Send, SyncIntent
from hardware_guard_ros.rules.events import IntentSynced
from hardware_guard_ros.rules.state import Ending, Goal, Request
from hardware_guard_ros.rules.turn import Turn


def intend(turn: Turn, request: Request) -> None:
    if still_permitted(turn, request):
        turn.effects.append(SyncIntent(turn.enter(request, "syncing")))


def synced(turn: Turn, event: IntentSynced) -> None:
    request = turn.state.requests.get(event.request_id)
    if request is None or (request.phase, request.step_index) != ("syncing", event.step_index):
        return
    if not still_permitted(turn, request):
        return
    if request.kind == "open":
        turn.enter(request, "opening")
        return
    step = request.steps_left[0]
    for arm in step.receivers:
        goal = Goal(turn.new_id("goal"), request.id, arm, bool(step.grip), turn.now, turn.now)
        turn.state.goals[goal.id] = goal
        turn.effects.append(Send(goal, request.step_index))
    turn.enter(request, "moving")


def still_permitted(turn: Turn, request: Request) -> bool:
    """Ends the request as failed if it is not."""
    try:
        if request.kind == "open":
            permits.opening(turn.state, turn.now, request.agent)
        else:
            permits.sending(turn.state, turn.now, request)
    except Refusal as refusal:
        turn.end(request, Ending("failed", refusal.detail, refusal.code))
        return False
    return True
