"""Host, Origin, the page's policy, TLS, and readers that stop reading."""

import socket
import ssl
import subprocess

import httpx
import psutil
import pytest

from hardware_guard_ros.connection import Connection
from support.cell import COMMAND, PASSWORD, refused
from support.probe import until


def test_other_pages_and_names_are_kept_out(cell):
    port, send = cell.config.http.port, cell.agent.send
    rebound = {"Host": f"evil.example:{port}", "Origin": f"http://evil.example:{port}"}
    for headers in ({"Origin": "http://evil.example"}, {"Origin": "null"}, rebound):
        for path in ("/v1/stop", "/v1/tools/read_state", "/mcp", "/v1/operator/login"):
            with refused("forbidden"):
                send("POST", path, headers)
    with refused("forbidden", "http.names"):
        send("GET", "/", {"Host": rebound["Host"]})
    assert not cell.status()["stopped"]
    for host in (f"localhost:{port}", f"[::1]:{port}"):
        assert send(
            "POST", "/v1/tools/read_state", {"Host": host, "Origin": f"http://{host}"}
        ).is_success
    assert send("POST", "/v1/stop", {"Host": "an-alias"}).is_success
    policy = send("GET", "/", {}).headers["content-security-policy"]
    assert ("frame-ancestors 'none'" in policy, "unsafe" in policy) == (True, False)


def test_the_consoles_routes_are_the_operators_alone(cell):
    for path in ("scene", "audit", "verdict", "trace", "requests/any/preview", "link"):
        method = "POST" if path == "link" else "GET"
        with refused("forbidden"):
            cell.agent.request(method, f"/v1/operator/{path}")
        with refused("unauthorized"):
            Connection(cell.agent.url).request(method, f"/v1/operator/{path}")
    with refused("invalid_arguments", "before"):
        cell.operator.request("GET", "/v1/operator/audit?before=soon")


def test_everything_is_served_over_tls(make_cell, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=guard"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    try:
        subprocess.run(["openssl", *request.split(), *files], check=True, capture_output=True)
    except FileNotFoundError:
        pytest.skip("needs openssl")
    cell = make_cell(http={"tls": {"cert": str(cert), "key": str(key)}})
    cell.env["SSL_CERT_FILE"] = str(cert)
    cell.gateway = cell.spawn(*COMMAND, "run", cell.path)
    until(lambda: "serving https" in cell.gateway.log.read_text())
    trusting = ssl.create_default_context(cafile=cert)
    with httpx.Client(base_url=cell.config.http.url, verify=trusting, trust_env=False) as http:
        assert cell.cli("stop").stdout.startswith("Stopped")
        assert "Software stop" in http.get("/").text
        assert http.post(
            "/v1/operator/login", json={"name": "olga", "password": PASSWORD}
        ).is_success


def test_a_reader_that_has_frozen_is_sent_no_more_and_holds_up_nobody(live):
    bearer = f"Authorization: Bearer {live.operator.token}"
    head = f"GET /v1/operator/events HTTP/1.1\r\nHost: localhost\r\n{bearer}\r\n\r\n"
    gateway = psutil.Process(live.gateway.pid)
    with socket.socket() as frozen:
        frozen.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        frozen.connect(("127.0.0.1", live.config.http.port))
        frozen.sendall(head.encode())
        before = gateway.memory_info().rss
        for _ in range(3000):  # each is news
            live.agent.tool("trigger_emergency_stop")
        assert gateway.memory_info().rss - before < 5 << 20
        stop_id = live.stop(confirmed=True)["stop_id"]
        assert stop_id in live.operator.send("GET", "/v1/operator/events?once", {}).text
