"""The peer ros2-http-gateway, on the same controller: HTTP to ROS with no checks."""

import hashlib
import json
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from bench.rig import Http, Rig
from support import files
from support.cell import free_port

TOKEN = "bench"


class Peer:
    def __init__(self, cell: Rig) -> None:
        self._cell, port = cell, free_port()
        state = {"topic": cell.config.joint_states[0], "type": "sensor_msgs/msg/JointState"}
        endpoints = {"/state": {**state, "roles": ["all"], "stale_after_ms": 1000}}
        for name, arm in cell.config.arms.items():
            kind = "control_msgs/action/FollowJointTrajectory"
            endpoints[f"/{name}"] = {"action": arm.action, "type": kind, "roles": ["all"]}
        digest = hashlib.sha256(TOKEN.encode()).hexdigest()
        config = {
            "endpoints": endpoints,
            "auth": {"tokens": [{"token_sha256": digest, "user": "bench", "roles": ["all"]}]},
            "http": {"bind": "127.0.0.1", "port": port, "base_path": "/api"},
            "audit": {"sink": "file", "path": str(cell.folder / "peer.jsonl")},
        }
        self.process = cell.actor("http_gateway", files.write(cell.folder, config, "peer.yaml"))
        self.process.expected = None
        self.process.terminate = self.process.kill  # it waits for ever on a reply that it dropped
        cell.await_port(port)
        headers = {"Authorization": f"Bearer {TOKEN}"}
        self._arms = {name: Http(port, headers, 1) for name in cell.config.arms}

    def read(self) -> None:
        http = next(iter(self._arms.values()))
        http.send("GET", "/api/state")
        assert b"position" in http.answer()

    def goals(self, goals: dict[str, Any]) -> None:
        """One request for each arm, all at once."""
        for arm, goal in goals.items():
            self._arms[arm].send("POST", f"/api/{arm}", goal)

    def cancel(self, ids: dict[str, str]) -> None:
        for arm, goal_id in ids.items():
            self._arms[arm].send("DELETE", f"/api/{arm}/{goal_id}")

    def answers(self) -> dict[str, Any]:
        """Some never come: rclpy drops a reply that arrives before it has noted the request."""
        found = {}
        for arm, http in self._arms.items():
            with suppress(TimeoutError):
                found |= {arm: json.loads(http.answer())} if http.waiting else {}
        return found


def start(cell: Rig) -> Peer | None:
    """It needs rosidl_runtime_py, which only a ROS install has."""
    return Peer(cell) if find_spec("ros2_http_gateway") and find_spec("rosidl_runtime_py") else None
