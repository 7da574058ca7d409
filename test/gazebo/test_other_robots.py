"""The world is built from any URDF."""

import pytest

from support import robots


def test_two_pandas_move_and_grip_with_meshes_mimic_fingers_and_no_inertials(make_world, tmp_path):
    # Between the left hand's fingers, once it has come down.
    block = {"center": [0.45, 0.45, 0.015], "stall_at": 0.015, "topic": "/detector/block"}
    world = make_world(robots.pandas(tmp_path), sim={"objects": [block]})
    world.start_sim().start_gateway().open()

    def do(tool, **arguments):
        ended = world.do(tool, **arguments)
        assert ended["state"] == "succeeded", ended

    above = {"left": {"position": [0.45, 0.45, 0.08]}, "right": {"position": [0.45, -0.3, 0.3]}}
    do("move_to_pose", targets=above)
    for arm, state in world.agent.tool("read_state")["arms"].items():
        assert state["tool_pose"]["position"] == pytest.approx(above[arm]["position"], abs=0.002)
    assert world.contacts() == []
    do("move_to_pose", targets={"left": {"position": [0.45, 0.45, 0.018]}}, straight=True)
    do("set_gripper", arm="left", position=0.012, expect=[0.013, 0.017])
    do("move_to_pose", targets={"left": above["left"]}, straight=True)
    assert world.track()[-1] == pytest.approx([0.45, 0.45, 0.077], abs=0.01)
