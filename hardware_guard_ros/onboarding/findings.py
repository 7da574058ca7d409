"""What is known of a robot, from its files or from its graph, before it is made a config."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar
from xml.etree.ElementTree import Element

Key = TypeVar("Key")

# The makers' stop signals, by message type.
SAFETY_MODE, ROBOT_STATE = "ur_dashboard_msgs/msg/SafetyMode", "franka_msgs/msg/FrankaRobotState"
SIGNALS: dict[str, tuple[dict[str, object], str]] = {
    SAFETY_MODE: ({"field": "mode", "ok_values": [1, 2]}, "normal and reduced"),
    ROBOT_STATE: (
        {"field": "robot_mode", "ok_values": [1, 2], "timeout_s": 0.25, "sampled": True},
        "idle and moving; hand guiding, a reflex and the user stop are stops",
    ),
}


@dataclass(frozen=True)
class Controller:
    kind: Literal["arm", "gripper", "parallel gripper"]
    action: str
    joints: tuple[str, ...]  # empty if it would not say

    @property
    def node(self) -> str:
        return self.action.rpartition("/")[0]

    @property
    def namespace(self) -> str:
        return self.node.rpartition("/")[0]


@dataclass(frozen=True, eq=False)
class Description:
    source: Path | str  # a file, or a topic
    xml: Element


@dataclass
class Findings:
    controllers: list[Controller] = field(default_factory=list)
    descriptions: list[Description] = field(default_factory=list)
    signals: dict[str, str] = field(default_factory=dict)  # topic → type
    buttons: list[str] = field(default_factory=list)  # Bool topics that sound like a stop
    states: dict[str, dict[str, float]] | None = None  # topic → positions, on a running robot


def words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+|\d+", text.lower()))


def closest(name: str, options: Mapping[Key, str]) -> Key | None:
    """The one option whose text shares the most words with the name, of those that set it apart."""
    common = set.intersection(*map(words, options.values())) if options else set()
    scores = {key: len(words(name) & words(text) - common) for key, text in options.items()}
    best = [key for key, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None


def nearest(namespace: str, names: Iterable[str]) -> list[str]:
    """Those in that namespace or, failing any, in the next one up that has some."""
    names = list(names)
    while True:
        inside = [name for name in names if name.startswith(f"{namespace}/")]
        if inside or not namespace:
            return inside
        namespace = namespace.rpartition("/")[0]
