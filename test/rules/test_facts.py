"""What has not been said or heard permits nothing."""

import math
from dataclasses import MISSING, fields

import pytest

from hardware_guard_ros.rules import facts
from hardware_guard_ros.rules.vigil import Orders

NOTHING = frozenset()


def defaults(kind):
    made = {f.name: f.default_factory() for f in fields(kind) if f.default_factory is not MISSING}
    return made | {f.name: f.default for f in fields(kind) if f.default is not MISSING}


def test_an_arm_that_was_never_heard_is_stale_and_has_no_controller():
    assert defaults(facts.ArmFacts) == {
        "heard_at": -math.inf,
        "positions": (),
        **dict.fromkeys(("controller", "moving", "finger_moving", "executing"), False),
        **dict.fromkeys(("finger", "too_fast", "wrench_fault", "track")),
    }


def test_a_sentinel_vouches_only_for_what_it_says():
    assert defaults(facts.SentinelFacts) == {
        "hears_us": False,
        "reaches": NOTHING,
        "inputs": {},
        "stop_count": 0,
        **dict.fromkeys(("held", "owner", "session_id")),
    }


def test_a_gateway_orders_and_releases_only_what_it_says():
    assert defaults(Orders) == {
        "brake": False,
        "leaving": False,
        "session_id": None,
        "released": {},
    }


def test_no_sentinel_or_tool_is_there_until_it_is_seen():
    assert facts.World({}) == facts.World({}, (), None, NOTHING, NOTHING)


def test_a_plan_does_and_clears_only_what_it_names():
    assert defaults(facts.Step) == {"targets": {}, "grip": None, "use": None}
    assert defaults(facts.Grip) == {"expect": None}
    assert defaults(facts.Plan) == {"beside": NOTHING}


def test_a_finger_of_unknown_range_has_no_tolerance():
    assert defaults(facts.Watch) == {"finger_range": 0}


def test_positions_with_a_joint_missing_are_never_compared():
    with pytest.raises(ValueError, match="shorter"):
        facts.gap((0.0, 1.0), (0.0,))
