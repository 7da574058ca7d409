"""The user's own tools, under the same rules."""

import base64
import io
import json
import signal
import sys
import time

import pytest
from action_msgs.msg import GoalStatus
from control_msgs.action import GripperCommand
from openapi_spec_validator import validate
from PIL import Image as Picture
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from sensor_msgs.msg import Image
from std_srvs.srv import SetBool, Trigger

from support import files
from support.cell import LIVE, OUT, free_port, refused
from support.mcp_client import connected
from support.probe import answered, trajectory_goal, until

VACUUM = {
    "class": "motion",
    "service": "/vacuum",
    "type": "std_srvs/SetBool",
    "description": "A cup.",
}
TRIGGER = {"type": "std_srvs/srv/Trigger", "description": "Do it."}
LAB = {
    "classes": {"read": ["get_*"], "motion": ["move_*", "pump"]},
    "stop_tool": "emergency_stop",
    "dry_run": ["*"],
}


def serve(cell, kind, name, act=lambda request: True):
    calls = []

    def answer(request, response):
        calls.append(request)
        response.success, response.message = act(request), "so it went"
        return response

    cell.probe.node.create_service(kind, name, answer)
    return calls


def ask(cell, tool, **arguments):
    """Once its server has been found."""
    until(lambda: cell.status()["own_motion_tools"].get(tool))
    return cell.agent.tool(tool, **arguments, **LIVE)


def test_a_topic_is_a_reading_and_a_camera_an_mcp_image(make_cell):
    camera = {
        "class": "read",
        "topic": "/camera",
        "type": "sensor_msgs/Image",
        "description": "Look.",
    }
    cell = make_cell(tools={"look": camera}).start_sim().start_gateway()
    assert cell.agent.tool("find_block")["result"]["pose"]["position"] == {
        "x": 0.3,
        "y": 0.2,
        "z": 0.015,
    }
    with refused("state_stale", "/camera"):
        cell.agent.tool("look")
    frame = Image(
        width=640, height=480, step=1920, encoding="bgr8", data=bytes([255, 0, 0]) * 640 * 480
    )
    publisher = cell.probe.node.create_publisher(Image, "/camera", 1)
    cell.probe.node.create_timer(0.2, lambda: publisher.publish(frame))
    cell.probe.still()
    with connected(cell, cell.add_agent("reader", "read").token) as reader:
        picture = Picture.open(io.BytesIO(base64.b64decode(reader.raw("look").content[1].data)))
    assert (picture.size, picture.getpixel((9, 9))) == (
        (640, 480),
        pytest.approx((0, 0, 255), abs=3),
    )


def test_a_service_of_class_motion_passes_through_every_rule(make_cell):
    enable = {"class": "read", "service": "/motors/enable", **TRIGGER}
    cell = make_cell(tools={"vacuum": VACUUM, "power": enable}, limits={"motions_per_minute": 4})
    calls, enabled = (
        serve(cell, SetBool, "/vacuum", lambda asked: asked.data),
        serve(cell, Trigger, "/motors/enable"),
    )
    agent = cell.start_sim().start_gateway().agent
    validate(agent.request("GET", "/openapi.json"))
    assert "not called" in agent.tool("vacuum", data=True)["detail"]
    assert "not called" in agent.tool("power")["detail"]
    for arguments, code in (
        ({"data": True, "apply": True}, "confirmation_required"),
        ({"data": True, **LIVE}, "no_session"),
        ({"data": "yes"}, "invalid_arguments"),
        ({"data": True, "dta": 1}, "invalid_arguments"),
        ({}, "invalid_arguments"),
    ):
        with refused(code):
            agent.tool("vacuum", **arguments)
    request = ask(cell.open(), "vacuum", data="true")
    assert cell.operator.waiting()[0]["arguments"] == {"data": True}
    with refused("arm_busy", "device vacuum"):
        ask(cell, "vacuum", data=False)
    assert cell.do("move_joints", targets={"left": {"left_joint1": 0.1}})["state"] == "succeeded"
    assert (calls, enabled) == ([], [])
    ended = cell.wait(cell.approve(request))
    assert (ended["state"], ended["result"]["message"]) == ("succeeded", "so it went")
    assert cell.do("vacuum", data=False)["state"] == "failed"
    waiting = ask(cell, "power")
    with refused("rate_limited"):
        ask(cell, "vacuum", data=True)
    agent.tool("trigger_emergency_stop")
    assert (cell.wait(waiting)["state"], [call.data for call in calls], enabled) == (
        "cancelled",
        [True, False],
        [],
    )
    assert cell.records("intent")[-1]["goal"]["use"]["tool"] == "vacuum"


