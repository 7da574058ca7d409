"""Reads a URDF's joints and their limits."""

import math
from dataclasses import dataclass
from xml.etree import ElementTree

from hardware_guard_ros.errors import SetupError, quoted


@dataclass(frozen=True)
class Mimic:
    joint: str
    multiplier: float
    offset: float


@dataclass(frozen=True)
class Joint:
    name: str
    kind: str
    lower: float
    upper: float
    soft_lower: float  # the safety controller's, where it is tighter
    soft_upper: float
    velocity: float
    effort: float
    mimic: Mimic | None
    axis: tuple[float, ...]
    acceleration: float | None = None  # a URDF gives none

    @property
    def unit(self) -> str:
        return "m" if self.kind == "prismatic" else "rad"


def parse(text: str) -> ElementTree.Element:
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise SetupError(f"the URDF is not well-formed XML: {error}") from error
    if root.tag != "robot":
        raise SetupError(f"the URDF's root element is {quoted(root.tag)}, not 'robot'")
    if any("xacro" in element.tag for element in root.iter()):
        raise SetupError(
            "the URDF is a xacro file: expand it first, with `xacro FILE > robot.urdf`"
        )
    return root


def text(root: ElementTree.Element) -> str:
    return ElementTree.tostring(root, encoding="unicode")


def movable_joints(root: ElementTree.Element) -> dict[str, Joint]:
    joints = (
        _joint(element) for element in root.findall("joint") if element.get("type") != "fixed"
    )
    return {joint.name: joint for joint in joints}


def _joint(element: ElementTree.Element) -> Joint:
    name, kind = element.get("name", ""), element.get("type", "")
    if kind not in ("revolute", "continuous", "prismatic"):
        raise SetupError(f"URDF joint {name} is {quoted(kind)}; the robot's base must be fixed")

    def number(tag: str, attribute: str, default: float) -> float:
        return numbers(element.find(tag), attribute, (default,), f"joint {name}")[0]

    lower, upper = number("limit", "lower", 0.0), number("limit", "upper", 0.0)
    soft_lower = max(lower, number("safety_controller", "soft_lower_limit", lower))
    soft_upper = min(upper, number("safety_controller", "soft_upper_limit", upper))
    if kind == "continuous":
        lower, upper = soft_lower, soft_upper = -math.inf, math.inf
    if soft_lower > soft_upper:
        raise SetupError(f"URDF joint {name}: its lower limit is above its upper limit")
    mimic = None
    if (tag := element.find("mimic")) is not None:
        multiplier, offset = number("mimic", "multiplier", 1.0), number("mimic", "offset", 0.0)
        mimic = Mimic(tag.get("joint", ""), multiplier, offset)
    velocity, effort = number("limit", "velocity", 0.0), number("limit", "effort", 0.0)
    axis = numbers(element.find("axis"), "xyz", (1, 0, 0), f"joint {name}")
    return Joint(name, kind, lower, upper, soft_lower, soft_upper, velocity, effort, mimic, axis)


def numbers(
    element: ElementTree.Element | None, attribute: str, default: tuple[float, ...], owner: str
) -> tuple[float, ...]:
    if element is None or attribute not in element.attrib:
        return default
    try:
        values = tuple(map(float, element.attrib[attribute].split()))
    except ValueError:
        values = ()
    if len(values) != len(default) or not all(map(math.isfinite, values)):
        wanted = "a number" if len(default) == 1 else f"{len(default)} numbers"
        given = quoted(element.attrib[attribute])
        raise SetupError(f"URDF {owner}: <{element.tag} {attribute}> is {given}, not {wanted}")
    return values


def parents(root: ElementTree.Element) -> dict[str, tuple[str, ElementTree.Element]]:
    """For each link but the root: its parent link, and the joint between them."""
    ends = ((joint, joint.find("child"), joint.find("parent")) for joint in root.findall("joint"))
    return {
        child.get("link", ""): (parent.get("link", ""), joint)
        for joint, child, parent in ends
        if child is not None and parent is not None
    }


def root_link(root: ElementTree.Element) -> str:
    children = parents(root)
    roots = [
        name for link in root.findall("link") if (name := link.get("name", "")) not in children
    ]
    if len(roots) != 1:
        raise SetupError(f"the URDF must have one root link, and has {len(roots)}: {roots[:5]}")
    return roots[0]
