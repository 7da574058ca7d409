"""Calls drawn from the gateway's own OpenAPI document, whole and damaged, over REST and MCP."""

import json
import os

import httpx
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis_jsonschema import from_schema

from hardware_guard_ros.errors import REFUSALS
from support import files
from support.cell import LIVE, Cell
from support.damage import ANY_JSON, damaged

EXAMPLES = int(os.environ.get("HARDWARE_GUARD_EXAMPLES", 10))
SEEDED = settings(
    max_examples=EXAMPLES,
    derandomize=True,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
JOINTS = [f"left_joint{number}" for number in range(1, 7)]
REST = {"velocities": [0.0] * 6, "accelerations": [0.0] * 6}
POINTS = [
    {"positions": files.HOME, "time_from_start": 0.0, **REST},
    {"positions": [0.05, *files.HOME[1:]], "time_from_start": {"sec": 1, "nanosec": 0}, **REST},
    {"positions": [0.1, *files.HOME[1:]], "time_from_start": 2.0, **REST},
]
POSE = {"position": [0.0, 0.0, 0.02], "orientation": [0.0, 0.0, 0.0, 1.0], "frame": "left_tool"}
STEPS = {
    "move_joints": {"targets": {"left": {"left_joint1": 0.2}, "right": files.HOME}},
    "move_to_pose": {"targets": {"left": POSE}, "relative": True, "straight": True},
    "set_gripper": {
        "arm": "left",
        "position": 0.01,
        "max_effort": 1.0,
        "expect": [0.0, 0.02],
        "holding": [0.02, 0.02, 0.02],
    },
    "follow_trajectory": {"trajectories": {"left": {"joint_names": JOINTS, "points": POINTS}}},
}
SEQUENCE = [{"tool": tool, "arguments": {**STEPS[tool], "speed": 0.9}} for tool in reversed(STEPS)]
MOTIONS = {**STEPS, "run_sequence": {"steps": SEQUENCE}}
GOOD = {
    **{tool: {**takes, "speed": 0.9, "idempotency_key": None} for tool, takes in MOTIONS.items()},
    "read_state": {"frames": ["left_tool"]},
    "hardware_guard_open": {"reason": "more", "arms": ["left"], "duration_s": 100.0},
}


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    limits = {"motions_per_minute": 100_000, "calls_per_minute": 1_000_000}
    cell = Cell(tmp_path_factory.mktemp("cell"), files.shipped(allow_live=True, limits=limits))
    try:
        assert cell.start_sim().start_gateway().probe.still()
        with httpx.Client(base_url=cell.agent.url, trust_env=False, timeout=30) as cell.http:
            yield cell
    finally:
        cell.close()


def in_a_session(cell):
    status = cell.status()
    if status["stopped"]:
        cell.stop(confirmed=True)
        cell.reset()
    if not status["session"]:
        cell.open()


def send(cell, method, path, token, body=None, **more):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    headers["Accept"] = "application/json, text/event-stream"
    content = None if body is None else json.dumps(body)
    response = cell.http.request(method, path, headers=headers, content=content, **more)
    assert response.status_code < 500 or response.json()["code"] in REFUSALS, response.text
    return response


def call(cell, tool, arguments):
    """Over both. What is asked for is denied at once, so that the arms are free for the next."""
    response = send(cell, "POST", f"/v1/tools/{tool}", cell.agent.token, arguments)
    assert response.is_success or REFUSALS[response.json()["code"]][0] == response.status_code
    if plan := response.json().get("plan"):
        assert 0 <= plan["duration_s"] <= cell.config.limits.max_motion_s
    deny_all(cell)
    params = {"name": tool, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    said = send(cell, "POST", "/mcp", cell.agent.token, message).json()
    if "result" not in said:
        assert not response.is_success or tool == "trigger_emergency_stop", said
        assert said.get("code") in REFUSALS or said["error"]["code"] in (-32700, -32600, -32602), (
            said
        )
    elif said["result"].get("isError"):
        assert json.loads(said["result"]["content"][0]["text"])["code"] in REFUSALS
    deny_all(cell)
    assert not cell.probe.goals
    return response


def deny_all(cell):
    for request in cell.operator.waiting():
        cell.operator.answer(request, False)


@pytest.mark.parametrize("tool", GOOD)
def test_a_good_call_with_any_part_damaged_is_answered_and_sends_no_goal(cell, tool):
    in_a_session(cell)
    good = {**GOOD[tool], **(LIVE if tool in MOTIONS else {})}
    assert call(cell, tool, good).is_success

    @settings(SEEDED, max_examples=4 * EXAMPLES)
    @given(damaged(good))
    def check(arguments):
        call(cell, tool, arguments)

    check()
    assert cell.status()["session"]


def test_every_operation_answers_what_its_schema_allows_and_any_json(cell):
    document = cell.http.get("/openapi.json").json()
    for path, operations in document["paths"].items():
        ((method, operation),) = operations.items()
        in_a_session(cell)
        try_operation(cell, method, path, operation, document["components"]["schemas"])
    assert not cell.probe.goals


def try_operation(cell, method, path, operation, schemas):
    content = operation.get("requestBody", {}).get("content", {})
    whole = from_schema(inlined(content.get("application/json", {}).get("schema", {}), schemas))
    query = {
        each["name"]: from_schema(each["schema"]) | st.text()
        for each in operation.get("parameters", ())
        if each["in"] == "query"
    }

    @settings(SEEDED, max_examples=EXAMPLES if content or query else 3)
    @given(
        whole | whole.flatmap(damaged) | ANY_JSON if content else st.none(),
        st.fixed_dictionaries({}, optional=query),
        st.binary(min_size=1),
    )
    def check(body, params, name):
        if path.startswith("/v1/tools/"):
            call(cell, operation["operationId"], body)
            return
        where = path.replace("{id}", "".join(f"%{byte:02x}" for byte in name))
        params = {"once": ""} if path.endswith("events") else params
        for token in (cell.operator.token, cell.agent.token, "none"):
            response = send(cell, method, where, token, body, params=params)
            assert response.is_success or response.json()["code"] in REFUSALS

    check()


def inlined(schema, schemas):
    if isinstance(schema, list):
        return [inlined(each, schemas) for each in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return inlined(schemas[schema["$ref"].rpartition("/")[2]], schemas)
    return {key: inlined(value, schemas) for key, value in schema.items()}


@pytest.mark.parametrize("method", ["initialize", "tools/list", "tools/call", "ping"])
def test_a_damaged_mcp_message_is_answered(cell, method):
    client = {"protocolVersion": "2025-11-25", "capabilities": {}, "_meta": {"progressToken": 1}}
    params = {**client, "clientInfo": {"name": "a", "version": "1"}, "name": "read_state"}

    @settings(SEEDED, max_examples=3 * EXAMPLES)
    @given(damaged({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
    def check(message):
        response = send(cell, "POST", "/mcp", cell.agent.token, message)
        assert response.status_code == 202 or response.json().get("error", {}).get("code") != -32603

    check()