@pytest.mark.parametrize("how", ["cancel", "timeout", "the gateway is killed"])
def test_an_action_is_always_motion_and_the_brake_cancels_it(make_cell, how):
    lift = {
        "class": "read",
        "action": "/lift",
        "type": "control_msgs/GripperCommand",
        "description": "Up.",
    }
    cell, goals = make_cell(tools={"lift": {**lift, "timeout_s": 2}}), []

    async def execute(goal):
        goals.append(goal)
        done = Future()
        timer = cell.probe.node.create_timer(
            0.02, lambda: goal.is_cancel_requested and done.set_result(1)
        )
        await done
        timer.cancel()
        goal.canceled()
        return GripperCommand.Result()

    accept = {
        "cancel_callback": lambda _: CancelResponse.ACCEPT,
        "callback_group": ReentrantCallbackGroup(),
    }
    ActionServer(cell.probe.node, GripperCommand, "/lift", execute, **accept)
    command = {"position": 1, "max_effort": 2}
    assert (
        "not called"
        in cell.start_sim().start_gateway().agent.tool("lift", command=command)["detail"]
    )
    with refused("invalid_arguments", "max_effort"):
        cell.agent.tool("lift", command={"position": 1})
    with refused("invalid_arguments", "finite"):
        cell.agent.tool("lift", command={**command, "position": float("nan")})
    request = cell.approve(ask(cell.open(), "lift", command=command))
    assert until(lambda: goals)[0].request.command.max_effort == 2
    if how == "cancel":
        assert cell.agent.tool("cancel", request_id=request["request_id"])["state"] == "cancelled"
    elif how == "timeout":
        assert "did not finish" in cell.stop()["cause"]
    else:
        cell.end(cell.gateway, signal.SIGKILL)
    until(lambda: goals[0].status == GoalStatus.STATUS_CANCELED)
    if how == "the gateway is killed":
        cell.start_gateway().stop(confirmed=True)


def test_a_tool_that_moves_the_arms_locks_them_all_and_keeps_the_other_watchdogs(make_cell):
    home = {
        "class": "motion",
        "service": "/driver/home",
        "moves_arms": True,
        "halt": "/driver/halt",
        **TRIGGER,
    }
    cell = make_cell(tools={"home": home}).start_sim()
    arm, moves = cell.config.arms["left"], [(1.0, 0.4), (0.7, -1.0)]
    client = cell.probe.action(arm.action)

    def go(_):
        seconds, to = moves.pop(0)
        return bool(
            client.send_goal_async(trajectory_goal(arm.joints, (seconds, [to, *files.HOME[1:]])))
        )

    serve(cell, Trigger, "/driver/home", go)
    with refused("controller_unavailable", "what halts it"):
        cell.start_gateway().open().agent.tool("home", **LIVE)
    halts = serve(cell, Trigger, "/driver/halt")
    request = ask(cell, "home")
    assert "NOT checked" in cell.operator.waiting()[0]["warning"]
    with refused("arm_busy"):
        cell.agent.tool("move_joints", targets={"right": OUT["right"]}, **LIVE)
    assert cell.wait(cell.approve(request))["state"] == "succeeded"
    assert (cell.probe.joints["left_joint1"], halts) == (pytest.approx(0.4, abs=0.01), [])
    assert cell.do("home")["state"] == "failed"
    assert "faster than allowed" in cell.stop(confirmed=True)["cause"]
    until(lambda: len(halts) == 1)
    cell.reset()
    cell.open()
    answered(client.send_goal_async(trajectory_goal(arm.joints, (5, files.HOME))))
    assert "did not command" in cell.stop()["cause"]


