"""SIGKILL and SIGSTOP of each process, at random instants of a motion."""

import contextlib
import signal
import threading
import time
from collections import Counter, defaultdict
from itertools import cycle, islice, product

import psutil

from hardware_guard_ros.errors import GuardError
from support.probe import until

TOLD_S = 0.3
BLOWS = list(product(("gateway", "sentinel", "controller"), (signal.SIGKILL, signal.SIGSTOP)))


def strike(stage, victim, number):
    """Returns when it fell."""
    stage.ask(speed=0.3)
    (shown,) = stage.operator.waiting()

    def approve():
        with contextlib.suppress(GuardError):
            stage.twin(stage.operator).answer(shown, True)

    process = psutil.Process(victim.pid)
    threading.Timer(0.01, approve).start()
    time.sleep(stage.random.uniform(*stage.random.choice(((0.005, 0.02), (0.02, 0.8)))))
    process.send_signal(number)
    return time.time()


def told_after_s(stage, fell_at):
    """Until each arm's controller has a cancel."""

    def first_cancels():
        first = {each["arm"]: each["time"] for each in reversed(stage.since(fell_at, "cancel"))}
        return len(first) == 2 and first

    return max(until(first_cancels).values()) - fell_at


def test_an_adopted_sentinel_that_hangs_is_replaced(stage):
    stage.end(stage.gateway, signal.SIGKILL)
    (orphan,) = stage.start_gateway().sentinels()
    orphan.send_signal(signal.SIGSTOP)
    until(lambda: set(stage.status()["sentinel_pids"]) - {orphan.pid}, 30)
    assert len(stage.recover().sentinels()) == 1


def test_whatever_dies_the_arms_halt_and_there_is_a_way_back(
    make_stage, lane, rounds, record_property
):
    stage = make_stage().start_faulty().start_gateway()
    told, blows = defaultdict(list), list(islice(cycle(BLOWS), lane, lane + rounds(200, 6)))
    stage.random.shuffle(blows)
    for name, number in blows:
        stage.recover()
        (sentinel,) = stage.sentinels()
        victim = {"gateway": stage.gateway, "sentinel": sentinel, "controller": stage.controller}[
            name
        ]
        fell_at = strike(stage, victim, number)
        if name != "controller":
            told[f"{name} {number.name} → cancel (s)"].append(
                told_s := told_after_s(stage, fell_at)
            )
            assert told_s <= TOLD_S or name != "gateway"
        if name != "gateway":
            stage.stop()
        time.sleep(stage.random.uniform(0, 0.5))
        if name == "sentinel":
            until(lambda gone=sentinel.pid: set(stage.status()["sentinel_pids"]) - {gone}, 30)
        elif number == signal.SIGSTOP:
            victim.send_signal(signal.SIGCONT)
        else:
            victim.expected = victim.wait()
            stage.start_gateway() if name == "gateway" else stage.start_faulty()
        assert stage.stop()
        assert stage.status()["session"] is None
    assert stage.wait(stage.recover().approve(stage.ask(0.1)))["state"] == "succeeded"
    assert len(stage.sentinels()) == 1
    judge = stage.judged()
    record_property(
        "kills", {**Counter(f"{name} {number.name}" for name, number in blows), **judge.figures}
    )
    for name, values in told.items():
        record_property(name, values)
