"""A quick sample of the campaign that `make bench` runs in full, and the acceptance sequences."""

import pytest

from hardware_guard_ros.demo import handover
from hardware_guard_ros.motion.plan import Move
from support import robots
from support.campaign import campaign
from support.oracle import Oracle
from support.planning import Desk


@pytest.mark.parametrize("make", [robots.shipped, robots.pandas, robots.trossen])
def test_no_colliding_plan_is_accepted_and_few_roomy_ones_refused(make, tmp_path):
    counts, wrong = campaign(make(tmp_path), 150, seed=1)
    assert counts["accepted and colliding"] == 0, wrong
    assert counts["refused with 8 cm to spare"] <= 0.02 * counts["with 8 cm to spare"], wrong
    assert min(counts["accepted"], counts["refused"], counts["with 8 cm to spare"]) >= 20, counts


@pytest.mark.parametrize(
    ("make", "steps"), [(robots.shipped, handover.STEPS), (robots.trossen, robots.TROSSEN_HANDOVER)]
)
def test_a_handover_touches_nothing(make, steps):
    desk = Desk(make()).at(left="rest", right="rest")
    motion, oracle = desk.plan("run_sequence", steps=steps), Oracle(desk.robot.config)
    for step, before in zip(motion.steps, motion.scenes, strict=False):
        if isinstance(step, Move):
            finger = min(low for low, _ in before.fingers.values())
            assert oracle.closer_than(oracle.rows(step, before), finger=finger) is None
    assert not motion.scenes[-1].holding
