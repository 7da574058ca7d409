"""Start-up, idle cost, reads, approvals, the command line and the audit."""

import os
import time
from collections import defaultdict

import psutil

from bench.rig import Rig, Samples, rig, timed
from hardware_guard_ros import audit
from hardware_guard_ros.audit.chain import Head, seal
from hardware_guard_ros.client import Guard
from support import files
from support.cell import LIVE

TARGETS = {"left": {"left_joint1": 0.4}, "right": {"right_joint1": -0.4}}


def measure(rounds: int) -> Samples:
    samples: Samples = defaultdict(list)
    with rig(files.shipped()) as cell:
        time.sleep(2)
        for turn in range(5):
            if turn:
                cell.end(cell.gateway)
            samples["start until every arm is ready (s)"].append(timed(cell.start_gateway) / 1000)
        samples |= _idle(cell, "no session")
        samples |= _idle(cell.open(), "in a session")
        agent, operator = cell.client(), cell.client(cell.operator.token)
        for _ in range(rounds * 5):
            samples["read_state: REST (ms)"].append(timed(agent.post, "/v1/tools/read_state", b""))
        guard = Guard(cell.agent.url, cell.agent.token)
        for _ in range(rounds):
            samples["read_state: Python client (ms)"].append(timed(guard.state))
            samples["move_joints dry run: Python client (ms)"].append(
                timed(guard.plan.move_joints, TARGETS)
            )
        with (cell.folder / "synced").open("ab", buffering=0) as file:
            for _ in range(rounds):
                request = cell.agent.tool("move_joints", targets=TARGETS, **LIVE)
                body = {"digest": cell.operator.waiting()[0]["digest"]}
                path = f"/v1/operator/requests/{request['request_id']}/approve"
                time.sleep(0.01)
                samples["approval → goals (ms)"].append(
                    cell.until_controller_gets("goal", lambda p=path, b=body: operator.post(p, b))
                )
                cell.wait(request)
                file.write(b"x" * 800)
                samples["one disk sync (ms)"].append(timed(os.fdatasync, file.fileno()))
                time.sleep(0.01)
        for _ in range(10):
            samples["`hardware-guard call read_state` (ms)"].append(
                timed(cell.cli, "call", "read_state")
            )
            samples["`hardware-guard stop` (ms)"].append(
                timed(cell.cli, "stop", "--url", cell.agent.url)
            )
        samples |= _verify(cell)
    return samples


def _idle(cell: Rig, when: str) -> Samples:
    processes = [psutil.Process(cell.gateway.pid), *cell.sentinels()]
    shares = []
    for _ in range(4):
        for process in processes:
            process.cpu_percent()
        time.sleep(3)
        shares.append(sum(process.cpu_percent() for process in processes))
    return {
        f"idle CPU, {when} (% of a core)": shares,
        "memory (MiB)": [sum(process.memory_info().rss for process in processes) / 2**20],
    }


def _verify(cell: Rig, count: int = 300_000) -> Samples:
    """On copies of this run's own records."""
    chained = ("seq", "v", "prev_hash", "hash")
    records = [{k: v for k, v in record.items() if k not in chained} for record in cell.records()]
    path, head = cell.folder / "long.jsonl", Head()
    with path.open("wb") as file:
        for i in range(count):
            head, line = seal(head, records[i % len(records)])
            file.write(line)
    assert audit.verify(path).records == count
    return {"audit verify (1000 records/s)": [count / timed(audit.verify, path) for _ in range(3)]}
