import contextlib
import json
import shutil
import ssl
import subprocess

import psutil
import pytest
from pydantic import ValidationError

from hardware_guard_ros.audit import segments, shipper, store
from hardware_guard_ros.audit.chain import seal
from hardware_guard_ros.audit.recovery import recover
from hardware_guard_ros.audit.succession import carry_on
from hardware_guard_ros.config import problems
from hardware_guard_ros.config.network import Audit
from hardware_guard_ros.errors import SetupError
from support.cell import free_port
from support.chains import edit, third_edited, written
from support.probe import until
from support.store import Store, content


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    for name in ("GATHER_S", "FIRST_RETRY_S", "LAST_RETRY_S"):
        monkeypatch.setattr(shipper, name, 0.01)


@pytest.fixture
def remote():
    with Store() as server:
        yield server


@contextlib.contextmanager
def shipping(state_dir, log, url, **settings):
    ship = shipper.Shipper(state_dir, log, store.Store(Audit(ship_to=url, **settings)))
    ship.start()
    try:
        yield ship
    finally:
        ship.close()


def ship_all(state_dir, log, url):
    with shipping(state_dir, log, url) as ship:
        until(lambda: not ship.lag_records())


def sent(remote):
    return b"".join(body for _, body in remote.posts)


def test_the_exact_lines_go_once_in_bounded_batches_across_restarts(tmp_path, remote, monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_BYTES", 50_000)
    ship_all(tmp_path, written(tmp_path, 1200, each=100), remote.url)
    ship_all(tmp_path, written(tmp_path, 5, "x" * 400_000), remote.url)
    assert sent(remote) == content(tmp_path / "audit")
    assert [body.count(b"\n") for _, body in remote.posts] == [500, 500, 200, 2, 2, 1]
    assert remote.posts[0][0]["Content-Type"] == "application/x-ndjson"
    assert json.loads((tmp_path / "shipped.json").read_text())["version"] == 1


def test_a_line_that_is_not_synced_is_not_shipped(tmp_path, remote):
    log = written(tmp_path, 3)
    synced = content(tmp_path / "audit")
    edit(tmp_path, lambda lines: [*lines, seal(log.head, {})[1]])
    ship_all(tmp_path, log, remote.url)
    assert sent(remote) == synced


@pytest.mark.parametrize("status", [307, 400, 401, 409, 413, 429, 500, 503])
def test_no_refusal_skips_a_record_or_leads_elsewhere(tmp_path, remote, status, monkeypatch):
    with Store() as other:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        remote.status, remote.location = status, other.url
        with shipping(tmp_path, written(tmp_path, 4), remote.url) as ship:
            until(lambda: len(remote.posts) > 4)
            assert (ship.problem, ship.lag_records()) == (f"the store answered {status}", 4)
            assert ship.lag_s() > 0
            remote.status = 204
            until(lambda: not ship.lag_records())
    assert (remote.content, other.posts, ship.lag_s()) == (content(tmp_path / "audit"), [], 0)


def test_the_waits_double_up_to_a_limit(tmp_path, remote, monkeypatch):
    monkeypatch.setattr(shipper, "LAST_RETRY_S", 0.08)
    monkeypatch.setattr(shipper.random, "uniform", lambda _, most: most)
    remote.status, waits = 503, []
    ship = shipper.Shipper(tmp_path, written(tmp_path, 1), store.Store(Audit(ship_to=remote.url)))
    monkeypatch.setattr(ship._closing, "wait", waits.append)
    ship.start()
    until(lambda: len(waits) >= 5)
    ship.close()
    assert waits[:5] == [0.01, 0.02, 0.04, 0.08, 0.08]


def test_a_store_that_wants_smaller_batches_gets_them(tmp_path, remote):
    remote.max_bytes = 2000
    ship_all(tmp_path, written(tmp_path, 40, each=40), remote.url)
    assert remote.content == content(tmp_path / "audit")


def test_a_store_that_is_down_and_then_hangs_is_tried_again(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "TIMEOUT_S", 0.1)
    port = free_port()
    with shipping(tmp_path, written(tmp_path, 3), f"http://127.0.0.1:{port}/") as ship:
        assert "cannot connect" in until(lambda: ship.problem)
        with Store(port, answering=False) as remote:
            until(lambda: "ReadTimeout" in ship.problem)
            remote.answering.set()
            until(lambda: not ship.lag_records())
    assert remote.content == content(tmp_path / "audit")


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b"\xff{"),
        lambda path: path.write_text(path.read_text().replace('"version":1', '"version":2')),
        lambda path: path.write_text(path.read_text().replace('"offset":', '"offset":1')),
        lambda path: path.write_text(path.read_text().replace("/cell", "/another")),
        lambda path: (path.unlink(), path.mkdir()),
    ],
    ids=["lost", "garbage", "newer", "misplaced", "another store", "unwritable"],
)
def test_a_bad_cursor_costs_repeats_and_no_record(tmp_path, remote, damage):
    ship_all(tmp_path, written(tmp_path, 3), remote.url)
    damage(tmp_path / "shipped.json")
    remote.posts.clear()
    ship_all(tmp_path, written(tmp_path, 2), remote.url)
    assert sent(remote) == remote.content == content(tmp_path / "audit")


