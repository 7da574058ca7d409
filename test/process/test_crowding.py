"""Clients that are many, slow or large: each meets a limit, and a stop still gets in."""

import contextlib
import json
import os
import resource
import select
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from hardware_guard_ros.connection import Connection
from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.gateway.handlers import AT_ONCE_EACH
from hardware_guard_ros.web.crowd import MAX_CONNECTIONS
from support.cell import COMMAND, LIVE, OUT, PASSWORD, refused
from support.probe import until

FEW_DESCRIPTORS = ["prlimit", "--nofile=256", "--"]
MCP = "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\n"


@pytest.fixture
def connect():
    _, most = before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 8192), most))
    with contextlib.ExitStack() as stack:

        def opened(cell, data=b""):
            address = ("127.0.0.1", cell.config.http.port)
            client = stack.enter_context(socket.create_connection(address, 30))
            with contextlib.suppress(ConnectionError):
                client.sendall(data)
            return client

        yield opened
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


def request(line, token=None, body=None, more=""):
    more += f"Authorization: Bearer {token}\r\n" if token else ""
    more += "" if body is None else f"Content-Length: {len(body)}\r\n"
    return f"{line} HTTP/1.1\r\nHost: localhost\r\n{more}\r\n{body or ''}".encode()


def over_mcp(tool, arguments):
    params = f'{{"name": "{tool}", "arguments": {arguments}}}'
    return f'{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {params}}}'


def to_the_end(client):
    heard = b""
    with contextlib.suppress(ConnectionError):
        while piece := client.recv(1 << 16):
            heard += piece
    return heard


def readable(clients):
    poll = select.poll()
    for client in clients:
        poll.register(client, select.POLLIN)
    ready = dict(poll.poll(0))
    return [client for client in clients if client.fileno() in ready]


def peak_mib(cell):
    with open(f"/proc/{cell.gateway.pid}/status") as status:  # noqa: PTH123
        return next(int(line.split()[1]) >> 10 for line in status if line.startswith("VmHWM"))


def test_heads_have_limits_in_size_and_time(cell, connect):
    start, token = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n", cell.agent.token
    slow = [
        connect(cell, start),
        connect(
            cell, request("POST /v1/tools/read_state", token, "{}", "Connection: close\r\n")[:-1]
        ),
    ]
    for head in (b"GET /" + b"a" * 70_000, start + b"A: " + b"a" * 70_000, start + b"A:\r\n" * 129):
        for end in (b"", b"\r\n\r\n"):
            assert connect(cell, head + end + b"A:\r\n").recv(12) == b"HTTP/1.1 431"
    chunked = request("POST /v1/tools/read_state", token, more="Transfer-Encoding: chunked\r\n")
    assert not to_the_end(connect(cell, chunked + b"0\r\nA: " + b"a" * 70_000))
    for more in (f"Cookie: {'a' * 60_000}\r\n", f"Content-Length: {'0' * 5000}\r\n"):
        client = connect(cell, request("POST /v1/tools/read_state", token, more=more))
        assert client.recv(12) == b"HTTP/1.1 200"
    in_bytes = chunked + b"1\r\n \r\n" * 50_000 + b"2\r\n{}\r\n0\r\n\r\n"
    assert connect(cell, in_bytes).recv(12) == b"HTTP/1.1 200"
    last = request("GET /healthz", more="Connection: close\r\n")
    pipelined = request("POST /v1/tools/read_state", token, "{}") * 500 + last
    assert to_the_end(connect(cell, pipelined)).count(b"HTTP/1.1 200") == 501
    assert [to_the_end(client)[9:12] for client in slow] == [b"", b"422"]


def test_a_stop_goes_ahead_of_the_calls_before_it_unless_it_is_refused(cell, connect):
    token, tool = cell.agent.token, "trigger_emergency_stop"
    for line, body, more in (
        ("POST /v1/stop", "{}", ""),
        (f"POST /v1/tools/{tool}", "{}", ""),
        ("POST /mcp", over_mcp(tool, "{}"), f"{MCP}Mcp-Name: {tool}\r\n"),
    ):
        foreign = request(line, token, body, f"{more}Origin: http://other.example\r\n")
        assert connect(cell, foreign).recv(12) == b"HTTP/1.1 403"
        if line != "POST /v1/stop":
            assert connect(cell, request(line, "wrong", body, more)).recv(12) == b"HTTP/1.1 401"
        asked = cell.agent.tool("hardware_guard_open", reason="nobody answers")
        wait = json.dumps({"request_id": asked["request_id"], "timeout_s": 50})
        waiting = request("POST /v1/tools/wait_for_result", token, wait)
        connect(cell, waiting + request(line, token, body, more))
        assert cell.stop(confirmed=True)["causes"] == ["agent:agent asked for a stop"]
        cell.reset()


def test_a_stop_with_a_slash_too_many_and_half_a_body_is_a_stop(cell, connect):
    for path in ("/v1/stop/", "/v1/tools/trigger_emergency_stop/"):
        with connect(cell, request(f"POST {path}", cell.agent.token, '{"reason": "x"}')[:-5]):
            stop_id = cell.stop(confirmed=True)["stop_id"]
        (record,) = until(
            lambda stop_id=stop_id: [r for r in cell.records("call") if r.get("stop_id") == stop_id]
        )
        assert "client left" in record["arguments"]["unreadable"]
        cell.reset()
    assert cell.agent.request("POST", "/v1/tools/read_state/")["arms"]


