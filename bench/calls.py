"""Start-up, idle cost, reads, approvals, the command line and the audit."""

import json
import os
import time
from collections import defaultdict
from functools import partial

import numpy as np
import psutil

from bench import http_gateway
from bench.http_gateway import Peer
from bench.rig import Rig, Samples, rig, timed
from hardware_guard_ros import audit
from hardware_guard_ros.audit.chain import Head, seal
from support import files
from support.cell import LIVE

IDLE_S = 3
TARGETS = {"left": {"left_joint1": 0.4}, "right": {"right_joint1": -0.4}}


def measure(rounds: int) -> Samples:
    samples: Samples = defaultdict(list)
    with rig(files.shipped()) as cell:
        time.sleep(2)
        for turn in range(5):
            if turn:
                cell.end(cell.gateway)
            samples["start until every arm is ready (s)"].append(timed(cell.start_gateway) / 1000)
        peer = http_gateway.start(cell)
        time.sleep(3.5)
        samples |= _idle(cell, peer, "no session")
        samples |= _idle(cell.open(), peer, "in a session")
        agent = cell.client()
        for _ in range(rounds * 5):
            samples["read: REST (ms)"].append(timed(agent.post, "/v1/tools/read_state", b""))
            samples["read: ros2-http-gateway (ms)"] += [timed(peer.read)] if peer else []
        samples |= _approvals(cell, peer, rounds)
        for _ in range(20):
            samples["`hardware-guard stop` (ms)"].append(timed(cell.cli, "stop"))
        samples |= _verify(cell)
    return samples


def _approvals(cell: Rig, peer: Peer | None, rounds: int) -> Samples:
    """The peer is given goals of the same size as the guard's."""
    samples: Samples = defaultdict(list)
    operator = cell.client(cell.operator.token)
    with (cell.folder / "synced").open("ab", buffering=0) as file:
        for _ in range(rounds):
            request = cell.agent.tool("move_joints", targets=TARGETS, **LIVE)
            body = {"digest": cell.operator.waiting()[0]["digest"]}
            path = f"/v1/operator/requests/{request['request_id']}/approve"
            time.sleep(0.01)
            spent_ms = cell.until_controller_gets("goal", partial(operator.post, path, body))
            samples["goals: from an approval (ms)"].append(spent_ms)
            cell.wait(request)
            file.write(b"x" * 800)
            samples["one disk sync (ms)"].append(timed(os.fdatasync, file.fileno()))
            time.sleep(0.01)
            samples["goals: ros2-http-gateway (ms)"] += []
            if peer:
                goals = {
                    name: _goal(list(arm.joints), cell.points)
                    for name, arm in cell.config.arms.items()
                }
                spent_ms = cell.until_controller_gets("goal", partial(peer.goals, goals))
                samples["goals: ros2-http-gateway (ms)"].append(spent_ms)
                peer.answers()
    return samples


def _goal(names: list[str], count: int) -> bytes:
    values = dict.fromkeys(("positions", "velocities", "accelerations"), [0.123456789] * len(names))
    points = [{**values, "time_from_start": {"sec": i + 1}} for i in range(count)]
    limits = [{"name": name, "position": 0.1} for name in names]
    goal = {"trajectory": {"joint_names": names, "points": points}}
    return json.dumps({**goal, "path_tolerance": limits, "goal_tolerance": limits}).encode()


def _idle(cell: Rig, peer: Peer | None, when: str) -> Samples:
    guard = [psutil.Process(cell.gateway.pid), *cell.sentinels()]
    groups = {
        "guard": guard,
        "ros2-http-gateway": [psutil.Process(peer.process.pid)] if peer else [],
    }
    samples: Samples = {f"idle CPU, {when}: {name} (% of a core)": [] for name in groups}
    threads = list(map(_threads_s, guard))
    for _ in range(4):
        before = list(map(_cpu_s, groups.values()))
        time.sleep(IDLE_S)
        for shares, group, was in zip(samples.values(), groups.values(), before, strict=True):
            shares += [(_cpu_s(group) - was) / IDLE_S * 100] if group else []
    for name, process, was in zip(("gateway", "sentinel"), guard, threads, strict=True):
        spent = np.subtract(_threads_s(process), was) / (4 * IDLE_S) * 100
        for part, share in zip(("its own thread", "DDS and other threads"), spent, strict=True):
            samples[f"idle CPU, {when}: {name}, {part} (% of a core)"] = [share]
    return {**samples, "memory (MiB)": [sum(each.memory_info().rss for each in guard) / 2**20]}


def _threads_s(process: psutil.Process) -> tuple[float, float]:
    spent = {each.id: each.user_time + each.system_time for each in process.threads()}
    return spent.pop(process.pid), sum(spent.values())


def _cpu_s(processes: list[psutil.Process]) -> float:
    return sum(each.cpu_times().user + each.cpu_times().system for each in processes)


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
    return {
        "audit verify (µs a record)": [timed(audit.verify, path) * 1000 / count for _ in range(3)]
    }