def test_the_rest_of_a_broken_chain_goes_out_before_the_new_one(tmp_path, remote):
    ship_all(tmp_path, written(tmp_path, 2), remote.url)
    written(tmp_path, 3)
    old = edit(tmp_path, third_edited).read_bytes().splitlines(keepends=True)
    carry_on(tmp_path, "a test")
    log, remote.status = written(tmp_path, 1), 503
    with shipping(tmp_path, log, remote.url) as ship:
        until(lambda: ship.problem)
        assert ship.lag_records() == 3 + 2
    remote.status = 204
    del remote.posts[1:]
    ship_all(tmp_path, log, remote.url)
    ship_all(tmp_path, written(tmp_path, 1), remote.url)
    assert sent(remote) == b"".join(old[:2] + old[3:]) + content(tmp_path / "audit")


def test_an_old_chain_that_cannot_be_read_does_not_hold_up_the_new_one(tmp_path, remote):
    written(tmp_path, 2)
    old = content(tmp_path / "audit")
    (tmp_path / "audit" / "000000000003.jsonl").mkdir()
    (evidence,) = carry_on(tmp_path, "a test")["evidence"]
    ship_all(tmp_path, log := written(tmp_path, 1), remote.url)
    assert remote.content == content(tmp_path / "audit")
    (tmp_path / evidence / "000000000003.jsonl").rmdir()
    ship_all(tmp_path, log, remote.url)
    assert remote.content == content(tmp_path / "audit") + old


def test_a_chain_that_took_anothers_place_is_shipped_from_its_start(tmp_path, remote):
    ship_all(tmp_path, written(tmp_path, 3), remote.url)
    old = content(tmp_path / "audit")
    shutil.rmtree(tmp_path / "audit")
    ship_all(tmp_path, written(tmp_path, 5), remote.url)
    assert sent(remote) == old + content(tmp_path / "audit")


def test_a_start_reads_no_more_of_a_long_log_than_of_a_short_one(tmp_path, remote):
    def read_at_start(state_dir, count):
        log = written(state_dir, count, "x" * 100_000, each=10)
        ship_all(state_dir, log, remote.url)
        before = psutil.Process().io_counters().read_chars
        assert recover(state_dir).head == log.head
        ship_all(state_dir, log, remote.url)
        return psutil.Process().io_counters().read_chars - before

    short, long = read_at_start(tmp_path / "short", 30), read_at_start(tmp_path / "long", 400)
    assert len(list((tmp_path / "long" / "audit").iterdir())) == 3
    assert long < short + 50_000 < 2_500_000


def test_https_trusts_only_a_known_certificate(tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=store"]
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(
        [*command, *names, "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(cert, key)
    with Store(tls=tls) as remote:
        with shipping(tmp_path, log := written(tmp_path, 1), remote.url) as ship:
            assert "CERTIFICATE_VERIFY_FAILED" in until(lambda: ship.problem)
        with shipping(tmp_path, log, remote.url, ca=cert) as ship:
            until(lambda: not ship.lag_records())
        assert sent(remote) == content(tmp_path / "audit")
        with pytest.raises(SetupError, match=r"audit\.ca"):
            store.Store(Audit(ship_to=remote.url, ca=key))


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"ship_to": "http://store.invalid/s3cret"}, "in the clear"),
        ({"ship_to": "https://me:s3cret@store.invalid/"}, "token_env"),
        ({"ship_to": "https://store.invalid/?token=s3cret"}, "token_env"),
        ({"ship_to": "https://store.invalid:s3cret/"}, "give a URL"),
        ({"ship_to": "https://store.invalid/s3cret\n"}, "give a URL"),
        ({"ship_to": "s3cret"}, "give a URL"),
        ({"ship_to": "https://store.invalid/", "token_env": "my-s3cret"}, "not the token"),
        ({"token_env": "s3cret"}, "need ship_to"),
    ],
)
def test_bad_settings_are_named_and_not_quoted(given, cause):
    with pytest.raises(ValidationError) as caught:
        Audit.model_validate(given)
    (problem,) = problems(caught.value)
    assert (cause in problem, "s3cret" in problem) == (True, False)


@pytest.mark.parametrize("token", ["", "s3cret\nmore", "s3creté"])
def test_a_token_that_cannot_be_sent_is_an_error_at_the_start(remote, monkeypatch, token):
    monkeypatch.setenv("STORE_TOKEN", token)
    with pytest.raises(SetupError, match="token_env") as caught:
        store.Store(Audit(ship_to=remote.url, token_env="STORE_TOKEN"))
    assert "s3cret" not in str(caught.value)