@pytest.mark.parametrize("transport", ["http", "stdio"])
def test_another_mcp_servers_tools(make_cell, tmp_path, transport):
    notes, port = tmp_path / "calls", free_port()
    notes.touch()
    command = [sys.executable, str(files.ROOT / "test" / "support" / "lab.py"), str(notes)]
    cell = make_cell(
        tools={
            "lab": {
                "mcp": command if transport == "stdio" else f"http://127.0.0.1:{port}/mcp",
                **LAB,
            }
        }
    )
    if transport == "http":
        cell.spawn(*command, str(port)).expected = None
    agent = cell.start_sim().start_gateway().open().agent
    until(lambda: cell.status()["own_motion_tools"].get("lab_pump"))

    def called():
        return [json.loads(line) for line in notes.read_text().splitlines()]

    assert agent.tool("lab_get_temperature")["result"] == 21.5
    with refused("unknown_tool"):
        agent.tool("lab_self_destruct")
    with refused("invalid_arguments", "ml"):
        agent.tool("lab_pump", ml=1.5)
    assert "not called" in agent.tool("lab_get_and_clear_faults")["detail"]
    assert "not called" in agent.tool("lab_pump", ml=1)["detail"]
    assert agent.tool("lab_move_stage", mm=1)["result"] == "would move"
    assert cell.do("lab_move_stage", mm=2)["result"] == "moved"
    assert called() == [
        ["move_stage", {"mm": 1, "apply": False}],
        ["move_stage", {"mm": 2, "apply": True}],
    ]

    request = cell.approve(ask(cell, "lab_move_stage", mm=50))
    until(lambda: len(called()) == 3)
    with refused("arm_busy", "device lab"):
        ask(cell, "lab_pump", ml=1)
    cell.probe.call(Trigger, "/hardware_guard_sentinel/stop")
    cell.stop(confirmed=True)
    assert (called()[3][0], cell.wait(request)["state"]) == ("emergency_stop", "cancelled")


@pytest.mark.parametrize("kind", ["stop_tool", "halt"])
def test_a_device_left_running_blocks_the_reset_until_it_says_that_it_halted(
    make_cell, tmp_path, kind
):
    port, obeys = free_port(), [False]
    lab = {"mcp": f"http://127.0.0.1:{port}/mcp", **LAB}
    cell = make_cell(tools={"lab": lab if kind == "stop_tool" else {**VACUUM, "halt": "/off"}})
    serve(cell, SetBool, "/vacuum")
    serve(cell, Trigger, "/off", lambda _: obeys[0])
    server = cell.spawn(
        sys.executable, str(files.ROOT / "test" / "support" / "lab.py"), tmp_path / "n", str(port)
    )
    server.expected = None
    cell.start_sim().start_gateway().open()
    request = ask(cell, "lab_pump", ml=1) if kind == "stop_tool" else ask(cell, "lab", data=True)
    assert cell.wait(cell.approve(request))["state"] == "succeeded"
    server.send_signal(signal.SIGSTOP)
    try:
        cell.agent.tool("trigger_emergency_stop")
        time.sleep(2.5)  # past the first try's time limit
        stop = cell.stop()
        assert not stop["confirmed"]
        assert stop["reset_blockers"] == ["the device lab has not said that it halted"]
        with refused("conflict", "device lab"):
            cell.operator.request("POST", "/v1/operator/reset", json={"stop_id": stop["stop_id"]})
    finally:
        server.send_signal(signal.SIGCONT)
    obeys[0] = True
    cell.stop(confirmed=True)
    cell.reset()


@pytest.mark.parametrize(
    ("tool", "word"),
    [
        ({"service": "/a", **TRIGGER}, "class: Field required"),
        ({"class": "motion", "service": "/a", "moves_arms": True, **TRIGGER}, "halt"),
        ({"class": "motion", "service": "/a", **TRIGGER, "type": "std_srvs/Nope"}, "not installed"),
        (
            {"class": "stop", "service": "/hardware_guard_sentinel/stop", **TRIGGER},
            "the guard itself",
        ),
        (
            {"class": "motion", "service": "/left_arm/set_parameters", **TRIGGER},
            "guarded controller",
        ),
        (
            {
                **TRIGGER,
                "class": "motion",
                "action": "left_gripper/gripper_cmd",
                "type": "control_msgs/GripperCommand",
            },
            "guarded controller",
        ),
        ({"mcp": ["true"], "classes": {"motion": ["*"]}}, "stop_tool"),
    ],
)
def test_a_tool_that_could_get_round_the_guard_is_a_config_error(make_cell, tool, word):
    cell = make_cell()
    result = cell.cli("run", files.write(cell.folder, {**cell.raw, "tools": {"mine": tool}}))
    assert (result.returncode, word in result.stderr) == (1, True), result.stderr


def test_the_guard_does_not_take_its_own_tools_as_another_servers(make_cell):
    cell = make_cell()
    own = {"mcp": f"{cell.agent.url}/mcp", "classes": {"read": ["*"]}, "token_env": "OWN_TOKEN"}
    cell.configure(tools={"own": own})
    cell.env["OWN_TOKEN"] = cell.agent.token
    cell.start_sim().start_gateway()
    until(lambda: "must not call itself" in cell.gateway.log.read_text())
    with refused("unknown_tool"):
        cell.agent.tool("own_read_state")
