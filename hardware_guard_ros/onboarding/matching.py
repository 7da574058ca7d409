"""Joins controllers to URDFs. A guess could put an arm in the wrong place: doubt is an error."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from os.path import commonprefix

from hardware_guard_ros.errors import SetupError, choices, quoted
from hardware_guard_ros.onboarding.findings import (
    ROBOT_STATE,
    Controller,
    Description,
    Findings,
    closest,
    nearest,
    words,
)
from hardware_guard_ros.onboarding.tree import Tree


@dataclass
class Arm:
    controller: Controller
    description: Description
    joints: dict[str, str]  # the controller's names → its URDF's
    rename: tuple[str, str]  # how the one begins, and how the other
    name: str = "arm"
    prefix: str | None = None  # None where one URDF holds all arms
    gripper: Controller | None = None
    finger: tuple[str, str] | None = None  # as reported, and in the URDF
    topics: list[str] = field(default_factory=list)

    @property
    def tree(self) -> Tree:
        return Tree(self.description.xml)


def match(found: Findings, chosen: Sequence[str], renames: Mapping[str, str]) -> list[Arm]:
    arms, doubts = [], []
    for controller in _arm_controllers(found, chosen):
        try:
            arms.append(_arm(controller, found, renames))
        except SetupError as error:
            doubts.append(str(error))
    if doubts:
        raise SetupError("\n".join(doubts))
    # A trajectory controller on a finger alone is no arm, and the guard cannot drive it.
    arms = [a for a in arms if not any(_is_finger_of(a, other) for other in arms)]
    _refuse_rivals(arms)
    _refuse_leftovers(arms, found)
    _name(arms)
    joints = [(id(arm.description), joint) for arm in arms for joint in arm.joints.values()]
    if len({id(arm.description) for arm in arms}) > 1 or len(set(joints)) < len(joints):
        names = [joint for _, joint in joints]
        for arm in arms:
            own = arm.rename[0] if not arm.rename[1] else ""
            arm.prefix = (own or f"{arm.name}_") if len(set(names)) < len(names) else ""
    for arm in arms:
        _grip(arm, arms, found)
        _listen(arm, found)
    return arms


def _arm_controllers(found: Findings, chosen: Sequence[str]) -> list[Controller]:
    every = {each.node: each for each in found.controllers if each.kind == "arm"}
    if not every:
        raise SetupError(
            "no active FollowJointTrajectory controller was found. "
            "Online, start the robot's bringup, and use its ROS_DOMAIN_ID"
        )
    if not found.descriptions:
        raise SetupError("no robot_description is published: give the URDF with --urdf FILE")
    kept = []
    for name in chosen:
        if not (named := [c for node, c in every.items() if node.endswith("/" + name.strip("/"))]):
            raise SetupError(f"--controller: there is no {quoted(name)}: {choices(name, every)}")
        kept += named
    return list(dict.fromkeys(kept or every.values()))


def _arm(controller: Controller, found: Findings, renames: Mapping[str, str]) -> Arm:
    descriptions = found.descriptions
    if topics := nearest(controller.namespace, (str(each.source) for each in descriptions)):
        descriptions = [each for each in descriptions if each.source in topics] or descriptions
    names = controller.joints or _chain(controller, descriptions)
    options = [
        Arm(controller, each, {n: after + n.removeprefix(before) for n in names}, (before, after))
        for each in descriptions
        for before, after in _fits(names, Tree(each.xml), renames)
    ]
    if not options:
        sources = " or ".join(str(each.source) for each in descriptions)
        known = [joint for each in descriptions for joint in Tree(each.xml).joints]
        missing = next((name for name in names if name not in known), names[0])
        raise SetupError(
            f"{controller.node} drives {quoted(missing)}, which is no joint of {sources}: "
            f"{choices(missing, known)}\nGive this robot's URDF with --urdf, or how its joint "
            "names begin in the controller and in the URDF with --rename FROM=TO"
        )
    options = [each for each in options if each.rename[0] == each.rename[1]] or options
    ways = list(dict.fromkeys(each.rename for each in options))
    if ways[0] not in renames.items() and (len(ways) > 1 or all(ways[0])):
        cures = " or ".join(f"--rename {before}={after}" for before, after in ways)
        raise SetupError(
            f"the URDF does not name the joints of {controller.node} as it does "
            f"({quoted(names[0])}). If it is this robot's URDF, say which arm this is: {cures}"
        )
    which = closest(controller.node, {i: str(a.description.source) for i, a in enumerate(options)})
    if which is None:
        sources = " and ".join(str(each.description.source) for each in options)
        raise SetupError(
            f"{sources} all fit {controller.node}: give the URDF once if the arms are alike, "
            "or put a word of each controller's name or namespace in its file's name"
        )
    return options[which]


def _fits(names: Sequence[str], tree: Tree, renames: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each way in which a change of their beginning makes the names this URDF's joints."""

    def fits(before: str, after: str) -> bool:
        return all(after + name.removeprefix(before) in tree.joints for name in names)

    common = commonprefix(list(names))  # noqa: RUF071
    if given := [pair for pair in renames.items() if common.startswith(pair[0])]:
        return [pair for pair in given if fits(*pair)]
    for cut in (0, *(each.end() for each in re.finditer("[_/]", common))):
        before, rest = common[:cut], names[0][cut:]
        afters = [joint.removesuffix(rest) for joint in tree.joints if joint.endswith(rest)]
        if ways := [(before, after) for after in afters if fits(before, after)]:
            return ways
    return []


