"""Reaching, stopping and pausing, under physics."""

import time

import numpy as np
import pytest
from std_msgs.msg import Bool

from hardware_guard_ros.motion.robot import Posture
from support import files
from support.cell import LIVE, OUT, refused
from support.gazebo_cell import seconds
from support.probe import until

REACH = {"left": [0.5, 0.4, 1.3, 0.3, 1.2, -0.6], "right": [-0.5, 0.5, 1.1, -0.3, 1.0, 0.6]}
SWING = {"left": {"left_joint1": 2.8}, "right": {"right_joint1": -2.8}}
ROBOT = files.robot(files.shipped())


def positions(state, arm):
    return np.array([state.position[state.name.index(name)] for name in ROBOT.arms[arm].names])


def tool_travel_m(states, arm):
    posture = Posture(ROBOT)
    configurations = (ROBOT.configuration({arm: positions(state, arm)}) for state in states)
    points = [posture.set(q).tool(ROBOT.arms[arm]).translation.copy() for q in configurations]
    return np.linalg.norm(np.diff(points, axis=0), axis=1).sum()


def test_both_arms_reach_their_targets_on_the_worlds_clock(world):
    before = world.probe.states[-1]
    plan = world.agent.tool("move_joints", targets=REACH)["plan"]
    assert world.do("move_joints", targets=REACH)["state"] == "succeeded"
    world.let_pass(0.5)
    after = world.probe.states[-1]
    for arm, target in REACH.items():
        assert positions(before, arm) == pytest.approx(files.HOME, abs=1e-3)
        assert positions(after, arm) == pytest.approx(target, abs=1e-3)

    moving = [
        seconds(s.header.stamp) for s in list(world.probe.states) if abs(s.velocity[0]) > 1e-3
    ]
    moving = [at for at in moving if at > seconds(before.header.stamp)]
    assert moving[-1] - moving[0] == pytest.approx(plan["duration_s"], abs=0.1)
    world.let_pass(0.1)
    assert after.header.stamp in [tick.clock for tick in list(world.clock)]
    assert seconds(after.header.stamp) < 3600  # since the world began, not since 1970


def test_an_estop_halts_both_arms_within_a_short_distance(world):
    button, arm = world.probe.button(), ROBOT.arms["left"]
    request = world.in_mid_motion(SWING, speed=1)
    until(lambda: world.probe.states[-1].velocity[0] > 0.99 * arm.velocity[0])
    pressed = len(world.probe.states) - 1
    button.publish(Bool(data=True))
    world.stop(confirmed=True)
    world.let_pass(0.5)
    assert world.wait(request)["state"] == "cancelled"
    world.release(button)

    states = world.probe.states[pressed:]
    for name in ROBOT.arms:
        column = states[0].name.index(f"{name}_joint1")
        speeds = np.abs([state.velocity[column] for state in states])
        braking = np.flatnonzero(speeds > 0.98 * speeds[0])[-1]
        whole_m, braking_m = tool_travel_m(states, name), tool_travel_m(states[braking:], name)
        speed_m_s = tool_travel_m(states[:2], name) / np.ptp(
            [seconds(state.header.stamp) for state in states[:2]]
        )
        print(f"{name}: {whole_m:.4f} m from {speed_m_s:.2f} m/s, {braking_m:.4f} m of it braking")
        assert speed_m_s > 0.15
        assert speeds[-20:].max() < 1e-4
        # Braking is physics alone. The rest is the stop's way there, which load stretches.
        assert 0.001 < braking_m < 0.01
        assert whole_m < 0.1


def test_a_paused_world_moves_nothing_and_yields_no_success(world):
    request = world.in_mid_motion(OUT, speed=0.1)
    world.control("pause: true")
    try:
        assert "stale" in world.stop()["cause"]
        frozen, frozen_s = world.probe.joints, world.now_s
        time.sleep(1)
        assert (world.probe.joints, world.now_s) == (frozen, frozen_s)
        assert world.wait(request, 0)["state"] != "succeeded"
        assert not world.stop()["confirmed"]
        with refused("stopped"):
            world.agent.tool("move_joints", targets=OUT, **LIVE)
    finally:
        world.control("pause: false")

    world.stop(confirmed=True)
    world.let_pass(1)
    assert world.wait(request)["state"] in ("cancelled", "failed")
    assert world.probe.joints == pytest.approx(frozen, abs=0.005)
    assert 0.05 < frozen["left_joint1"] < 1.4


def test_a_reset_of_the_world_is_a_stop_and_the_arms_work_after_it(world):
    assert world.do("move_joints", targets=REACH)["state"] == "succeeded"
    before_s = world.now_s
    world.control("reset: {all: true}")
    until(lambda: world.now_s < before_s)
    world.stop(confirmed=True)
    world.let_pass(0.5)
    assert positions(world.probe.states[-1], "left") == pytest.approx(files.HOME, abs=1e-3)
    world.reset()
    assert world.open().do("move_joints", targets=REACH)["state"] == "succeeded"
    assert positions(world.probe.states[-1], "left") == pytest.approx(REACH["left"], abs=0.01)