@pytest.mark.alone
def test_floods_end_no_session_fill_no_memory_and_keep_out_no_stop(live, connect):
    asked, token = live.agent.tool("move_joints", targets=OUT, **LIVE), live.agent.token
    wait = json.dumps({"request_id": asked["request_id"], "timeout_s": 50})
    waiting = connect(live, request("POST /v1/tools/wait_for_result", token, wait))
    events = request("GET /v1/operator/events", live.operator.token)
    console, before = connect(live, events), peak_mib(live)
    with connect(live, events + events) as leaving:
        assert leaving.recv(12) == b"HTTP/1.1 200"
    other, login = live.add_agent("other").token, '{"name": "olga", "password": "wrong"}'
    floods = [
        b"",
        request("GET /metrics") * 2000,
        request("GET /openapi.json") * 2000,
        request("GET /v1/tools") * 2000,
        request("POST /v1/operator/login", body=login) * 500,
        request("POST /v1/operator/login", more="Transfer-Encoding: chunked\r\n")
        + b"1\r\n \r\n" * 10_000,
        request("POST /mcp", other, '{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}', MCP),
        request("POST /v1/tools/read_state", other, "{}"),
        request("POST /v1/tools/read_state", other, "{}"),
    ]
    clients = [connect(live, flood) for _ in range(MAX_CONNECTIONS // 2) for flood in floods]
    until(lambda: all(readable([client]) for client in clients[-3:]), 60)
    status = Connection(live.agent.url, token).tool("hardware_guard_status")
    assert status["session"], status["stop"]
    assert psutil.Process(live.gateway.pid).num_fds() < 2 * MAX_CONNECTIONS + 100
    stop_id = Connection(live.agent.url).request("POST", "/v1/stop")["stop_id"]
    assert waiting.recv(12) == b"HTTP/1.1 200"
    assert any(stop_id.encode() in line for line in console.makefile("rb"))
    assert peak_mib(live) - before < 200
    assert len(live.records("summary")) < 30
    assert live.gateway.log.stat().st_size < 10_000
    for client in clients:
        client.close()


def test_handshakes_that_never_finish_use_up_no_descriptors(make_cell, tmp_path, connect):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=guard"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run([*make.split(), *files], check=True, capture_output=True)
    cell = make_cell(http={"tls": {"cert": str(cert), "key": str(key)}})
    cell.gateway = cell.spawn(*FEW_DESCRIPTORS, *COMMAND, "run", cell.path)
    until(lambda: "serving https" in cell.gateway.log.read_text(), 30)
    trusting = ssl.create_default_context(cafile=cert)
    with httpx.Client(base_url=cell.config.http.url, verify=trusting, trust_env=False) as http:
        for _ in range(300):
            for data in (b"", b"\x16\x03\x01\x02\x00\x01", b"not TLS at all"):
                connect(cell, data)
        assert http.post("/v1/stop", timeout=30).json()["stop_id"]
        assert psutil.Process(cell.gateway.pid).num_fds() < 128
        body = json.dumps({"trajectories": "x" * 3_000_000})
        bearer = {"Authorization": f"Bearer {cell.agent.token}"}
        response = http.post("/v1/tools/follow_trajectory", content=body, headers=bearer)
        assert response.json()["code"] == "invalid_arguments"
    until(lambda: cell.records("stop"))


def test_waiting_calls_are_bounded_even_when_their_clients_leave(live, connect):
    asked = live.agent.tool("move_joints", targets=OUT, **LIVE)
    wait = json.dumps({"request_id": asked["request_id"], "timeout_s": 50})
    one = request("POST /v1/tools/wait_for_result", live.agent.token, wait)
    clients = [connect(live, one) for _ in range(AT_ONCE_EACH + 5)]
    until(lambda: len(readable(clients)) == 5)
    assert {client.recv(12) for client in readable(clients)} == {b"HTTP/1.1 429"}
    for client in clients:
        client.close()
    with refused("rate_limited", "waiting calls"):
        live.wait(asked)
    assert live.operator.tool("wait_for_result", request_id=asked["request_id"], timeout_s=0.01)
    assert live.agent.tool("cancel", request_id=asked["request_id"])["state"] == "cancelled"
    assert live.wait(live.agent.tool("move_joints", targets=OUT, **LIVE), 0.01)


@pytest.mark.parametrize("path", ["/v1/tools/follow_trajectory", "/mcp"])
def test_many_large_bodies_take_bounded_memory(cell, connect, path):
    rows = json.dumps({"trajectories": [{"a": "x" * 70}] * 99_000})
    bodies = [rows, rows[:-1], json.dumps({"trajectories": "x" * 9_000_000})]
    bodies = [over_mcp("follow_trajectory", body) if path == "/mcp" else body for body in bodies]
    sent = [request(f"POST {path}", cell.agent.token, body, MCP) for body in bodies]
    before = peak_mib(cell)

    def status(data):
        return connect(cell, data).recv(12)[9:]

    with ThreadPoolExecutor(30) as pool:
        assert b"429" in set(pool.map(status, sent * 10))
    assert set(map(status, sent * 8)) <= {b"200", b"422"}
    assert peak_mib(cell) - before < 300


@pytest.mark.alone
def test_the_costliest_bodies_end_no_session(live):
    keys, nested = dict.fromkeys(map(str, range(299_000)), 0), '{"":' * 150 + "0" + "}" * 150
    point = {"left": {"joint_names": [], "points": [keys]}}
    wrong = {"targets": {str(arm): [""] * 100 for arm in range(100)}}
    step = {"tool": "move_joints", "arguments": wrong}
    for tool, body in [
        ("follow_trajectory", json.dumps({"trajectories": keys})),
        ("follow_trajectory", json.dumps({"trajectories": point})),
        *(
            ("follow_trajectory", f'{{"trajectories": [{",".join([part] * count)}]}}')
            for part, count in ((nested, 660), (nested, 1990), ("[]", 249_000), ("[]", 490_000))
        ),
        ("follow_trajectory", json.dumps(dict.fromkeys(map(str, range(600_000)), 0))),
        ("follow_trajectory", json.dumps([dict.fromkeys(map(str, range(19_000)), 0)] * 15)),
        ("follow_trajectory", json.dumps([dict.fromkeys(map(str, range(999)), 0)] * 299)),
        ("follow_trajectory", json.dumps(list(map(str, range(850_000))))),
        ("run_sequence", json.dumps({"steps": [step] * 50})),
        *[("move_joints", json.dumps(wrong))] * 5,
    ]:
        with pytest.raises(Refusal, match=r"invalid_arguments|too_large"):
            live.agent.request("POST", f"/v1/tools/{tool}", content=body)
        assert not live.status()["stop"], body[:60]


def test_a_log_that_nobody_reads_holds_up_nothing(make_cell):
    cell, (reading, writing) = make_cell().start_sim(), os.pipe()
    with contextlib.closing(os.fdopen(reading)), contextlib.closing(os.fdopen(writing, "w")):
        os.set_blocking(writing, False)
        with contextlib.suppress(BlockingIOError):
            while True:
                os.write(writing, b"x" * 4096)
        os.set_blocking(writing, True)
        gateway = subprocess.Popen([*COMMAND, "run", cell.path], env=cell.env, stderr=writing)
        try:
            cell.await_gateway().open().agent.tool("trigger_emergency_stop")
            cell.stop(confirmed=True)
            cell.reset()
        finally:
            gateway.terminate()
        assert gateway.wait(30) == 0


def test_no_secret_reaches_a_log_the_audit_a_process_list_or_a_metric(live, connect):
    code = live.operator.request("POST", "/v1/operator/link")["code"]
    tokens, nobody = [live.agent.token, live.operator.token], Connection(live.agent.url)
    for token in tokens:
        for tool, arguments in [
            (token, {}),
            ("read_state", {token: 1}),
            ("read_state", {"frames": [token]}),
            ("read_state", {"frames": ["x" * 55 + token, "x" * 190 + token]}),
            ("read_state", {"password": PASSWORD}),
            ("move_joints", {"targets": {token: token}}),
            ("cancel", {"request_id": token}),
            ("hardware_guard_open", {"reason": token, "idempotency_key": token}),
            ("reset_emergency_stop", {"reason": token, "stop_id": token}),
        ]:
            with contextlib.suppress(Refusal):
                live.agent.tool(tool, **arguments)
        for _ in range(50):
            for message in ({"method": token}, {"method": "notifications/cancelled"}, {}):
                body = json.dumps({"jsonrpc": "2.0", "params": {"requestId": [token]}, **message})
                with connect(live, request(f"POST /mcp?{token}", tokens[0], body, MCP)) as client:
                    assert client.recv(10) in (b"HTTP/1.1 2", b"HTTP/1.1 4")
        with refused("not_found"):
            live.operator.request("POST", f"/v1/operator/requests/{token}/deny")
        assert to_the_end(connect(live, f"{token} / HTTP/1.1\r\n".encode()))
    for body in ({"name": PASSWORD, "password": PASSWORD}, {"code": code + "x"}, {code: PASSWORD}):
        with pytest.raises(Refusal):
            nobody.request("POST", "/v1/operator/login", json=body)
    assert nobody.request("POST", "/v1/operator/login", json={"code": code})["token"]
    live.agent.tool("trigger_emergency_stop", reason=tokens[0])
    seen = [nobody.send("GET", "/metrics", {}).text]
    seen += [f"{process.cmdline()}{process.environ()}" for process in live.running()]
    live.end(live.gateway)
    seen += [path.read_text(errors="replace") for path in live.folder.rglob("*") if path.is_file()]
    for secret in (*(token[4:16] for token in tokens), PASSWORD, code):
        assert not [text[text.index(secret) - 200 :][:400] for text in seen if secret in text]
    assert live.gateway.log.stat().st_size < 30_000