def _chain(controller: Controller, descriptions: list[Description]) -> tuple[str, ...]:
    """If this is the wrong one, the controller rejects every goal, and nothing moves."""
    chains = [tuple(chain) for each in descriptions for chain in Tree(each.xml).arms()]
    if not (chain := closest(controller.node, {c: commonprefix(c) for c in chains})):  # noqa: RUF071
        raise SetupError(
            f"{controller.node} has no `joints` parameter, and its name fits no one arm of the "
            "URDF: give its ros2_control YAML with --controllers FILE"
        )
    return chain


def _is_finger_of(arm: Arm, other: Arm) -> bool:
    fingers = other.tree.fingers(list(other.joints.values()))
    return len(arm.joints) <= 2 and set(arm.joints.values()) <= set(fingers)


def _refuse_rivals(arms: list[Arm]) -> None:
    for arm in arms:
        rivals = [
            other.controller.node
            for other in arms
            if other.controller.namespace == arm.controller.namespace
            and other.joints.keys() & arm.joints.keys()
        ]
        if len(rivals) > 1:
            raise SetupError(
                f"{' and '.join(rivals)} drive the same joints: "
                "name the active one for each arm with --controller NAME"
            )


def _refuse_leftovers(arms: list[Arm], found: Findings) -> None:
    """An arm that is left out of the model is an arm that plans would pass through."""
    for each in found.descriptions:
        if Tree(each.xml).joints and all(arm.description is not each for arm in arms):
            raise SetupError(
                f"no controller drives the arm in {each.source}. If each arm loads the YAML in a "
                "namespace of its own, give --namespace for each; else give --urdf for those to use"
            )
    for a, b in combinations(arms, 2):
        if a.rename[1] and a.rename[1] == b.rename[1] and len(a.tree.arms()) > 1:
            raise SetupError(
                f"{a.controller.node} and {b.controller.node} would both drive the URDF's "
                f"{a.rename[1]} joints: give each its own --rename"
            )


def _name(arms: list[Arm]) -> None:
    def side(text: str) -> str:
        return "_".join(sorted(words(text) & {"left", "right"}))

    for names in (
        [side(next(iter(arm.joints.values()))) for arm in arms],
        [side(arm.controller.node) for arm in arms],
        [arm.controller.namespace.rpartition("/")[2] for arm in arms],
        ["arm"] * len(arms),
        [arm.controller.node.strip("/").removesuffix("_controller") for arm in arms],
        [f"arm_{number}" for number, _ in enumerate(arms, 1)],
    ):
        if all(names) and len(set(names)) == len(arms):
            for arm, name in zip(arms, names, strict=True):
                arm.name = name.replace("/", "_")
            return


def _grip(arm: Arm, arms: list[Arm], found: Findings) -> None:
    before, after = arm.rename
    fingers = arm.tree.fingers(list(arm.joints.values()))
    reported = {before + finger.removeprefix(after): finger for finger in fingers}
    grippers = {each.action: each for each in found.controllers if each.kind != "arm"}
    for gripper in map(grippers.__getitem__, nearest(arm.controller.namespace, grippers)):
        names = gripper.joints or (tuple(reported) if len(fingers) == 1 else ())
        if not names or names[0] not in reported:
            continue
        alike = [a for a in arms if not gripper.joints or a.joints.keys() == arm.joints.keys()]
        owner = closest(gripper.node, {a.name: a.controller.node for a in alike})
        if owner == arm.name:
            arm.gripper, arm.finger = gripper, (names[0], reported[names[0]])


def _listen(arm: Arm, found: Findings) -> None:
    namespace, states = arm.controller.namespace, found.states
    if states is None:
        # Franka's bringup leaves the usual name to joint_state_publisher.
        franka = ROBOT_STATE in map(found.signals.get, nearest(namespace, found.signals))
        arm.topics = [f"{namespace}{'/franka' if franka else ''}/joint_states"]
        return
    for joint in (*arm.joints, *(arm.finger or ())[:1]):
        topics = nearest(namespace, (topic for topic in states if joint in states[topic]))
        if not topics:
            raise SetupError(
                f"no joint_states topic carries {quoted(joint)} of {arm.controller.node}: "
                "activate its joint_state_broadcaster"
            )
        if not set(topics) & set(arm.topics):
            arm.topics.append(min(topics, key=len))
