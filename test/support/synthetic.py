"""The rules on synthetic time, in a world that is healthy unless a test says otherwise."""

import math
from contextlib import contextmanager
from dataclasses import replace

import pytest

from hardware_guard_ros import rules
from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.rules import events, stops
from hardware_guard_ros.rules.effects import Changed, Record, Refuse, Send
from hardware_guard_ros.rules.facts import (
    ArmFacts,
    Caller,
    Grip,
    Plan,
    Policy,
    SentinelFacts,
    Step,
    Track,
    Watch,
    World,
)

AGENT, OTHER, OPERATOR = Caller("ann", "live"), Caller("bob", "live"), Caller("olga", "operator")
ARMS = ("left", "right")
WATCH = Watch(
    stale_s=0.25, still_rad=0.02, path_m=0.02, skew_s=0.05, no_progress_s=5, finger_range=0.04
)
POLICY = Policy(dict.fromkeys(ARMS, WATCH), True, True, 60, 12, 0.25)
THERE = (1.0, 0.0)
INSTANT = 2**-20


class Guard:
    def __init__(self, started=("clean", True), **policy):
        self.state = stops.initial(replace(POLICY, **policy), "boot")
        self.now = 4096.0  # from here to 8192, adding binary fractions is exact
        self.arms = {
            arm: ArmFacts(heard_at=self.now, positions=(0.0, 0.0), finger=0.04, controller=True)
            for arm in ARMS
        }
        self.sentinel = SentinelFacts(
            "s1",
            self.now,
            True,
            hears_us=True,
            owner="boot",
            reaches=frozenset(ARMS),
            inputs={"/e": "clear"},
        )
        self.other_sentinels = ()
        self.audit_fault = None
        self.ready_tools = self.unhalted = frozenset()
        self.silent = set()  # arms, or "sentinel"
        self.acknowledges = True
        self.effects = []
        self.requests = {}
        if started:
            self.send(events.Started(started[1], started[0]))
            self.tick()

    def step(self, event):
        self.state, effects = rules.step(self.state, event, self.now)
        self.effects += effects
        self.requests |= {e.request.id: e.request for e in effects if isinstance(e, Changed)}
        return effects

    def send(self, event):
        """Raises the refusal, or returns the id of the last request that changed."""
        effects = self.step(event)
        for effect in effects:
            if isinstance(effect, Refuse):
                raise effect.refusal
        return next((e.request.id for e in reversed(effects) if isinstance(e, Changed)), None)

    def tick(self, seconds=0.01):
        self.now += seconds
        for arm in set(ARMS) - self.silent:
            self.arms[arm] = replace(self.arms[arm], heard_at=self.now)
        if "sentinel" not in self.silent:
            session_id = self.state.watched_id if self.acknowledges else None
            self.sentinel = replace(self.sentinel, heard_at=self.now, session_id=session_id)
        sentinels = (self.sentinel, *(replace(s, heard_at=self.now) for s in self.other_sentinels))
        world = World(dict(self.arms), sentinels, self.audit_fault, self.ready_tools, self.unhalted)
        return self.step(events.Observed(world))

    def arm(self, name, seconds=0.01, **facts):
        self.arms[name] = replace(self.arms[name], **facts)
        return self.tick(seconds)

    def hear(self, **facts):
        self.sentinel = replace(self.sentinel, **facts)
        return self.tick()

    def track(self, arm, at_s, **facts):
        """Sets where the arm is on its goal's trajectory, without a tick."""
        fields = {"latest_s": at_s, "off_path_m": 0.0, "too_fast": None, "stamp_s": 0.0, **facts}
        self.arms[arm] = replace(self.arms[arm], track=Track(self.goal(arm), at_s, **fields))

    @property
    def sent(self):
        return [effect.goal for effect in self.effects if isinstance(effect, Send)]

    @property
    def cause(self):
        return self.state.stop and self.state.stop.causes[0]

    def goal(self, arm):
        return [goal.id for goal in self.sent if goal.arm == arm][-1]

    def outcome(self, request_id):
        request = self.requests[request_id]
        return request.ending.outcome if request.phase == "ended" else request.phase

    def assert_ended(self, request_id, outcome, code=None, *words):
        ending = self.requests[request_id].ending
        assert (self.outcome(request_id), ending and ending.code) == (outcome, code), ending
        assert says(ending.detail, *words), ending

    def assert_stopped(self, who, *words):
        """The latest stop and its record name who raised it, and why."""
        record = self.records("stop")[-1]
        assert record == {"who": who, "stop_id": self.state.stop.id, "detail": self.cause}
        assert says(self.cause, *words), self.cause

    def records(self, event):
        return [e.fields for e in self.effects if isinstance(e, Record) and e.event == event]

    def approve(self, request_id, sync=True):
        self.send(events.Approve(OPERATOR, request_id, self.requests[request_id].digest))
        if sync:
            self.send(events.IntentSynced(request_id, 0))
        return request_id

    def ask_open(self, caller=AGENT, arms=ARMS, duration_s=300):
        return self.send(events.AskOpen(caller, arms, duration_s, "open"))

    def open(self, **arguments):
        self.approve(self.ask_open(**arguments))
        self.tick()
        return self

    def plan(self, *steps, digest="plan"):
        others = self.state.motions()
        reserved = {arm for other in others for arm in other.arms}
        assumes = {arm: self.arms[arm].positions for arm in ARMS if arm not in reserved}
        return Plan(digest, steps, assumes, frozenset(other.id for other in others))

    def ask(self, *steps, caller=AGENT, confirmed=True):
        return self.send(events.AskMotion(caller, confirmed, self.plan(*(steps or [move()]))))

    def run(self, *steps):
        """Asked, approved, sent and accepted."""
        before = len(self.sent)
        request_id = self.approve(self.ask(*steps))
        for goal in self.sent[before:]:
            self.send(events.GoalAccepted(goal.id))
        return request_id

    def end_goal(self, arm, how="succeeded", **facts):
        self.arm(arm, **facts)
        self.send(events.GoalEnded(self.goal(arm), how))
        self.tick()

    def stop(self, cause="a test"):
        self.send(events.StopNow(cause, "test"))
        return self.state.stop.id

    def reset(self):
        self.send(events.Reset(OPERATOR, self.state.stop.id))


def move(*arms, to=1.0, duration_s=2.0):
    return Step(duration_s, dict.fromkeys(arms or ARMS, (to, 0.0)))


def grip(position=0.0, expect=None, arm="left"):
    return Step(1.0, grip=Grip(arm, position, expect))


def above(value):
    return math.nextafter(value, math.inf)


@contextmanager
def refused(code, *words):
    with pytest.raises(Refusal) as caught:
        yield
    assert caught.value.code == code, caught.value
    assert says(caught.value.detail, *words), caught.value


def says(text, *words):
    """A message is never empty and has no hole where a value should be."""
    return bool(text) and "None" not in text and all(word in text for word in words)
