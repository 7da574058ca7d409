"""The classes of call, and who may make them."""

import pytest

from hardware_guard_ros.rules import events, permits
from hardware_guard_ros.rules.facts import Caller
from support.synthetic import OPERATOR, Guard, refused


@pytest.mark.parametrize(
    ("access", "risks"),
    [
        ("read", {"read", "stop"}),
        ("plan", {"read", "stop", "plan"}),
        ("live", {"read", "stop", "plan", "motion"}),
        ("operator", {"read", "stop", "plan"}),
    ],
)
def test_everyone_may_stop_and_only_a_live_agent_may_ask_for_motion(access, risks):
    classes = ("read", "stop", "plan", "motion")
    assert {risk for risk in classes if permits.may_call(Caller("c", access), risk)} == risks


@pytest.mark.parametrize(
    ("at_most", "becomes"),
    [
        ("live", ["read", "plan", "live", "operator"]),
        ("plan", ["read", "plan", "plan", "operator"]),
        ("read", ["read", "read", "read", "operator"]),
        ("mistyped", ["read", "read", "read", "operator"]),
    ],
)
def test_an_agent_can_lower_its_access_and_never_raise_it(at_most, becomes):
    callers = [Caller("c", access) for access in ("read", "plan", "live", "operator")]
    assert [permits.lowered(c, at_most) for c in callers] == [Caller("c", a) for a in becomes]


@pytest.mark.parametrize(
    "ask",
    [
        lambda g, caller: g.ask_open(caller),
        lambda g, caller: g.send(events.AskReset(caller, g.stop(), "reset")),
    ],
)
def test_asking_for_a_session_or_a_reset_needs_live_access_and_live_mode(ask):
    for caller in (Caller("pat", "plan"), OPERATOR):
        with refused("forbidden", f"{caller.access} access", "motion calls"):
            ask(Guard(), caller)
    with refused("live_disabled"):
        ask(Guard(allow_live=False), Caller("ann", "live"))
