"""Which bodies are checked against which, and by what margin."""

from itertools import combinations
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import coal
import numpy as np

from hardware_guard_ros.config import MAX_CONFIG_BYTES, Limits, read_text
from hardware_guard_ros.errors import SetupError, choices, quoted
from hardware_guard_ros.motion import urdf
from hardware_guard_ros.motion.bodies import Bodies, Body
from hardware_guard_ros.motion.robot import Posture, Robot

SAMPLES = 300
NEAR_M = 0.1  # links that never get further apart than this are near by construction
TOUCHING_M = 0.001
SEATED_M = 0.03  # two that always touch, at much the same depth, are one seated in the other


class Gauge:
    """Signed distances. Each thread needs its own."""

    def __init__(self) -> None:
        self._request, self.result = coal.DistanceRequest(), coal.DistanceResult()

    def between(self, a: Body, at_a: Any, b: Body, at_b: Any, enough_m: float = np.inf) -> float:
        """`b` may be a concave fixture. Its slow true surface is used only if its hull is near."""
        self.result.clear()
        found = coal.distance(a.shape.solid, at_a, b.shape.solid, at_b, self._request, self.result)
        if b.shape.mesh and not b.joint and found < enough_m:
            self.result.clear()
            found = coal.distance(
                a.shape.solid, at_a, b.shape.mesh, at_b, self._request, self.result
            )
        return float(found - a.shape.pad_m - b.shape.pad_m)


class Pairs:
    """One row for each pair. Its first body is always part of an arm."""

    def __init__(self, bodies: Bodies) -> None:
        robot, every = bodies.robot, bodies.all
        limits = robot.config.limits
        self._every, self._gauge = every, Gauge()
        self._postures = _random_postures(robot)
        unchecked = _neighbours(robot, {body.name for body in every})
        if robot.config.robot.srdf:
            unchecked |= _disabled(robot, robot.config.robot.srdf)
        rows = []
        order = sorted(range(len(every)), key=lambda i: every[i].arm is None)
        for i, j in combinations(order, 2):
            a, b = every[i], every[j]
            if a.joint == b.joint or frozenset((a.name, b.name)) in unchecked:
                continue
            margin = least = limits.clearance_m
            if a.hand and (b.kind in ("fixed", "floor") or (b.hand and b.arm != a.arm)):
                least = min(limits.hand_clearance_m, margin)
            built_in = b.kind in ("fixed", "floor") or a.arm == b.arm
            apart = self._always_near(a, b) if built_in and "held" not in (a.kind, b.kind) else []
            if apart and apart[-1] < TOUCHING_M and apart[-1] - apart[0] < SEATED_M:
                continue
            if apart and (own := self._own_margin(a, b, apart, limits)) < least:
                margin = least = own
            care = 0.0 if apart and apart[-1] > 0 else 0.5 if a.arm == b.arm else 0.9
            rows.append((i, j, margin, least, care))
        table = np.array(rows, dtype=float).reshape(-1, 5)
        self.a, self.b = table[:, 0].astype(int), table[:, 1].astype(int)
        self.margin_m = table[:, 2]
        self.least_m = table[:, 3]  # when moving slowly
        self.care = table[:, 4]  # min_clearance_m is sought to this share; 0 leaves the pair out
        # A joint that carries both bodies does not move one against the other.
        carries = np.array([body.reach > 0 for body in every])
        self.apart = carries[self.a] ^ carries[self.b]
        del self._postures

    def _always_near(self, a: Body, b: Body) -> list[float]:
        """Their distances in random postures, sorted; or none, once they are seen far apart."""
        found = []
        for joints in self._postures:
            at_a, at_b = joints[a.joint] * a.shape.placement, joints[b.joint] * b.shape.placement
            found.append(self._gauge.between(a, at_a, b, at_b, NEAR_M))
            if found[-1] > NEAR_M:
                return []
        return sorted(found)

    def _own_margin(self, a: Body, b: Body, apart: list[float], limits: Limits) -> float:
        """For two that lie close, where the full margin would refuse everyday postures."""
        lowest, usual, highest = apart[0], apart[len(apart) // 2], apart[-1]
        if lowest > 1.1 * limits.clearance_m:
            return limits.clearance_m
        if lowest > 2 * TOUCHING_M:
            return lowest / 2
        if a.arm == b.arm and not self._surfaces_touch(a, b):
            return lowest - 2 * TOUCHING_M  # only their hulls overlap
        if highest > 0 and (a.arm == b.arm or highest < 1.5 * limits.clearance_m):
            return max(min(limits.hand_clearance_m, highest / 4), usual / 10)
        return limits.clearance_m

    def _surfaces_touch(self, a: Body, b: Body) -> bool:
        if not (a.shape.mesh or b.shape.mesh):
            return True
        surfaces = [body.shape.mesh or body.shape.solid for body in (a, b)]
        return any(
            coal.collide(
                surfaces[0],
                joints[a.joint] * a.shape.placement,
                surfaces[1],
                joints[b.joint] * b.shape.placement,
                coal.CollisionRequest(),
                coal.CollisionResult(),
            )
            for joints in self._postures
        )


def _random_postures(robot: Robot) -> list[list[Any]]:
    random, posture, found = np.random.default_rng(0), Posture(robot), []
    ranges = {
        name: np.nan_to_num([arm.lower, arm.upper], posinf=np.pi, neginf=-np.pi)
        for name, arm in robot.arms.items()
    }
    for _ in range(SAMPLES):
        positions = {name: random.uniform(*ends) for name, ends in ranges.items()}
        found.append(posture.set(robot.configuration(positions)).copy())
    return found


def _neighbours(robot: Robot, solid: set[str]) -> set[frozenset[str]]:
    """Links that share a joint, looking through links that have no shape."""
    parents = {link: parent for link, (parent, _) in urdf.parents(robot.xml).items()}
    found = set()
    for link, parent in parents.items():
        while parent not in solid and parent in parents:
            parent = parents[parent]
        found.add(frozenset((link, parent)))
    return found


def _disabled(robot: Robot, path: Path) -> set[frozenset[str]]:
    try:
        root = ElementTree.fromstring(read_text(path, MAX_CONFIG_BYTES).lstrip())
    except ElementTree.ParseError as error:
        raise SetupError(f"robot.srdf: {path} is not well-formed XML: {error}") from error
    found = {
        frozenset((each.get("link1", ""), each.get("link2", "")))
        for each in root.findall("disable_collisions")
    }
    for name in sorted(set().union(*found) - robot.links.keys()):
        raise SetupError(
            f"robot.srdf: the URDF has no link {quoted(name)}: {choices(name, robot.links)}"
        )
    return found
