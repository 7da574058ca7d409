"""Each shipped example, unchanged but for allow_live, on the sim under its maker's names."""

import pytest
from std_msgs.msg import String

from hardware_guard_ros import config as configs
from hardware_guard_ros.ros.messages import interface
from support import files, stand_ins
from support.cell import LIVE
from support.probe import QOS, until

DESCRIPTIONS = {
    "openarm": {"/robot_description": stand_ins.openarm()},
    "trossen": {
        f"/trossen_arm_{n}/robot_description": stand_ins.trossen(f"trossen_arm_{n}/") for n in "12"
    },
    "two_urs": {f"/{s}/robot_description": stand_ins.ur(f"{s}_") for s in ("left", "right")},
    "two_frankas": {f"/{s}/robot_description": stand_ins.franka() for s in ("left", "right")},
}
# A button, a protective stop, and the user stop.
PRESSES = {"openarm": True, "trossen": True, "two_urs": 3, "two_frankas": 5}


def test_every_example_is_tested_and_has_live_mode_off():
    examples = sorted((files.ROOT / "config" / "examples").glob("*.yaml"))
    assert {path.stem for path in examples} == DESCRIPTIONS.keys()
    assert not any(configs.load(path).allow_live for path in examples)


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_it_checks_moves_and_stops_at_its_makers_signal(make_cell, name):
    cell = make_cell(configs.read_yaml(files.ROOT / "config" / "examples" / f"{name}.yaml"))
    signal, node = cell.config.stop_inputs[-1], cell.probe.node
    pytest.importorskip(signal.type.partition("/")[0])
    for topic, text in DESCRIPTIONS[name].items():
        node.create_publisher(String, topic, QOS["latched"]).publish(String(data=text))
    checked = cell.start_sim().cli("check", cell.path, "--online")
    assert checked.returncode == 0, checked.stderr
    cell.start_gateway().await_inputs().open()

    def first_joints():
        arms = cell.agent.tool("read_state")["arms"]
        return [next(iter(arms[side]["positions"].values())) for side in ("left", "right")]

    def turn(left, right):
        arms = cell.config.arms
        return {s: {next(iter(arms[s].joints)): q} for s, q in (("left", left), ("right", right))}

    assert cell.do("move_joints", targets=turn(0.2, -0.1))["state"] == "succeeded"
    assert first_joints() == pytest.approx([0.2, -0.1], abs=1e-3)
    if cell.config.arms["left"].gripper:
        assert cell.do("set_gripper", arm="left", position=0.03)["state"] == "succeeded"
        arms = cell.agent.tool("read_state")["arms"]
        assert [arms[side]["gripper"] for side in ("left", "right")] == pytest.approx(
            [0.03, 0.04], abs=1e-3
        )

    kind = interface(signal.type, "msg", name)
    maker = node.create_publisher(kind, signal.topic, QOS["latched"])
    request = cell.approve(cell.agent.tool("move_joints", targets=turn(3, -3), speed=0.3, **LIVE))
    until(lambda: first_joints()[0] > 0.25)
    until(lambda: maker.publish(kind(**{signal.field: PRESSES[name]})) or cell.status()["stop"])
    assert signal.topic in cell.stop(confirmed=True)["cause"]
    assert cell.wait(request)["state"] == "cancelled"
    assert first_joints()[0] < 2
