"""MCP, over HTTP and through the stdio relay."""

import json
import socket

import httpx
import pytest

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.tools.table import TOOLS
from support.cell import LIVE, OUT, refused
from support.mcp_client import LEGACY, MODERN, connected
from support.probe import until

NEAR = {"left": {"left_joint1": 0.2}, "right": {"right_joint1": -0.2}}
META = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}


def scenario(cell, agent):
    """What each call came to, and what the audit says of it."""
    outcomes, seqs = [], []

    def call(tool, **arguments):
        try:
            result = agent.tool(tool, **arguments)
        except Refusal as refusal:
            seqs.append(refusal.audit_seq)
            outcomes.append((tool, refusal.code, refusal.detail.partition("-")[0]))
            return None
        seqs.append(result["audit_seq"])
        duration_s = round((result.get("plan") or {}).get("duration_s", 0), 2)
        outcomes.append((tool, sorted(result.keys() - {"image"}), result.get("state"), duration_s))
        return result

    def finish(request):
        cell.approve(request)
        call("wait_for_result", request_id=request["request_id"])

    for tool in (
        "hardware_guard_status",
        "list_devices",
        "read_state",
        "find_block",
        "no_such_tool",
    ):
        call(tool)
    for arguments in (
        {},
        {"apply": True},
        LIVE,
        {"apply": True, "confirmed": "yes"},
        {"sped": 1},
        {"speed": "0.5"},
        {"targets": json.dumps(NEAR)},
        {"targets": {"left": {"left_joint1": 90}}},
        {"targets": {"left": [0, 1.2, 1.57, 0, 0.4, 0]}},
        {"reason": "x" * 70_000},
    ):
        call("move_joints", **{"targets": NEAR, **arguments})
    call("move_to_pose", targets={"left": {"position": [2, 0, 0]}})
    finish(call("hardware_guard_open", reason="compare"))
    request = call("move_joints", targets=NEAR, **LIVE)
    call("set_gripper", arm="left", position=0, **LIVE)
    finish(request)
    call("cancel", request_id=call("set_gripper", arm="left", position=0, **LIVE)["request_id"])
    finish(call("move_joints", targets={"left": "home", "right": "home"}, **LIVE))
    stop_id = call("trigger_emergency_stop", reson=[1])["stop_id"]
    call("move_joints", targets=NEAR, **LIVE)
    cell.stop(confirmed=True)
    finish(call("reset_emergency_stop", stop_id=stop_id, reason="compare"))
    call("hardware_guard_close")
    until(lambda: len(cell.records()) >= seqs[-1])
    records = cell.records()
    told = (
        "who",
        "tool",
        "risk",
        "arms",
        "apply",
        "confirmed",
        "session_valid",
        "decision",
        "code",
    )
    return outcomes, [[records[seq - 1].get(key) for key in told] for seq in seqs]


def test_the_same_scenario_has_the_same_outcomes_over_rest_and_every_mcp(make_cell):
    cell = make_cell(limits={"motions_per_minute": 100}).start_sim().start_gateway()
    expected = scenario(cell, cell.agent)
    assert len({outcome[1] for outcome in expected[0] if isinstance(outcome[1], str)}) == 10
    for version, stdio in ((MODERN, False), (LEGACY, False), (MODERN, True), (LEGACY, True)):
        with connected(cell, version=version, stdio=stdio) as agent:
            assert scenario(cell, agent) == expected, (version, stdio)


def test_an_agent_is_shown_only_what_its_access_allows(cell):
    with connected(cell) as agent:
        tools = agent.tools()
    assert tools.keys() == {*TOOLS, "find_block"}
    listed = [
        tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools.values()
    ]
    assert (
        len(json.dumps({"tools": listed}, separators=(",", ":"), ensure_ascii=False).encode())
        < 16_000
    )
    for name, tool in tools.items():
        reads = name in (
            "hardware_guard_status",
            "list_devices",
            "read_state",
            "wait_for_result",
            "find_block",
        )
        assert (tool.annotations.read_only_hint, bool(tool.output_schema)) == (reads, True)
    assert tools["move_joints"].annotations.destructive_hint

    lowered = {"headers": {"Hardware-Guard-Access": "plan"}}
    for how in ({"token": cell.add_agent("planner", "plan").token}, lowered):
        with connected(cell, **how) as agent:
            tools = agent.tools()
            assert "hardware_guard_open" not in tools
            assert "apply" not in tools["move_joints"].input_schema["properties"]
            assert tools["move_joints"].annotations.read_only_hint
            with refused("forbidden"):
                agent.tool("move_joints", targets=NEAR, **LIVE)
    raised = {"Hardware-Guard-Access": "live"}
    with connected(cell, cell.add_agent("reader", "read").token, headers=raised) as agent:
        assert {"trigger_emergency_stop", "move_joints"} & agent.tools().keys() == {
            "trigger_emergency_stop"
        }
    assert httpx.post(f"{cell.agent.url}/mcp", json={}, trust_env=False).status_code == 401


def message(tool, arguments, version):
    params = {
        "name": tool,
        "arguments": "ARGUMENTS",
        **({"_meta": META} if version == MODERN else {}),
    }
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    headers = {
        "Accept": "application/json",
        "Content-Type": "application/json",
        "Mcp-Protocol-Version": version,
    }
    routing = {"Mcp-Method": "tools/call", "Mcp-Name": tool} if version == MODERN else {}
    return headers | routing, body.replace('"ARGUMENTS"', arguments)


@pytest.mark.parametrize("version", [MODERN, LEGACY])
def test_a_client_that_hangs_up_loses_no_request_and_no_stop(live, version):
    def send_and_hang_up(tool, arguments):
        headers, body = message(tool, arguments, version)
        headers |= {
            "Authorization": f"Bearer {live.agent.token}",
            "Content-Length": len(body),
            "Host": "localhost",
        }
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        with socket.create_connection(("127.0.0.1", live.config.http.port)) as wire:
            wire.sendall(f"POST /mcp HTTP/1.1\r\n{head}\r\n{body}".encode())

    send_and_hang_up("move_joints", json.dumps({"targets": OUT, **LIVE}))
    (request,) = until(lambda: live.status()["requests"])
    live.approve(request)
    send_and_hang_up("trigger_emergency_stop", '"not an object"')
    live.stop(confirmed=True)
    live.halted()


@pytest.mark.parametrize("version", [MODERN, LEGACY])
def test_what_the_sdk_would_let_through_is_refused(live, version):
    for targets, word in (
        ('{"left_joint1": 0, "left_joint1": 1}', "duplicate"),
        ('{"left_joint1": NaN}', "finite"),
    ):
        headers, body = message("move_joints", f'{{"targets": {{"left": {targets}}}}}', version)
        result = live.agent.send("POST", "/mcp", headers, content=body).json()["result"]
        assert (result["isError"], word in result["content"][0]["text"]) == (True, True)
    assert live.agent.send("POST", "/mcp", headers, content="{").json()["error"]
    with refused("too_large"):
        live.agent.send("POST", "/mcp", headers, content=" " * 10_000_000)


def test_the_relay_carries_a_last_stop_and_says_when_no_gateway_answers(cell):
    line = message("trigger_emergency_stop", "{}", MODERN)[1] + "\n"
    assert "stop_id" in cell.cli("mcp", stdin=line).stdout
    cell.end(cell.gateway)
    assert "no answer" in json.loads(cell.cli("mcp", stdin=line).stdout)["error"]["message"]
