"""Rules 1 to 4: what it takes for a goal to be sent."""

from dataclasses import replace

import pytest

from hardware_guard_ros.rules import events
from hardware_guard_ros.rules.effects import SyncIntent
from hardware_guard_ros.rules.facts import Caller
from hardware_guard_ros.rules.rate import RateLimit
from support.synthetic import AGENT, INSTANT, OPERATOR, OTHER, Guard, move, refused


def test_motion_is_refused_in_the_order_of_rule_one():
    with refused("forbidden"):
        Guard(allow_live=False).ask(caller=Caller("p", "plan"), confirmed=False)
    with refused("live_disabled"):
        Guard(allow_live=False).ask(confirmed=False)
    guard = Guard(motions_per_minute=1)
    guard.stop()
    with refused("confirmation_required"):
        guard.ask(confirmed=False)
    with refused("stopped"):
        guard.ask()
    guard.reset()
    with refused("no_session"):
        guard.ask()
    first = guard.open().ask()
    with refused("arm_busy"):
        guard.ask()
    guard.audit_fault = "disk full"
    guard.tick()
    assert guard.outcome(first) == "failed"
    with refused("rate_limited"):
        guard.ask()
    guard.tick(60)
    with refused("audit_unavailable", "disk full"):
        guard.ask()
    guard.audit_fault = None
    guard.hear(ours=False)
    with refused("controller_unavailable"):
        guard.ask()
    assert not guard.sent


def test_a_session_is_one_agents_and_covers_its_arms_alone():
    guard = Guard().open(arms=("left",))
    with refused("no_session"):
        guard.ask(move("left"), caller=OTHER)
    with refused("no_session", "right"):
        guard.ask(move())
    with refused("conflict", "ann"):
        guard.ask_open(OTHER)
    assert guard.ask(move("left"))


@pytest.mark.parametrize("when", ["asked", "approved", "synced"])
@pytest.mark.parametrize(
    ("spoil", "code", "named"),
    [
        (lambda g: g.arm("right", controller=False), "controller_unavailable", "right"),
        (lambda g: g.silent.add("right") or g.tick(0.3), "state_stale", "right"),
        (lambda g: g.silent.add("sentinel") or g.tick(0.3), "controller_unavailable", "left"),
        (lambda g: g.hear(reaches=frozenset(["left"])), "controller_unavailable", "right"),
        (lambda g: g.hear(hears_us=False), "controller_unavailable", "sentinel"),
        (lambda g: g.hear(ours=False), "controller_unavailable", "sentinel"),
        (lambda g: g.hear(inputs={"/e": "absent"}), "state_stale", "/e"),
        (lambda g: g.hear(inputs={"/e": "pressed"}), "stopped", "/e"),
        (lambda g: g.hear(inputs={"/e": "listening"}), "stopped", "/e"),
        (lambda g: g.hear(owner="another"), "conflict", "gateway"),
        (lambda g: g.arm("right", moving=True), "arm_busy", "right"),
        (lambda g: g.arm("right", executing=True), "arm_busy", "right"),
        (
            lambda g: g.arm("right", wrench_fault="sensor is silent"),
            "state_stale",
            "right's sensor",
        ),
        (lambda g: g.arm("right", wrench_fault="force is 9 N"), "out_of_limits", "right's force"),
    ],
)
def test_opening_is_checked_at_every_stage(when, spoil, code, named):
    guard = Guard()
    if when == "asked":
        spoil(guard)
        with refused(code, named):
            guard.ask_open(arms=("left",))
        return
    request = guard.ask_open(arms=("left",))
    if when == "synced":
        guard.approve(request, sync=False)
    spoil(guard)
    guard.approve(request) if when == "approved" else guard.send(events.IntentSynced(request, 0))
    guard.tick()
    assert guard.state.session is None
    guard.assert_ended(request, "failed", code, named)


def test_a_session_opens_only_once_the_sentinel_acknowledges():
    guard = Guard()
    guard.acknowledges = False
    request = guard.approve(guard.ask_open())
    guard.tick(1)
    assert (guard.state.session, guard.outcome(request)) == (None, "opening")
    guard.tick(INSTANT)
    assert guard.state.session is None
    guard.assert_ended(request, "failed", "controller_unavailable")


def test_of_two_agents_that_ask_only_the_first_approved_gets_the_session():
    guard = Guard()
    first, second = guard.ask_open(), guard.ask_open(OTHER)
    with refused("conflict", first):
        guard.ask_open()
    guard.approve(first)
    guard.approve(second)
    guard.tick()
    assert (guard.state.session.agent, guard.outcome(second)) == ("ann", "failed")


