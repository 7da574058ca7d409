"""What must hold however the processes were started: by the tests, or by a launch file."""

import pytest
from action_msgs.msg import GoalStatus
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter, parameter_value_to_python
from std_msgs.msg import Bool

from support.cell import LIVE, OUT, refused
from support.probe import until

LEFT = {"left": OUT["left"]}


def main_flow(cell):
    """From no session to both arms out and home again. Returns the first motion's request."""
    agent, probe = cell.agent, cell.probe
    with refused("confirmation_required"):
        agent.tool("move_joints", targets=OUT, apply=True)
    with refused("no_session"):
        agent.tool("move_joints", targets=OUT, **LIVE)
    assert cell.open().status()["session"]["arms"] == ["left", "right"]

    request = agent.tool("move_joints", targets=OUT, **LIVE)
    assert cell.wait(request, 0.3)["state"] == "awaiting_approval"
    assert not probe.goals
    assert cell.approve(request)["state"] == "running"
    assert cell.wait(request)["state"] == "succeeded"
    assert probe.joints["left_joint1"] == pytest.approx(1.5, abs=1e-3)
    assert probe.joints["right_joint1"] == pytest.approx(-1.5, abs=1e-3)
    assert list(probe.goals.values()) == [GoalStatus.STATUS_SUCCEEDED] * 2

    first = cell.in_mid_motion({"left": "home"}, speed=1)
    with refused("arm_busy", first["request_id"]):
        agent.tool("move_joints", targets=LEFT, **LIVE)
    with refused("arm_busy"):
        agent.tool("set_gripper", arm="left", position=0.0, **LIVE)
    with refused("arm_busy"):
        agent.tool("move_joints", targets=OUT, **LIVE)
    assert cell.do("move_joints", targets={"right": "home"})["state"] == "succeeded"
    assert cell.wait(first)["state"] == "succeeded"
    return request


def estop(live, kind="reliable"):
    """From a live session, through a press in mid-motion and a reset, to the next motion."""
    button = live.probe.button(kind)
    moving = live.in_mid_motion()
    waiting = live.agent.tool("hardware_guard_open", reason="renew")
    button.publish(Bool(data=True))
    at = live.halted()
    assert "/estop" in live.stop(confirmed=True)["cause"]
    assert live.status()["session"] is None
    assert [live.wait(each)["state"] for each in (moving, waiting)] == ["cancelled"] * 2
    with refused("conflict", "/estop is pressed"):
        live.reset()

    button.publish(Bool(data=False))
    until(lambda: live.status()["stop_inputs"]["/estop"] == "clear")
    with refused("stopped"):
        live.agent.tool("move_joints", targets=OUT, **LIVE)
    live.reset()
    with refused("no_session"):
        live.agent.tool("move_joints", targets=OUT, **LIVE)
    assert live.probe.still() == at
    assert live.open().do("move_joints", targets={"left": "home"})["state"] == "succeeded"


def settings_are_read_only(cell, namespace="", use_sim_time=False):
    names = ["allow_live", "limits.speed_scale", "arms.left.action", "use_sim_time"]
    for node in (f"{namespace}/hardware_guard", f"{namespace}/hardware_guard_sentinel"):
        got = cell.probe.call(GetParameters, f"{node}/get_parameters", names=names).values
        action = cell.config.arms["left"].action
        assert list(map(parameter_value_to_python, got)) == [True, 0.25, action, use_sim_time]
        faster = Parameter("limits.speed_scale", value=1.0).to_parameter_msg()
        (result,) = cell.probe.call(
            SetParameters, f"{node}/set_parameters", parameters=[faster]
        ).results
        assert (result.successful, "read-only" in result.reason) == (False, True)
