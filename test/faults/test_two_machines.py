"""Controllers and sentinel on one host, the gateway on another, and a link that fails."""

import contextlib
import time

import pytest

from hardware_guard_ros.errors import Refusal
from support.cell import COMMAND
from support.hosts import Hosts
from support.probe import until

BOTH = ("robot", "desk")


@pytest.fixture
def hosts():
    made = Hosts()
    yield made
    made.close()


@pytest.fixture
def apart(hosts, make_stage):
    stage = make_stage()
    stage.env["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"  # the two hosts are all of it
    with hosts.on("robot"):
        stage.start_faulty().spawn(*COMMAND, "sentinel", stage.path)
    return stage.start_gateway("--no-sentinel")


def test_a_link_that_fails_in_mid_motion_halts_the_arms_and_nothing_resumes(
    hosts, apart, lane, rounds, record_property
):
    faults = [(BOTH, 0), (("robot",), 0), (("desk",), 0), ((), 0.4)]
    halted_s = []
    for index in range(rounds(48, 4)):
        request = apart.recover().moving()
        time.sleep(apart.random.uniform(0, 0.3))
        began, (hosts.cut, hosts.delay_s) = time.time(), faults[index % len(faults)]
        apart.stop()
        time.sleep(apart.random.uniform(0.6, 1.5))
        hosts.cut, hosts.delay_s = (), 0
        assert apart.wait(request)["state"] in ("failed", "cancelled")
        apart.stop(confirmed=True)
        time.sleep(0.3)
        halted_s.append(apart.since(began, "moved")[-1]["time"] - began)
        assert halted_s[-1] < 0.6, (faults[index % len(faults)], halted_s)
    apart.judged(grace_s=0.1)
    record_property("link fault → standstill (s)", halted_s)


def test_a_goal_that_a_cut_held_up_is_halted_when_it_arrives(hosts, apart):
    request = apart.recover().ask()
    hosts.cut = BOTH
    with contextlib.suppress(Refusal):
        apart.approve(request)
    apart.stop()
    time.sleep(1)
    hosts.cut = ()
    assert apart.wait(apart.recover().approve(apart.ask(0.1)))["state"] == "succeeded"
    assert apart.wait(request)["state"] in ("failed", "cancelled")
    apart.judged()


def test_a_slow_link_serves_until_a_stop_would_be_late(hosts, apart):
    hosts.delay_s = 0.02
    assert apart.wait(apart.recover().approve(apart.ask(0.3)))["state"] == "succeeded"
    while hosts.delay_s < 0.3:  # by steps too small to be a silence
        hosts.delay_s += 0.02
        time.sleep(0.1)
    assert "sentinel" in apart.stop()["cause"]
    time.sleep(1)
    assert not any(arm["ready"] for arm in apart.status()["arms"].values())
    hosts.delay_s = 0
    until(lambda: all(arm["ready"] for arm in apart.status()["arms"].values()))
    apart.recover().judged()
