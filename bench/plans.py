"""Whole-body dry runs for two Pandas, in turns with armguard-mcp's one-arm, tool-point plans."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench import armguard
from bench.rig import Samples, rig
from support import robots

READY = np.array(robots.PANDA_READY)
TOOL = np.array([0.307, 0.0, 0.487])  # in an arm's own base frame, at READY
ARMS = ("left", "right")


def measure(rounds: int) -> Samples:
    samples: Samples = defaultdict(list)
    random = np.random.default_rng()

    def sample(
        name: str, accepted: Callable[[bytes], bool], call: Callable[..., bytes], *given: object
    ) -> None:
        """A refusal is no plan, so it is not counted."""
        began = time.perf_counter()
        answer = call(*given)
        spent_ms = (time.perf_counter() - began) * 1000
        samples[f"{name} (ms)"] += [spent_ms] * accepted(answer)

    with TemporaryDirectory() as folder, rig(robots.pandas(Path(folder))) as cell:
        peer, ours = armguard.start(cell), cell.start_gateway().client()

        own_mcp = armguard.Mcp(cell.config.http.port, ours.headers)

        def rest(name: str, tool: str, body: object) -> None:
            sample(
                f"{name}: REST",
                lambda _: ours.response.status == 200,
                ours.post,
                f"/v1/tools/{tool}",
                body,
            )

        def mcp(name: str, tool: str, body: object) -> None:
            sample(f"{name}: MCP", armguard.succeeded, own_mcp.call, tool, body)

        def theirs(name: str, tool: str, body: object) -> None:
            samples.setdefault(f"{name} (ms)", [])
            if peer:
                sample(name, armguard.succeeded, peer.call, tool, body)

        def calls() -> list[tuple[Callable[[str, str, object], None], str, str, object]]:
            joints = (READY + random.uniform(-0.4, 0.4, (2, 7))).tolist()
            points = (TOOL + random.uniform(-0.1, 0.1, (2, 3))).tolist()
            poses = {
                a: {"position": p, "frame": f"{a}_link0"} for a, p in zip(ARMS, points, strict=True)
            }
            point = {"position": dict(zip("xyz", points[0], strict=True))}
            own = [
                (
                    "move_joints, two arms",
                    "move_joints",
                    {"targets": dict(zip(ARMS, joints, strict=True))},
                ),
                ("move_to_pose, two arms", "move_to_pose", {"targets": poses}),
                (
                    "move_to_pose, two arms, straight",
                    "move_to_pose",
                    {"targets": poses, "straight": True},
                ),
                ("read_state, two Pandas", "read_state", {}),
            ]
            return [
                *((way, *call) for way in (rest, mcp) for call in own),
                (
                    theirs,
                    "armguard-mcp joints, one arm",
                    "plan_to_joints",
                    {"joint_positions": joints[0]},
                ),
                (theirs, "armguard-mcp pose, one arm", "plan_to_pose", point),
                (theirs, "armguard-mcp state", "get_robot_state", {}),
            ]

        # The servers take turns of ten rounds. Within a turn the calls come in a random order.
        for _ in range(rounds // 10):
            batch = [call for _ in range(10) for call in calls()]
            random.shuffle(batch)
            for way, *call in sorted(batch, key=lambda each: each[0] is theirs):
                way(*call)
        for count in (1000, 10_000) * 10:
            rest(
                f"follow_trajectory, two arms, {count:,} points each",
                "follow_trajectory",
                _long(count),
            )
    return samples


def _long(count: int) -> bytes:
    times = np.linspace(0, 10, count)[:, None]
    phase, sway = 2 * np.pi * times / 10, np.linspace(0.1, 0.2, 7)
    tables = (READY + sway * (1 - np.cos(phase)), sway * np.sin(phase) * 2 * np.pi / 10)
    points = [
        {"time_from_start": t, "positions": p, "velocities": v}
        for (t,), p, v in zip(times.tolist(), *(table.tolist() for table in tables), strict=True)
    ]
    names = {arm: [f"{arm}_joint{i}" for i in range(1, 8)] for arm in ARMS}
    body = {"trajectories": {arm: {"joint_names": names[arm], "points": points} for arm in ARMS}}
    return json.dumps(body).encode()
