"""Every event in any order. The invariants are judged from events and effects alone."""

import copy
from collections import Counter
from contextlib import suppress

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.rules import events
from hardware_guard_ros.rules.effects import Brake, Changed, Record, Refuse, Send, SyncIntent
from hardware_guard_ros.rules.facts import Caller, Grip, Step
from support.synthetic import AGENT, ARMS, OPERATOR, OTHER, Guard, move

CALLERS = [AGENT, OTHER, OPERATOR, Caller("pat", "plan"), Caller("rea", "read")]
STEPS = [move("left"), move("right"), move(), Step(1.0, grip=Grip("left", 0.0))]
seen = Counter()


def mostly(usual, *others):
    return st.sampled_from([usual] * 2 * len(others) + list(others))


class Witness(Guard):
    """Keeps its own account of what was granted, and checks every effect against it."""

    def __init__(self, *arguments, **policy):
        self.asks, self.approvals, self.intents, self.on_disk = {}, Counter(), set(), set()
        self.goals_of, self.flying = Counter(), {}
        self.stopped, self.braked, self.grant, self.sentinel_stops = True, frozenset(), None, 0
        super().__init__(*arguments, **policy)

    def step(self, event):
        before, kept = self.state, copy.copy(self.state.copy())
        effects = super().step(event)
        assert before == kept, "step changed the state that it was given"
        refused = any(isinstance(effect, Refuse) for effect in effects)
        self._note(event, refused, effects)
        for effect in effects:
            self._check(event, effect)
        assert (self.state.stop is not None) == self.stopped
        assert self.braked == self.state.braked
        assert not (self.stopped and (self.state.session or self.state.motions()))
        return effects

    def _note(self, event, refused, effects):
        match event:
            case events.Started(synced, before):
                self.stopped = not (synced and before in ("clean", "first_use"))
            case events.AskOpen() | events.AskReset() | events.AskMotion() if not refused:
                request = [e.request for e in effects if isinstance(e, Changed)][-1]
                self.asks[request.id] = (event, self.now)
            case events.Approve(caller, request_id, digest) if not refused:
                ask, asked_at = self.asks[request_id]
                assert caller.access == "operator"
                assert digest == (
                    ask.plan.digest if isinstance(ask, events.AskMotion) else ask.digest
                )
                assert self.now < asked_at + 60
                self.approvals[request_id] += 1
                assert self.approvals[request_id] == 1, "an approval was taken twice"
            case events.IntentSynced(request_id, index) if (request_id, index) in self.intents:
                self.on_disk.add((request_id, index))
            case events.GoalAccepted(goal_id) if goal_id in self.flying:
                if self.flying[goal_id].gripper and self.stopped:
                    del self.flying[goal_id]  # it was cancelled, or it holds something
            case events.GoalEnded(goal_id):
                self.flying.pop(goal_id, None)
            case events.StopNow():
                assert effects[0] == Brake(frozenset(ARMS))
                self._stop()
            case events.Close() | events.Shutdown():
                self.grant = None
            case events.Observed(world) if world.sentinels[0].stop_count > self.sentinel_stops:
                self.sentinel_stops = world.sentinels[0].stop_count
                self._stop()

    def _stop(self):
        self.stopped, self.grant = True, None
        self.intents.clear()
        self.on_disk.clear()

    def _check(self, event, effect):
        match effect:
            case Brake(arms):
                self.braked = arms
            case Record("stop"):
                self._stop()
            case Record("reset", fields):
                assert isinstance(event, events.Reset | events.Approve)
                assert event.caller.access == "operator"
                named = event if isinstance(event, events.Reset) else self.asks[event.request_id][0]
                assert named.stop_id == fields["stop_id"]
                assert "pressed" not in self.sentinel.inputs.values() or "sentinel" in self.silent
                self.stopped = False
                seen["reset"] += 1
            case SyncIntent(request):
                assert self.approvals[request.id] == 1
                self.intents.add((request.id, request.step_index))
            case Changed(request) if request.kind == "open" and request.phase == "ended":
                if request.ending.outcome == "succeeded":
                    ask = self.asks[request.id][0]
                    assert (request.id, 0) in self.on_disk
                    self.grant = (ask.caller, set(ask.arms), self.now + ask.duration_s)
            case Send(goal, index):
                self._check_goal(goal, index)

    def _check_goal(self, goal, index):
        ask = self.asks[goal.request_id][0]
        assert self.state.policy.allow_live
        assert not self.stopped
        assert goal.arm not in self.braked
        assert (ask.caller.access, ask.confirmed) == ("live", True)
        assert self.grant, "a goal without a session"
        agent, arms, ends_at = self.grant
        assert (agent, goal.arm in arms) == (ask.caller, True)
        assert self.now + ask.plan.steps[index].duration_s < ends_at
        assert self.approvals[goal.request_id] == 1
        assert (goal.request_id, index) in self.on_disk
        assert self.state.world.audit_fault is None
        self.goals_of[goal.request_id, index, goal.arm] += 1
        assert self.goals_of[goal.request_id, index, goal.arm] == 1, "an approval was used twice"
        others = [each for each in self.flying.values() if each.arm == goal.arm]
        # A grip that was left holding outlasts its own request.
        assert all(each.gripper and each.request_id not in self.state.requests for each in others)
        self.flying[goal.id] = goal
        seen["goal"] += 1
        seen["later step"] += index > 0


