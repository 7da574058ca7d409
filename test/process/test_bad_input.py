"""Bad calls get an error that names the cause, and no goal is sent."""

import json

import pytest

from hardware_guard_ros.connection import Connection
from support.cell import LIVE, OUT, PASSWORD, refused

GO = '"apply": true, "confirmed": true'
BAD_BODIES = [
    ('{"targets": {"left": {"left_joint1": NaN}}, GO}', "invalid_arguments", "left_joint1"),
    ('{"targets": {"left": [1e999, 0, 1, 0, 1, 0]}, GO}', "invalid_arguments", "finite"),
    ('{"targets": {"left": "home"}, "sped": 0.1, GO}', "invalid_arguments", "did you mean 'speed'"),
    ('{"targets": {"left": {"left_joint9": 0}}, GO}', "invalid_arguments", "left_joint9"),
    ('{"targets": {"left": {"right_joint1": 0}}, GO}', "invalid_arguments", "right_joint1"),
    (
        '{"targets": {"left": {"left_joint1": 0, "left_joint1": 1}}, GO}',
        "invalid_arguments",
        "left_joint1",
    ),
    ('{"targets": {"middle": "home"}, GO}', "invalid_arguments", "middle"),
    ('{"targets": {"left": "hom"}, GO}', "invalid_arguments", "home"),
    ('{"targets": {"left": [0, 0]}, GO}', "invalid_arguments", "6 joints"),
    ('{"targets": {}, GO}', "invalid_arguments", "targets"),
    ('{"targets": {"left": {"left_joint1": true}}, GO}', "invalid_arguments", "number"),
    ('{"targets": {"left": {"left_joint1": 90}}, GO}', "out_of_limits", "degrees"),
    ('{"targets": {"left": "rest"}, "speed": 1e-12, GO}', "out_of_limits", "speed"),
    ('{"targets": {"left": "rest"}, "speed": 5e-324, GO}', "out_of_limits", "speed"),
    ('{"targets": {"left": "rest"}, "speed": 0, GO}', "invalid_arguments", "speed"),
    (
        '{"targets": {"left": "rest"}, "apply": true, "confirmed": "yes"}',
        "invalid_arguments",
        "confirmed",
    ),
    (
        '{"targets": {"left": "rest"}, "apply": true, "confirmed": 1}',
        "invalid_arguments",
        "confirmed",
    ),
    ('{"reason": "\\ud800", GO}', "invalid_arguments", "JSON"),
    ('{"speed": 1' + "0" * 400 + ", GO}", "invalid_arguments", "speed"),
    ("[" * 5000, "invalid_arguments", "JSON"),
    ("[]", "invalid_arguments", "object"),
    (json.dumps({"reason": "x" * 10_000_000}), "too_large", "limit"),
]


def test_bad_calls_name_their_cause_and_send_no_goal(live):
    assert live.probe.still()
    for body, code, word in BAD_BODIES:
        with refused(code, word):
            live.agent.request("POST", "/v1/tools/move_joints", content=body.replace("GO", GO))
    with refused("too_large"):
        live.agent.request(
            "POST", "/v1/tools/move_joints", content=(b" " * 1000 for _ in range(100))
        )
    for arguments, code, word in [
        ({"position": 40}, "out_of_limits", "range"),
        ({"position": 0, "max_effort": 1e4}, "out_of_limits", "max_effort"),
        ({"position": 0, "speed": 1e-9}, "out_of_limits", "speed"),
        ({"position": 0, "expect": [1, 0]}, "invalid_arguments", "expect"),
    ]:
        with refused(code, word):
            live.agent.tool("set_gripper", arm="right", **arguments, **LIVE)
    with refused("unknown_tool", "move_joints"):
        live.agent.tool("move_joint")
    with refused("not_found"):
        live.agent.tool("cancel", request_id="none")
    with refused("invalid_arguments", "max_session_s"):
        live.agent.tool("hardware_guard_open", reason="long", duration_s=1e6)
    assert not live.operator.waiting()
    assert not live.probe.goals
    assert live.status()["session"]
    assert max(len(line) for path in live.audit.iterdir() for line in path.open()) < 8000


