"""Seeded random two-arm motions, each put to the planner and then to the oracle."""

from collections import Counter

import numpy as np

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.motion.asks import MoveJoints
from hardware_guard_ros.motion.planner import Planner
from support import files
from support.oracle import SPARE_M, STEP_RAD, Oracle, scene

ZONES = [
    {"name": "sheet", "center": [0.45, 0.0, 0.25], "size": [0.3, 0.001, 0.5]},
    {"name": "lamp", "center": [0.1, 0.0, 0.8], "size": [0.1, 0.1, 0.1]},
]


def campaign(config, count, seed):
    """Returns the counts, and the motions that were judged wrongly."""
    robot = files.robot({**config, "keep_out": ZONES})
    planner, oracle, random = Planner(robot), Oracle(robot.config), np.random.default_rng(seed)
    counts, wrong = Counter(), []
    homes = scene(robot).positions

    def around(postures, spread):
        return {
            name: (postures[name] + random.uniform(-spread, spread, len(arm.joints))).clip(
                arm.lower, arm.upper
            )
            for name, arm in robot.arms.items()
        }

    while counts["motions"] < count:
        start = scene(robot, around(homes, random.choice([0.4, 1.2])))
        first = np.concatenate(list(start.positions.values()))
        if oracle.closer_than([first]) or oracle.closer_than([first], 0.025, roomy_only=True):
            continue
        ends = around(start.positions, random.choice([0.3, 0.8, 2.0]))
        last = np.concatenate(list(ends.values()))
        counts["motions"] += 1
        line = np.linspace(first, last, int(np.abs(last - first).max() / STEP_RAD) + 2)
        roomy = not (
            oracle.closer_than(line[::-8], SPARE_M, roomy_only=True)
            or oracle.closer_than(line[::-8])
        )
        counts["with 8 cm to spare"] += roomy
        try:
            (move,) = planner.plan(
                [MoveJoints({n: q.tolist() for n, q in ends.items()})], 1, start
            ).steps
        except Refusal as refusal:
            counts["refused"] += 1
            counts["refused with 8 cm to spare"] += roomy
            wrong += [refusal.detail] * roomy
            continue
        hit = oracle.closer_than(oracle.rows(move, start, random.choice([-0.05, 0, 0.05])))
        counts["accepted"] += 1
        counts["accepted and colliding"] += bool(hit)
        wrong += [(hit, first.tolist(), last.tolist())] * bool(hit)
    return counts, wrong