class AnyOrder(RuleBasedStateMachine):
    @initialize(
        before=mostly("clean", "idle_crash", "unknown"),
        allow_live=mostly(True, False),
        share=st.booleans(),
    )
    def start(self, before, allow_live, share):
        self.guard = Witness((before, True), allow_live=allow_live, share_arms=share)
        with suppress(Refusal):
            self.guard.open()

    def request(self, back):
        known = [*self.guard.requests] or ["none"]
        return known[-1 - back % len(known)]

    @rule(caller=mostly(AGENT, *CALLERS), arms=mostly(ARMS, ("left",)), length=mostly(300, 3))
    def ask_open(self, caller, arms, length):
        self.guard.step(events.AskOpen(caller, arms, length, "open"))

    @rule(caller=mostly(AGENT, *CALLERS), right=st.booleans())
    def ask_reset(self, caller, right):
        stop = self.guard.state.stop
        self.guard.step(events.AskReset(caller, stop.id if stop and right else "old", "reset"))

    @rule(
        caller=mostly(AGENT, *CALLERS),
        confirmed=mostly(True, False),
        steps=st.lists(st.sampled_from(STEPS), min_size=1, max_size=2),
        further=st.integers(0, 2),
    )
    def ask_motion(self, caller, confirmed, steps, further):
        """Often with what usually follows, so that runs get deep."""
        plan = self.guard.plan(*steps, digest=f"plan{len(self.guard.asks)}")
        self.guard.step(events.AskMotion(caller, confirmed, plan))
        if further > 0:
            self.approve(OPERATOR, 0, True)
        if further > 1:
            self.sync(0, 0)

    @rule(caller=mostly(OPERATOR, *CALLERS), back=mostly(0, 1, 2), right=mostly(True, False))
    def approve(self, caller, back, right):
        request = self.guard.requests.get(self.request(back))
        digest = request.digest if request and right else "wrong"
        self.guard.step(events.Approve(caller, self.request(back), digest))

    @rule(back=mostly(0, 1, 2), index=st.integers(0, 1))
    def sync(self, back, index):
        # The disk can only answer what it was asked, though late or twice.
        if any(
            isinstance(e, SyncIntent)
            and (e.request.id, e.request.step_index) == (self.request(back), index)
            for e in self.guard.effects
        ):
            self.guard.step(events.IntentSynced(self.request(back), index))

    @rule(
        kind=st.sampled_from([events.Deny, events.Cancel]),
        caller=st.sampled_from(CALLERS),
        back=mostly(0, 1),
    )
    def withdraw(self, kind, caller, back):
        self.guard.step(kind(caller, self.request(back)))

    @rule(
        back=st.integers(0, 3),
        how=st.sampled_from(
            [None, "succeeded", "stalled", "rejected", "aborted", "cancelled", "lost"]
        ),
    )
    def answer(self, back, how):
        if sent := self.guard.sent:
            goal_id = sent[-1 - back % len(sent)].id
            self.guard.step(events.GoalEnded(goal_id, how) if how else events.GoalAccepted(goal_id))

    @rule(steps=st.lists(st.sampled_from(STEPS), min_size=1, max_size=2), further=st.integers(0, 2))
    def recover_and_ask(self, steps, further):
        """Without this, most runs would sit stopped after their first fault."""
        self.world(None)
        if self.guard.state.stop:
            self.arrive()
            self.reset(OPERATOR, True, False)
        if not self.guard.state.session:
            with suppress(Refusal):
                self.guard.open()
        self.ask_motion(AGENT, True, steps, 2 - further)

    @rule()
    def arrive(self):
        for goal in list(self.guard.flying.values()):
            there = {"finger": 0.0} if goal.gripper else {"positions": (1.0, 0.0)}
            self.guard.arm(goal.arm, **there)
            self.guard.step(events.GoalEnded(goal.id, "succeeded"))
        self.guard.tick()
        self.sync(0, 1)

    @rule(
        event=st.sampled_from(
            [
                events.StopNow("a stop", "test"),
                events.Close(OTHER),
                events.Revoked("ann"),
                events.Revoked("bob"),
                events.ForeignGoal("left"),
                events.Shutdown(),
            ]
        )
    )
    def interrupt(self, event):
        self.guard.step(event)

    @rule(caller=mostly(OPERATOR, *CALLERS), right=mostly(True, False), reopen=st.booleans())
    def reset(self, caller, right, reopen):
        stop = self.guard.state.stop
        self.guard.step(events.Reset(caller, stop.id if stop and right else "old"))
        with suppress(Refusal):
            reopen and self.guard.open()

    @rule(seconds=mostly(0.01, 0.3, 1.5, 6, 61), looks=mostly(True, False))
    def wait(self, seconds, looks):
        self.guard.now += seconds
        if looks:
            self.guard.tick(0)

    @rule(
        fault=st.sampled_from(
            ["press", "audit", "moving", "left", "sentinel", "controller", None, None]
        )
    )
    def world(self, fault):
        guard = self.guard
        guard.audit_fault = "full" if fault == "audit" else None
        guard.silent = {fault} & {"left", "sentinel"}
        guard.arm("right", moving=fault == "moving", controller=fault != "controller")
        if fault == "press":
            guard.hear(
                held="a button", stop_count=guard.sentinel.stop_count + 1, inputs={"/e": "pressed"}
            )
        else:
            guard.hear(inputs={"/e": "clear"})


def test_no_order_of_events_breaks_the_rules():
    chosen = settings(
        max_examples=300, stateful_step_count=40, derandomize=True, deadline=None, database=None
    )
    run_state_machine_as_test(AnyOrder, settings=chosen)
    assert min(seen["goal"], seen["reset"]) > 50, seen
    assert seen["later step"], seen
