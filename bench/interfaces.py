"""Every tool through REST, MCP, the Python client and the command line."""

import json
import os
import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from bench import armguard
from bench.rig import Rig, Samples, rig, timed
from hardware_guard_ros import config as configs
from hardware_guard_ros.client import Guard
from hardware_guard_ros.tools.table import TOOLS
from support import files

Call = tuple[str, dict[str, Any]]


def measure(rounds: int) -> Samples:
    """On the demo's robot, and on each config that BENCH_CONFIGS names."""
    robots = {"demo": files.shipped()}
    for path in map(Path, os.environ.get("BENCH_CONFIGS", "").split()):
        robots[path.stem] = configs.read_yaml(path)
    samples: Samples = defaultdict(list)
    for robot, config in robots.items():
        with rig(config, rate_hz=100) as cell:
            for way, call in _ways(cell.start_gateway()).items():
                for _ in range(max(rounds // (100 if way == "CLI" else 10), 1)):
                    for tool, arguments in _every_tool(cell):
                        samples[f"tool: {robot}: {tool}: {way} (ms)"].append(
                            timed(call, tool, arguments)
                        )
    assert {name.split(": ")[2] for name in samples} == TOOLS.keys()
    return samples


def _ways(cell: Rig) -> dict[str, Callable[[str, dict[str, Any]], None]]:
    http, guard = cell.client(), Guard(cell.agent.url, cell.agent.token)
    mcp = armguard.Mcp(cell.config.http.port, http.headers)

    def rest(tool: str, arguments: dict[str, Any]) -> None:
        answer = http.post(f"/v1/tools/{tool}", arguments)
        assert http.response.status < 300, answer

    def over_mcp(tool: str, arguments: dict[str, Any]) -> None:
        assert b'"isError":true' not in (answer := mcp.call(tool, arguments)), answer

    def cli(tool: str, arguments: dict[str, Any]) -> None:
        assert (done := cell.cli("call", tool, json.dumps(arguments))).returncode == 0, done.stderr

    def client(tool: str, arguments: dict[str, Any]) -> None:
        guard.call(tool, **arguments)

    return {"REST": rest, "MCP": over_mcp, "client": client, "CLI": cli}


def _every_tool(cell: Rig) -> Iterator[Call]:
    """Motions as dry runs. The rest in an order in which each is allowed."""
    arms = cell.config.arms
    starts = {name: next(iter(arm.poses.values())) for name, arm in arms.items()}
    ends = {name: [q + random.uniform(-0.1, 0.1) for q in at] for name, at in starts.items()}
    lifts = {name: {"position": [random.uniform(-0.03, 0.03) for _ in "xyz"]} for name in arms}
    paths = {
        name: {
            "joint_names": list(arm.joints),
            "points": [{"positions": ends[name], "time_from_start": 2}],
        }
        for name, arm in arms.items()
    }
    moves: list[Call] = [
        ("move_joints", {"targets": ends}),
        ("move_to_pose", {"targets": lifts, "relative": True}),
    ]
    yield from moves
    yield "follow_trajectory", {"trajectories": paths}
    yield "run_sequence", {"steps": [{"tool": tool, "arguments": given} for tool, given in moves]}
    for name in [name for name, arm in arms.items() if arm.gripper][:1]:
        yield "set_gripper", {"arm": name, "position": 0.02}
    for tool in ("hardware_guard_status", "list_devices", "read_state"):
        yield tool, {}
    if cell.status()["stopped"]:
        cell.reset()
    yield "hardware_guard_open", {"reason": "a benchmark"}
    waiting = {"request_id": cell.status()["requests"][0]["request_id"]}
    yield "wait_for_result", {**waiting, "timeout_s": 0}
    yield "cancel", waiting
    yield "hardware_guard_close", {}
    yield "trigger_emergency_stop", {}
    yield (
        "reset_emergency_stop",
        {"stop_id": cell.stop(confirmed=True)["stop_id"], "reason": "done"},
    )
    cell.reset()