def test_a_string_that_holds_the_expected_json_is_read_as_that(live):
    targets = json.dumps({"left": json.dumps({"left_joint1": "0.25"})})
    request = live.agent.tool(
        "move_joints", targets=targets, speed="0.5", apply="true", confirmed="true"
    )
    assert request["plan"]["arms"]["left"]["positions"]["left_joint1"] == pytest.approx(0.25)


def test_an_agents_token_opens_no_operator_route(live):
    request = live.agent.tool("move_joints", targets=OUT, **LIVE)
    (shown,) = live.operator.waiting()
    one = f"/v1/operator/requests/{request['request_id']}"
    routes = [
        ("GET", "/v1/operator/requests", None),
        ("GET", "/v1/operator/events", None),
        ("POST", f"{one}/approve", {"digest": shown["digest"]}),
        ("POST", f"{one}/deny", {}),
        ("POST", "/v1/operator/reset", {"stop_id": "any"}),
    ]
    for caller, code in (
        (live.agent, "forbidden"),
        (Connection(live.agent.url), "unauthorized"),
        (Connection(live.agent.url, "hgo_guess"), "unauthorized"),
    ):
        for method, path, body in routes:
            with refused(code):
                caller.request(method, path, json=body)
    with refused("unauthorized"):
        live.agent.sign_in("agent", live.agent.token)
    assert live.wait(request, 0)["state"] == "awaiting_approval"


def test_each_access_level_reaches_only_its_classes(live):
    reader, planner = live.add_agent("reader", "read"), live.add_agent("planner", "plan")
    with refused("forbidden"):
        reader.tool("move_joints", targets=OUT)
    assert planner.tool("move_joints", targets=OUT)["plan"]
    for caller in (reader, planner, live.operator):
        with refused("forbidden"):
            caller.tool("move_joints", targets=OUT, **LIVE)
        with refused("forbidden"):
            caller.tool("hardware_guard_open", reason="mine")
    with refused("no_session"):
        live.add_agent("other").tool("move_joints", targets=OUT, **LIVE)
    names = [tool["name"] for tool in reader.request("GET", "/v1/tools")["tools"]]
    assert ("cancel" in names, "move_joints" in names) == (True, False)


def test_operators_count_from_the_next_start_and_are_removed_at_once(cell):
    assert cell.cli("operator", "add", "late", "--password-stdin", stdin=PASSWORD).returncode == 0
    with refused("unauthorized"):
        Connection(cell.agent.url).sign_in("late", PASSWORD)
    assert cell.cli("operator", "remove", "olga").returncode == 0
    with refused("unauthorized"):
        cell.operator.waiting()


def test_limits_on_rate_never_reach_a_stop_and_fill_no_disk(make_cell):
    cell = make_cell().start_sim().start_gateway()
    cell.end(cell.gateway)
    cell.configure(limits={"calls_per_minute": 400})
    agent, nobody = cell.start_gateway().add_agent("busy"), Connection(cell.agent.url)
    for _ in range(400):
        agent.tool("list_devices")
    for _ in range(10):
        with refused("unauthorized"):
            nobody.sign_in("olga", "wrong")
    with refused("rate_limited"):
        nobody.sign_in("olga", PASSWORD)
    for _ in range(100):
        with refused("rate_limited"):
            agent.tool("list_devices")
        with refused("unauthorized"):
            nobody.tool("list_devices")
        assert agent.tool("trigger_emergency_stop")["stop_id"]
    cell.end(cell.gateway)
    counts = [each for record in cell.records("summary") for each in record["counts"]]
    for what, count in (
        ("rate-limited call", 100),
        ("unauthenticated call", 100),
        ("repeated stop", 99),
    ):
        assert sum(each["count"] for each in counts if each["what"] == what) == count
    assert len(cell.records("stop")) == 1
