"""Gazebo's contact sensors judge what the gateway accepts and refuses."""

import numpy as np
import pytest

from hardware_guard_ros.demo.story import CROSS
from hardware_guard_ros.errors import Refusal
from support.cell import LIVE, refused
from support.probe import answered, trajectory_goal, until

MOTIONS = 10
# Low, and turned toward each other, so that many of the draws would collide.
LOW, HIGH = [0.5, -0.1, 0.8, -1.0, 0.3, -1.0], [1.7, 0.8, 1.8, 1.0, 1.5, 1.0]


def test_accepted_motions_touch_nothing_and_a_refused_one_would(make_world):
    world = make_world(sim={"objects": []}, limits={"motions_per_minute": 100})
    world.start_sim().start_gateway().open()
    random, refusals, clearances = np.random.default_rng(7), 0, []
    while len(clearances) < MOTIONS:
        left, right = random.uniform(LOW, HIGH, (2, 6))
        targets = {"left": [-left[0], *left[1:]], "right": list(right)}
        targets = {arm: list(map(float, target)) for arm, target in targets.items()}
        try:
            plan = world.agent.tool("move_joints", targets=targets)["plan"]
        except Refusal as refusal:
            refusals += refusal.code == "collision"
            continue
        ended = world.do("move_joints", targets=targets)
        assert ended["state"] == "succeeded", ended
        for arm, target in targets.items():
            reached = [world.probe.joints[name] for name in world.config.arms[arm].joints]
            assert reached == pytest.approx(target, abs=0.01)
        clearances.append(plan["min_clearance_m"])
    print(f"{refusals} refused; clearances {np.round(clearances, 3)}")
    assert refusals >= MOTIONS / 2
    assert min(clearances) < 0.04

    assert (
        world.do("move_joints", targets={"left": "home", "right": "home"})["state"] == "succeeded"
    )
    with refused("collision", "left_", "right_"):
        world.agent.tool("move_joints", targets=CROSS, **LIVE)
    world.agent.tool("hardware_guard_close")
    world.let_pass(0.5)
    assert world.contacts() == []

    arms = world.config.arms
    clients = {name: world.probe.action(arm.action) for name, arm in arms.items()}
    for name, client in clients.items():
        goal = trajectory_goal(arms[name].joints, (3.0, CROSS[name], [0] * 6))
        assert answered(client.send_goal_async(goal)).accepted
    first = until(world.contacts, 60)[0]
    assert {link.partition("_")[0] for link in first} == {"left", "right"}
    assert world.probe.joints["left_joint1"] < -0.5
