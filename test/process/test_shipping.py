"""A real gateway that ships its audit."""

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from support.probe import until
from support.store import Store, content

TOKEN = "a-token-for-the-store"


def metrics(cell):
    return httpx.get(f"{cell.config.http.url}/metrics", trust_env=False).text


def gauge(cell, name):
    found = {each.name: each.samples for each in text_string_to_metric_families(metrics(cell))}
    return found[f"hardware_guard_audit_ship_{name}"][0].value


def test_a_store_that_hangs_holds_up_no_stop_and_gets_every_record_in_the_end(make_cell):
    with Store() as store:
        cell = make_cell(audit={"ship_to": store.url, "token_env": "STORE_TOKEN"}).start_sim()
        cell.env["STORE_TOKEN"] = TOKEN
        store.status = 401
        cell.start_gateway().open()
        until(lambda: not gauge(cell, "ok"))
        assert cell.status()["audit"]["unshipped"] > 0
        assert "audit store: FAILING" in cell.cli("status").stdout
        shown = metrics(cell) + " ".join(psutil.Process(cell.gateway.pid).cmdline())
        shown += str([sentinel.environ() for sentinel in cell.sentinels()])
        store.status = 204
        until(lambda: gauge(cell, "lag_records") == gauge(cell, "lag_seconds") == 0)
        assert gauge(cell, "ok")
        assert cell.status()["audit"]["unshipped"] is None

        store.answering.clear()
        posts = len(store.posts)
        cell.in_mid_motion(speed=0.2)
        until(lambda: len(store.posts) > posts)
        assert cell.agent.tool("trigger_emergency_stop")["audit_seq"]
        cell.halted()
        assert gauge(cell, "lag_records") > 0
        assert gauge(cell, "lag_seconds") > 0
        cell.end(cell.gateway)
        assert "not shipped yet" in cell.gateway.log.read_text()

        store.answering.set()
        cell.start_gateway().end(cell.gateway)
        assert store.content == content(cell.audit)
        assert {headers["Authorization"] for headers, _ in store.posts} == {f"Bearer {TOKEN}"}
    written = (path for path in cell.folder.rglob("*") if path.is_file())
    assert TOKEN not in shown + "".join(path.read_text() for path in written)
