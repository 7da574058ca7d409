"""The sentinel's decisions."""

from dataclasses import replace

import pytest

from hardware_guard_ros.rules.vigil import Orders, Vigil, hear, stop, tick
from support.synthetic import INSTANT

IDLE = Orders("g1", started=1.0, allow_live=True)
LIVE, BRAKING = replace(IDLE, session_id="s"), replace(IDLE, brake=True)
FRESH = Vigil("me", allow_live=True, heartbeat_s=0.25)


@pytest.mark.parametrize(("orders", "brakes"), [(IDLE, False), (LIVE, True), (BRAKING, True)])
def test_a_gateways_session_or_brake_outlives_it(orders, brakes):
    vigil = hear(FRESH, orders, 0, True)
    assert tick(vigil, 0.25, True).held is None
    for gone in (tick(vigil, 0.26, True), hear(vigil, replace(orders, leaving=True), 0.1, True)):
        assert gone.braking == brakes
        assert hear(gone, Orders("g2", 2.0, True), 1, True).braking == brakes


@pytest.mark.parametrize(
    ("released", "clear", "brakes"),
    [
        ({"me": 2}, True, False),
        ({"me": 2}, False, True),
        ({"me": 1}, True, True),
        ({"you": 2}, True, True),
    ],
)
def test_it_lets_go_only_for_its_exact_stop_with_clear_inputs(released, clear, brakes):
    vigil = stop(stop(FRESH, "one"), "two")
    assert hear(vigil, replace(IDLE, released=released), 0, clear).braking == brakes


def test_it_acknowledges_no_session_while_it_holds_a_stop():
    vigil = hear(FRESH, LIVE, 0, True)
    assert (vigil.session_id, stop(vigil, "now").session_id) == ("s", None)


def test_one_gateway_may_go_live_and_a_live_one_is_not_displaced():
    older, reader = Orders("g0", 0.5, True, session_id="x"), Orders("r", 0.1, False)
    assert hear(hear(FRESH, reader, 0, True), IDLE, 0, True).owner == "g1"
    assert hear(hear(FRESH, IDLE, 0, True), older, 0, True).owner == "g0"
    assert hear(hear(FRESH, LIVE, 0, True), older, 0, True).session_id == "s"


def test_without_live_mode_it_brakes_until_standstill_and_keeps_the_stop():
    vigil = stop(replace(FRESH, allow_live=False), "now")
    assert tick(vigil, 1, False).braking
    vigil = tick(vigil, 1, True)
    assert (vigil.braking, vigil.held, stop(vigil, "again").braking) == (False, "now", True)


def test_in_live_mode_a_stop_brakes_at_once_and_past_standstill():
    vigil = stop(FRESH, "now")
    assert (vigil.braking, tick(vigil, 1, True).braking) == (True, True)


def test_any_gateway_can_order_the_brake_and_then_no_session_is_acknowledged():
    vigil = hear(hear(FRESH, LIVE, 0, True), replace(BRAKING, boot_id="g2"), 0, True)
    assert (vigil.braking, vigil.held, vigil.owner, vigil.session_id) == (True, None, "g1", None)


def test_a_stop_that_no_longer_brakes_still_bars_a_session():
    vigil = tick(stop(hear(replace(FRESH, allow_live=False), LIVE, 0, True), "now"), 0, True)
    assert (vigil.braking, vigil.session_id) == (False, None)


def test_a_silent_gateway_is_lost_once_and_the_next_one_becomes_the_owner():
    vigil = hear(hear(FRESH, LIVE, 8, True), Orders("g2", 2.0, True), 8.125, True)
    assert tick(vigil, 8.25, True) == vigil
    vigil = tick(tick(vigil, 8.25 + INSTANT, True), 8.3, True)
    assert (vigil.owner, vigil.stop_count, "heartbeat" in vigil.held) == ("g2", 1, True)


def test_with_no_gateway_there_is_no_owner_and_no_session():
    for vigil in (FRESH, tick(hear(FRESH, IDLE, 0, True), 1, True)):
        assert (vigil.owner, vigil.session_id, vigil.braking) == (None, None, False)
