"""Finds every step that a request can take, by running the rules on synthetic time."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.rules import events
from hardware_guard_ros.rules.effects import Changed
from support.synthetic import AGENT, OPERATOR, Guard, move

Act = Callable[[Guard, str], object]


def _arrive(guard: Guard, request: str) -> None:
    step = guard.state.requests[request].steps_left[0]
    guard.end_goal("left", positions=step.targets["left"])


def _stand(guard: Guard, _: str) -> None:
    guard.end_goal("left", "cancelled")
    guard.tick(0.3)


def _break_audit(guard: Guard, _: str) -> None:
    guard.audit_fault = "full"
    guard.tick()


def _fail(guard: Guard, _: str) -> None:
    guard.silent.add("left")
    guard.tick(0.3)


# What can happen, and the one phase in which it can if there is one.
ACTS: dict[str, tuple[Act, str | None]] = {
    "approved": (lambda g, r: g.approve(r, sync=False), "waiting"),
    "denied": (lambda g, r: g.send(events.Deny(OPERATOR, r)), "waiting"),
    "no answer in time": (lambda g, _: g.tick(61), "waiting"),
    "intent on disk": (
        lambda g, r: g.send(events.IntentSynced(r, g.requests[r].step_index)),
        "syncing",
    ),
    "the sentinel watches": (lambda g, _: g.tick(), "opening"),
    "target reached": (_arrive, "moving"),
    "goal fails": (lambda g, _: g.end_goal("left", "aborted"), "moving"),
    "standstill": (_stand, "halting"),
    "cancel": (lambda g, r: g.send(events.Cancel(AGENT, r)), None),
    "close": (lambda g, _: g.send(events.Close(AGENT)), None),
    "stop": (lambda g, _: g.stop(), None),
    "watchdog": (_fail, None),
    "audit fails": (_break_audit, None),
}


def _asked() -> Iterator[tuple[Guard, str]]:
    yield (guard := Guard().open()), guard.ask(move("left"), move("left", to=0.5))
    yield (guard := Guard()), guard.ask_open()
    yield (guard := Guard()), guard.send(events.AskReset(AGENT, guard.stop(), "reset"))


def steps() -> dict[tuple[str, str], list[str]]:
    """From a phase to the next, or to an outcome: what leads there."""
    found, ahead = defaultdict[tuple[str, str], list[str]](list), list(_asked())
    while ahead:
        before, request = ahead.pop(0)
        phase = before.outcome(request)
        for name, (act, only_in) in ACTS.items():
            guard = copy.deepcopy(before)
            with suppress(Refusal):
                if only_in in (None, phase):
                    act(guard, request)
            new = guard.effects[len(before.effects) :]
            if any(isinstance(each, Changed) and each.request.id == request for each in new):
                if name not in found[phase, guard.outcome(request)]:
                    found[phase, guard.outcome(request)].append(name)
                if request in guard.state.requests:
                    ahead.append((guard, request))
    return found