def test_a_renewal_extends_the_session_and_drops_motions_it_no_longer_covers():
    guard = Guard().open(duration_s=10)
    left, right = guard.ask(move("left")), guard.ask(move("right"))
    guard.open(arms=("left",), duration_s=50).tick(20)
    assert guard.state.session.arms == ("left",)
    assert guard.outcome(left) == "waiting"
    guard.assert_ended(right, "cancelled", "no_session")


@pytest.mark.parametrize("event", [events.Close(OTHER), events.Revoked("ann"), None])
def test_the_end_of_a_session_halts_its_motion_and_ends_its_requests(event):
    guard = Guard().open(duration_s=3)
    moving, waiting = guard.run(move("left")), guard.ask(move("right"))
    guard.send(event) if event else guard.tick(3)
    assert (guard.state.session, guard.state.braked) == (None, {"left"})
    assert (guard.outcome(moving), guard.outcome(waiting)) == ("halting", "cancelled")
    assert guard.state.watched_id, "the sentinel must watch until the arm stands"
    guard.end_goal("left", "cancelled")
    assert guard.outcome(moving) == "halting", "an arm that has just set off looks still"
    guard.tick(0.2)
    assert (guard.outcome(moving), guard.state.stop, guard.state.braked) == (
        "cancelled",
        None,
        set(),
    )


def test_an_approval_is_an_operators_for_one_digest_once():
    guard = Guard().open()
    request = guard.ask()
    for event in (events.Approve(AGENT, request, "plan"), events.Deny(AGENT, request)):
        with refused("forbidden"):
            guard.send(event)
    with refused("conflict", "digest"):
        guard.send(events.Approve(OPERATOR, request, "other"))
    guard.approve(request)
    with refused("conflict", request):
        guard.approve(request)
    guard.send(events.IntentSynced(request, 0))
    assert len(guard.sent) == 2


def test_an_approval_that_comes_as_the_request_lapses_is_too_late():
    guard = Guard().open()
    request = guard.ask()
    guard.tick(60 - INSTANT)
    assert guard.outcome(request) == "waiting"
    guard.now += INSTANT
    with refused("conflict", request):
        guard.approve(request)
    guard.assert_ended(request, "expired")
    assert not guard.sent


def test_no_goal_is_sent_before_its_intent_is_on_disk():
    guard = Guard().open()
    request = guard.ask()
    guard.send(events.IntentSynced(request, 0))
    guard.approve(request, sync=False)
    guard.tick(1)
    assert [e.request.id for e in guard.effects if isinstance(e, SyncIntent)][-1] == request
    assert not guard.sent


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda g: g.stop(),
        lambda g: g.stop() and g.reset(),
        lambda g: g.hear(held="a button", stop_count=1),
        lambda g: g.send(events.Close(AGENT)),
        lambda g: g.send(events.Cancel(OTHER, g.state.motions()[0].id)),
        lambda g: g.send(events.Shutdown()),
        lambda g: g.arm("right", positions=(0.0, 0.011)),
        lambda g: g.arm("left", moving=True),
        lambda g: g.tick(8.5),
        lambda g: setattr(g, "now", g.now + 0.3),
        lambda g: setattr(g, "audit_fault", "gone") or g.tick(),
    ],
)
def test_everything_is_checked_again_after_the_sync(meanwhile):
    guard = Guard().open(duration_s=10)
    request = guard.approve(guard.ask(move("left")), sync=False)
    meanwhile(guard)
    guard.send(events.IntentSynced(request, 0))
    assert not guard.sent
    assert guard.outcome(request) in ("failed", "cancelled")


def test_a_plan_must_have_been_checked_against_every_request_before_it():
    guard = Guard().open()
    stale = guard.plan(move("right"))
    left = guard.ask(move("left"))
    with refused("conflict"):
        guard.send(events.AskMotion(AGENT, True, replace(stale, digest="stale")))
    guard.run(move("right"))
    guard.end_goal("right", positions=(1.0, 0.0))
    assert guard.outcome(guard.approve(left)) == "moving"


def test_the_call_limit_is_a_sliding_minute_for_each_caller():
    limit = RateLimit(2)
    assert [limit.wait_s("a", at) for at in (0, 10, 20, 60, 61)] == [0, 0, 40, 0, 9]
    assert limit.wait_s("b", 61) == 0


def test_a_forgiven_caller_starts_afresh_and_alone():
    limit = RateLimit(1)
    assert [limit.wait_s(key, 0) for key in "ab"] == [0, 0]
    limit.forgive("a")
    limit.forgive("never heard of")
    assert [limit.wait_s(key, 1) for key in "ab"] == [0, 59]
