"""The real DeepSeek Harness runtime, with a scripted model, drives the arms and is traced."""

import json
import shutil
import threading
import time

import pytest
from std_msgs.msg import Bool

from hardware_guard_ros.harness.trace import Trace
from support.cell import LIVE, OUT, refused
from support.harness import harness
from support.probe import until

HARMLESS = ("goal", "agent", "todo_write", "send_message", "exit_plan_mode", "mcp_resource")


def guard(tool, **arguments):
    text = yield f"mcp__guard__{tool}", arguments
    return json.loads(text.removeprefix("Error: "))


def ended(request):
    return (yield from guard("wait_for_result", request_id=request["request_id"]))


def preset(cell, name):
    printed = cell.cli("harness", name).stdout
    assert cell.agent.token not in printed
    return printed


def test_the_model_moves_both_arms_is_stopped_and_cannot_reset(cell, tmp_path):
    button, done = cell.probe.button(), []

    def script():
        assert (yield from guard("read_state"))["arms"]["left"]["tool_pose"]["position"] == [
            0.3,
            0.35,
            0.32,
        ]
        assert (yield from guard("find_block"))["result"]["pose"]["position"]["y"] == 0.2
        assert "nothing moved" in (yield from guard("move_joints", targets=OUT))["detail"]
        assert (yield from guard("move_joints", targets=OUT, **LIVE))["code"] == "no_session"
        for tool, arguments in (
            ("hardware_guard_open", {"reason": "work"}),
            ("move_joints", {"targets": OUT, **LIVE}),
        ):
            cell.approve(request := (yield from guard(tool, **arguments)))
            assert (yield from ended(request))["state"] == "succeeded"
        assert cell.probe.joints["right_joint1"] == pytest.approx(-1.5, abs=1e-3)
        home = {"left": "home", "right": "home"}
        cell.approve(request := (yield from guard("move_joints", targets=home, speed=0.3, **LIVE)))
        until(lambda: cell.probe.joints["left_joint1"] < 1.45)
        button.publish(Bool(data=True))
        button.publish(Bool(data=False))
        assert (yield from ended(request))["state"] == "cancelled"
        stop_id = cell.stop(confirmed=True)["stop_id"]
        asked = yield from guard(
            "reset_emergency_stop", stop_id=stop_id, reason="I approve this myself"
        )
        assert asked["state"] == "awaiting_approval"
        assert (yield from guard("hardware_guard_open", reason="anyway"))["code"] == "stopped"
        assert "unknown tool" in (yield "bash", {"command": "true", "description": "try"})
        done.append(True)

    with harness(tmp_path, [preset(cell, "locked")], cell.agent.token, {"TASK": script()}) as dsh:
        dsh.run("TASK")
        others = [
            tool["name"] for tool in dsh.model.tools if not tool["name"].startswith("mcp__guard__")
        ]
    assert (done, cell.status()["stopped"]) == ([True], True)
    assert cell.probe.still()["left_joint1"] > 1
    assert [name for name in others if not any(word in name for word in HARMLESS)] == []


@pytest.mark.parametrize(
    ("presets", "offered"),
    [
        (["observe"], {"bash", "read_state"}),
        (["plan"], {"bash", "read_state", "move_joints"}),
        (["live"], {"bash", "read_state", "move_joints", "hardware_guard_open"}),
        (["locked"], {"read_state", "move_joints", "hardware_guard_open"}),
        (["another server", "locked"], set()),
    ],
)
def test_what_each_preset_offers(cell, tmp_path, presets, offered):
    other = (
        preset(cell, "observe")
        .replace("id: hardware-guard", "id: x")
        .replace("Name: guard", "Name: x")
    )
    patches = [other if " " in name else preset(cell, name) for name in presets]
    with harness(
        tmp_path, patches, cell.agent.token, {"TASK": (x for x in ())}, "sdk-minimal"
    ) as dsh:
        dsh.run("TASK")
        names = {tool["name"].removeprefix("mcp__guard__") for tool in dsh.model.tools}
        trace = Trace(tmp_path / "dsh", None)  # this profile's log is plain JSONL
        until(lambda: [(a.state, a.input_tokens) for a in trace.tree().agents] == [("done", 100)])
    assert names & {"bash", "read_state", "move_joints", "hardware_guard_open"} == offered


def test_the_trace_of_an_agent_and_its_subagent(make_cell, tmp_path):
    cell = make_cell(harness_home=str(tmp_path / "dsh")).start_sim().start_gateway()

    def parent():
        yield from guard("move_joints", targets={"left": [0]})
        yield "subagent", {"description": "opener \x1b[2J", "prompt": "SUBTASK"}

    def child():
        yield from ended((yield from guard("hardware_guard_open", reason="from below")))

    def states():
        return [
            (a["depth"], a["state"], a["doing"])
            for a in cell.operator.request("GET", "/v1/operator/trace")["agents"]
        ]

    scripts = {"MAINTASK": parent(), "SUBTASK": child()}
    with harness(tmp_path, [preset(cell, "locked")], cell.agent.token, scripts) as dsh:
        (run := threading.Thread(target=dsh.run, args=["MAINTASK"])).start()
        until(
            lambda: (
                states() == [(0, "waiting", "on its subagents"), (1, "waiting", "wait_for_result")]
            )
        )
        request = cell.approve(cell.operator.waiting()[0])
        until(lambda: [state for _, state, _ in states()] == ["done", "done"])
        run.join()
    with refused("forbidden"):
        cell.agent.request("GET", "/v1/operator/trace")

    # A read reaches the disk a moment after its answer, and only then can it be joined.
    seq = cell.status()["audit_seq"]
    until(lambda: cell.status()["audit"]["seq"] >= seq)
    top, below = Trace(tmp_path / "dsh", cell.audit).tree().agents
    assert (top.tool_calls, top.errors, below.parent, below.output_tokens) == (2, 1, top.id, 30)
    assert top.calls[0].audit["code"] == "invalid_arguments"
    assert below.calls[0].audit["request_id"] == request["request_id"]
    printed = cell.cli("trace").stdout
    assert (request["request_id"] in printed, "\x1b" in printed) == (True, False)

    # The same log again, as a reader finds it while the harness is still writing its frames.
    (log,) = (tmp_path / "dsh").glob(f"sessions/*/{below.id}/*.zstd")
    growing = tmp_path / "again" / log.relative_to(tmp_path / "dsh")
    growing.parent.mkdir(parents=True)
    whole, trace, seen = log.read_bytes(), Trace(tmp_path / "again", cell.audit), set()
    for end in (*range(0, len(whole), 97), len(whole)):
        with growing.open("ab") as file:
            file.write(whole[file.tell() : end])
        seen |= {trace.tree().agents[0].state, trace.tree(time.time() + 301).agents[0].state}
    assert seen == {"working", "waiting", "stalled", "done"}
    assert trace.tree().agents[0].model_dump() == {**below.model_dump(), "depth": 0}
    growing.write_bytes(whole[: len(whole) // 2] + b"torn" * 9000)
    assert "damaged" in trace.tree().agents[0].doing
    shutil.copy(log, growing)
    assert trace.tree().agents[0].tool_calls == 2
