"""The targets beside what was measured, as a table and a plot."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench.rig import Samples

PEER = "ros2-http-gateway"


class Target(NamedTuple):
    what: str
    ours: str
    against: tuple[str, ...] | float  # measures to add up, or a plain figure
    most: float = 1.0  # times that
    percentile: int = 50


def _stop(way: str, beside: str = "") -> list[Target]:
    ours, flooded = f"stop: {way}{beside}", f"{beside}, flooded (ms)"
    return [
        Target(f"{way} stop / {PEER}", f"{ours} (ms)", (f"stop: {PEER}{beside} (ms)",)),
        Target(
            f"{way} stop / relay, flooded p99",
            f"stop: {way}{flooded}",
            (f"stop: relay{flooded}",),
            2,
            99,
        ),
    ]


TARGETS = [
    Target("Topic stop / relay", "stop: topic (ms)", ("stop: relay (ms)",), 1.1),
    Target(
        "Topic stop / relay, flooded p99",
        "stop: topic, flooded (ms)",
        ("stop: relay, flooded (ms)",),
        1.5,
        99,
    ),
    *_stop("REST"),
    *_stop("MCP"),
    *_stop("console", ", beside Chromium"),
    Target(
        f"Approval / {PEER} + a sync",
        "goals: from an approval (ms)",
        (f"goals: {PEER} (ms)", "one disk sync (ms)"),
    ),
    Target(f"REST read / {PEER}", "read: REST (ms)", (f"read: {PEER} (ms)",)),
    Target(
        "MCP read / armguard-mcp",
        "read_state, two Pandas: MCP (ms)",
        ("armguard-mcp state (ms)",),
        0.5,
    ),
    Target(
        "Joints plan / armguard-mcp",
        "move_joints, two arms: MCP (ms)",
        ("armguard-mcp joints, one arm (ms)",),
        0.25,
    ),
    Target(
        "Pose plan / armguard-mcp",
        "move_to_pose, two arms: MCP (ms)",
        ("armguard-mcp pose, one arm (ms)",),
        0.25,
    ),
    *(
        Target(
            f"Idle CPU, {when} / {PEER}",
            f"idle CPU, {when}: guard (% of a core)",
            (f"idle CPU, {when}: {PEER} (% of a core)",),
            0.5,
        )
        for when in ("no session", "in a session")
    ),
    Target("Memory / 300 MiB", "memory (MiB)", 300),
    Target("Ready to serve / 3 s", "start until every arm is ready (s)", 3),
    Target("`hardware-guard stop` / 300 ms", "`hardware-guard stop` (ms)", 300),
    Target("`audit verify` / 5 µs a record", "audit verify (µs a record)", 5),
]


def write(samples: Samples, plot: Path) -> str:
    """Returns the table, of the targets whose part was run."""
    lines = ["| Measure | Guard | Against | Ratio | Target | |", "|---|---|---|---|---|---|"]
    shares = {}
    for target in (each for each in TARGETS if samples.get(each.ours)):
        ours, against = np.percentile(samples[target.ours], target.percentile), target.against
        if isinstance(against, tuple):
            if not all(map(samples.get, against)):
                lines.append(f"| {target.what} | {ours:.3g} | not run | | {target.most:g} | |")
                continue
            against = sum(np.percentile(samples[name], target.percentile) for name in against)
        shares[target.what.replace("`", "")] = share = ours / against / target.most
        figures = f"{ours:.3g} | {against:.3g} | {ours / against:.2f} | {target.most:g}"
        lines.append(f"| {target.what} | {figures} | {'met' if share <= 1 else '**missed**'} |")
    if shares:
        _draw(shares, plot)
    return "\n".join(lines)


def _draw(shares: dict[str, float], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((8, 0.8 + 0.26 * len(shares)), layout="constrained")
    axes = figure.subplots()
    colours = ["#2a7f62" if share <= 1 else "#c8553d" for share in shares.values()]
    axes.bar_label(
        axes.barh(list(shares), list(shares.values()), color=colours), fmt="%.2f", padding=3
    )
    axes.axvline(1, color="black", linewidth=1)
    axes.set(
        xlabel="Measured, as a share of the target: up to 1 meets it", ymargin=0.02, xmargin=0.1
    )
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)
