"""How a request is put to a person at a terminal. Nothing that an agent wrote is markup."""

import json
import select
import sys
import termios
from collections.abc import Callable
from typing import Any

from rich.console import Console
from rich.panel import Panel
from rich.text import Text

from hardware_guard_ros.errors import printable

POLL_S = 0.1


def show_request(console: Console, request: dict[str, Any]) -> None:
    body = Text(printable(request["summary"]), "bold")
    lines = []
    if plan := request["plan"]:
        lines.append(
            "It takes {duration_s:.1f} s; top tool speed {max_tool_speed_m_s:.2f} m/s.".format(
                **plan
            )
        )
        for name, arm in plan["arms"].items():
            if not arm["max_joint_travel"]:
                continue
            x, y, z = arm["tool_pose"]["position"]
            lines.append(
                f"{name}: joints travel up to {arm['max_joint_travel']:.2f} rad at up to "
                f"{arm['max_joint_speed']:.2f} rad/s; tool ends at ({x:.2f}, {y:.2f}, {z:.2f}) m"
            )
        if closest := plan["closest"]:
            between = " and ".join(map(printable, closest["bodies"]))
            lines.append(f"Closest: {plan['min_clearance_m'] * 1000:.0f} mm, between {between}")
        if len(plan["steps"]) > 1:
            steps = enumerate(plan["steps"], 1)
            lines += [f"{i:3}. {step['does']} ({step['duration_s']:.1f} s)" for i, step in steps]
        lines += plan["notes"]
    if request["arguments"]:
        lines.append(f"With the agent's arguments: {json.dumps(request['arguments'])}")
    if request["warning"]:
        lines.append(f"WARNING: {request['warning']}")
    if request["checklist"]:
        lines += ["By approving, you confirm:", *(f"  - {item}" for item in request["checklist"])]
    shown = Text("\n").join([body, *map(Text, lines)])
    if request["agent_says"]:
        shown.append("\nThe agent's own words, unchecked: ", "dim")
        shown.append(f'"{printable(request["agent_says"])}"', "italic")
    title = "{agent} asks · {request_id} · lapses in {expires_in_s:.0f} s".format(**request)
    console.print(Panel(shown, title=Text(title), title_align="left", border_style="yellow"))


def ask(question: str, still_open: Callable[[], bool] = lambda: True) -> bool | None:
    """Only a yes that is typed after the question counts. None: it was settled elsewhere."""
    if terminal := sys.stdin.isatty():
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    while True:
        print(f"{question} [y/n] ", end="", flush=True)
        while terminal and not select.select([sys.stdin], [], [], POLL_S)[0]:
            if not still_open():
                print("(settled elsewhere)")
                return None
        if (answer := input().strip().lower()) in ("y", "yes", "n", "no"):
            return answer.startswith("y")
