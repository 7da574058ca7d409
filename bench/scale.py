"""The same calls in a usual cell and in one ten times its size."""

import copy
import random
import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.etree import ElementTree

from bench.rig import Samples, rig, timed
from hardware_guard_ros.audit.chain import Head, seal, segment_name
from support import files

USUAL = {"arms": 2, "zones": 10, "agents": 10, "records": 100_000}


def measure(rounds: int) -> Samples:
    samples: Samples = {}
    for name in ("", *USUAL):
        sizes = {key: size * (10 if key == name else 1) for key, size in USUAL.items()}
        label = f"{sizes[name]:,} {name}" if name else "usual"
        with TemporaryDirectory() as folder:
            found = _cell(Path(folder), rounds, **sizes)
        samples |= {f"scale: {label}: {what}": values for what, values in found.items()}
    return samples


def _cell(folder: Path, rounds: int, arms: int, zones: int, agents: int, records: int) -> Samples:
    samples: Samples = defaultdict(list)
    with rig(_config(folder, arms, zones), rate_hz=50) as cell:
        token = [cell.add_agent(f"agent{i}") for i in range(agents)][-1].token
        _fill(cell.audit, records)
        time.sleep(2)
        samples["start (s)"] = [timed(cell.start_gateway) / 1000]
        http, operator = cell.client(token), cell.client(cell.operator.token)
        for _ in range(rounds):
            targets = {f"a{i}": [q + random.uniform(-0.3, 0.3) for q in files.HOME] for i in (0, 1)}
            spent_ms = timed(http.post, "/v1/tools/move_joints", {"targets": targets})
            samples["two-arm dry run (ms)"] += [spent_ms] * (http.response.status == 200)
            samples["read_state (ms)"].append(timed(http.post, "/v1/tools/read_state", b""))
            page = f"/v1/operator/audit?before={random.randint(60, records)}"
            samples["a page of the feed (ms)"].append(timed(operator.get, page))
    return samples


def _config(folder: Path, arms: int, zones: int) -> dict[str, Any]:
    """A row of the demo's left arm, and small zones in the air before the first two."""
    model = ElementTree.parse(files.ROOT / "config" / "two_arms.urdf").getroot()
    for part in list(model):
        if not part.get("name").startswith("left_") or part.get("name") == "left_mount":
            model.remove(part)
    ElementTree.ElementTree(model).write(folder / "arm.urdf")
    left, config, places = files.shipped()["arms"]["left"], {"arms": {}}, random.Random(1)
    for i in range(arms):
        config["arms"][f"a{i}"] = files.merged(
            copy.deepcopy(left),
            {
                "action": f"/a{i}/follow_joint_trajectory",
                "gripper": {"action": f"/a{i}/gripper_cmd", "joint": f"a{i}_left_finger"},
                "joints": [f"a{i}_{joint}" for joint in left["joints"]],
                "urdf": str(folder / "arm.urdf"),
                "prefix": f"a{i}_",
                "base_pose": {"xyz": [0, 0.7 * i, 0]},
            },
        )
    config["keep_out"] = [
        {
            "name": f"zone {i}",
            "center": [places.uniform(0.65, 1.5), places.uniform(-1, 2), places.uniform(0, 1)],
            "size": [0.1] * 3,
        }
        for i in range(zones)
    ]
    return config


def _fill(folder: Path, count: int, per_segment: int = 35_000) -> None:
    folder.mkdir()
    head = Head()
    record = {"event": "call", "mode": "idle", "tool": "read_state", "arguments": [0.5] * 50}
    for first in range(1, count + 1, per_segment):
        with (folder / segment_name(first)).open("wb") as file:
            for _ in range(min(per_segment, count + 1 - first)):
                head, line = seal(head, record)
                file.write(line)
