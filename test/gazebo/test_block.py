"""A block that nothing but friction holds."""

import numpy as np
import pytest
from std_msgs.msg import Bool

from hardware_guard_ros.demo.handover import BLOCK_M, PUT_DOWN_AT, STEPS
from support.cell import LIVE
from support.probe import until

LIFTED = 5  # steps, after which the left hand holds the block in the air
LIES_AT = [0.3, 0.2, BLOCK_M / 2]


def run(world, steps):
    ended = world.do("run_sequence", steps=steps)
    assert ended["state"] == "succeeded", ended


def tool(world, arm):
    return np.array(world.agent.tool("read_state")["arms"][arm]["tool_pose"]["position"])


def test_it_is_picked_kept_through_an_estop_handed_over_and_put_down(world):
    button = world.probe.button()
    assert world.track()[-1] == pytest.approx(LIES_AT, abs=1e-3)
    run(world, STEPS[:LIFTED])
    lifted = world.track()[-1]
    assert lifted[2] > 0.09

    request = world.approve(
        world.agent.tool("move_joints", targets={"left": {"left_joint1": 2.5}}, **LIVE)
    )
    until(lambda: np.linalg.norm(world.track()[-1] - lifted) > 0.05)
    button.publish(Bool(data=True))
    world.stop(confirmed=True)
    assert world.wait(request)["state"] == "cancelled"
    world.let_pass(3)
    assert world.track()[-1] == pytest.approx(tool(world, "left"), abs=0.003)
    assert world.track()[-1][2] > 0.09

    world.release(button)
    world.open()
    carried = len(world.track())
    run(world, STEPS[LIFTED:])
    track = world.track()[carried:]
    assert track[-1] == pytest.approx(PUT_DOWN_AT, abs=0.01)
    assert track[-1][2] == pytest.approx(BLOCK_M / 2, abs=1e-3)
    between_the_arms = track[np.abs(track[:, 1]) < 0.1]
    assert between_the_arms[:, 2].min() > 0.1
    fingers = [f"{arm}_finger_{side}" for arm in ("left", "right") for side in "ab"]
    assert set(map(frozenset, world.contacts())) == {frozenset([f, "object0"]) for f in fingers}


def test_it_falls_from_a_hand_that_opens(make_world):
    world = make_world().start_sim().start_gateway().open()
    run(world, STEPS[:LIFTED])
    assert world.track()[-1][2] > 0.09
    assert world.do("set_gripper", arm="left", position=0.04)["state"] == "succeeded"
    world.let_pass(1)
    assert world.track()[-1][2] == pytest.approx(BLOCK_M / 2, abs=1e-3)
