"""Everything that can be hit, each fixed to the last arm joint that moves it.

Fingers and held objects are fixed to the hand too: a finger is the hull of the range it may be in.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import Any, Literal

import coal
import numpy as np

from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.motion import shapes
from hardware_guard_ros.motion.robot import Arm, Posture, Robot
from hardware_guard_ros.motion.shapes import Shape
from hardware_guard_ros.motion.trajectory import Array

Span = tuple[float, float]
Kind = Literal["link", "finger", "held", "fixed", "floor", "zone"]
FAR_M = 1000.0
TURN_STEP_RAD = 0.1
MAX_LOOSE_JOINTS = 2


@dataclass(frozen=True)
class Body:
    name: str
    kind: Kind
    shape: Shape  # placed in the frame of `joint`
    joint: int  # Pinocchio's; 0 for what stands still
    arm: str | None
    hand: bool
    points: Array  # in the frame of `joint`
    center: Array
    radius: float
    reach: Array  # how far any point of it moves, at most, for each radian of each joint


class Bodies:
    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self._posture = Posture(robot)
        self._specs = {i: robot.joints[name] for name, i in robot.index.items()}
        # Pinocchio's joints that an arm drives, mimics included.
        self.arm_of = {
            int(i) + 1: name
            for name, arm in robot.arms.items()
            for i in np.flatnonzero(robot.coupling[:, arm.index].any(axis=1))
        }
        self.parts = [(link, s) for link, own in shapes.link_shapes(robot).items() for s in own]
        self._hand = lru_cache(256)(self._hand_bodies)
        for joint in self.arm_of:
            if loose := self._loose(robot.model.parents[joint]):
                raise SetupError(
                    f"joint {self._specs[loose[0]].name} carries arm {self.arm_of[joint]}: "
                    "add it to that arm, or give its position in robot.parked"
                )
        for link, _ in self.parts:
            if len(loose := self._loose(robot.links[link][0])) > MAX_LOOSE_JOINTS:
                names = ", ".join(self._specs[i].name for i in loose)
                raise SetupError(
                    f"link {link} could be anywhere: joints {names} belong to no arm. "
                    "Add them to `arms`, or give their positions in robot.parked"
                )
        # Fingers over their whole range, and an empty place for what each hand may hold.
        self.all = [self._link(link, shape, {}) for link, shape in self.parts]
        self.all += [self._held(arm, (1e-3,) * 3) for arm in robot.arms.values() if arm.finger]
        self.all += self._cell()
        for name, arm in robot.arms.items():
            if not any(body.arm == name and body.kind != "held" for body in self.all):
                raise SetupError(
                    f"arm {name} has no collision shapes, from {arm.names[0]} on; "
                    "add them to the URDF, or give boxes in robot.collision_override"
                )

    def posed(
        self, fingers: Mapping[str, Span | None], holding: Mapping[str, tuple[float, ...]]
    ) -> list[Body]:
        """As `all`, with the fingers in these ranges and held objects of these sizes."""
        bodies = list(self.all)
        for name, span in fingers.items():
            for i, body in self._hand(name, span, holding.get(name)) if span else ():
                bodies[i] = body
        return bodies

    def reach(self, arm: Arm) -> Array:
        """For each of the arm's own joints, over all of its bodies."""
        most = np.max([body.reach for body in self.all if body.arm == arm.name], axis=0)
        through_mimics: Array = most @ np.abs(self.robot.coupling[:, arm.index])
        return np.maximum(through_mimics, 0.02)

    def _hand_bodies(
        self, name: str, span: Span, size: tuple[float, ...] | None
    ) -> list[tuple[int, Body]]:
        arm, changed = self.robot.arms[name], []
        assert arm.finger
        for i, body in enumerate(self.all):
            if body.arm == name and body.kind == "finger":
                changed.append(
                    (i, self._link(*self.parts[i], {arm.finger.index: span}, body.reach))
                )
            elif body.arm == name and body.kind == "held" and size:
                changed.append((i, self._held(arm, size)))
        return changed

    def _anchor(self, joint: int) -> int:
        while joint and joint not in self.arm_of:
            joint = self.robot.model.parents[joint]
        return joint

    def _loose(self, joint: int) -> list[int]:
        """What moves this joint's frame against its anchor: fingers, and unguarded joints."""
        robot = self.robot
        between = set(robot.model.supports[joint]) - set(robot.model.supports[self._anchor(joint)])
        drivers = np.flatnonzero(robot.coupling[[j - 1 for j in between]].any(axis=0))
        return [int(i) for i in drivers if self._specs[i].name not in robot.config.robot.parked]

    def _link(
        self, link: str, shape: Shape, spans: Mapping[int, Span], reach: Array | None = None
    ) -> Body:
        robot, own_joint = self.robot, self.robot.links[link][0]
        joint, loose = self._anchor(own_joint), self._loose(own_joint)
        grids, turn = [], 0.0
        for i in loose:
            spec = self._specs[i]
            low, high = spans.get(i, (max(spec.lower, -np.pi), min(spec.upper, np.pi)))
            chain = [j - 1 for j in robot.model.supports[own_joint] if j]
            angle = (high - low) * sum(
                abs(robot.coupling[j, i]) for j in chain if self._specs[j].unit == "rad"
            )
            count = int(np.ceil(angle / TURN_STEP_RAD)) + 2 if high > low else 1
            grids.append(np.linspace(low, high, count))
            turn += angle / max(count - 1, 1)
        places, q = [], robot.configuration({})
        for values in product(*grids):
            q[loose] = values
            posture = self._posture.set(robot.couple(q))
            places.append(posture.joints[joint].actInv(posture.link(link)) * shape.placement)
        if len(places) == 1:
            shape = replace(shape, placement=places[0])
        else:
            points = np.concatenate([shapes.moved(place, shape.points) for place in places])
            shape = shapes.hull(points, shapes.placed((0, 0, 0)))
            arc_m = 2 * float(np.linalg.norm(np.ptp(points, axis=0))) * turn**2 / 8  # to its chord
            shape = replace(shape, pad_m=shape.pad_m + arc_m)
        kind: Kind = "fixed" if not joint else "finger" if loose else "link"
        return self._body(link, kind, shape, joint, reach)

    def _held(self, arm: Arm, size: tuple[float, ...]) -> Body:
        joint = self._anchor(arm.tool_joint)
        posture = self._posture.set(self.robot.configuration({}))
        shape = shapes.box(size, posture.joints[joint].actInv(posture.tool(arm)))
        return self._body(f"what arm {arm.name} holds", "held", shape, joint)

    def _cell(self) -> list[Body]:
        config = self.robot.config
        found = [
            self._body(f"keep-out zone {zone.name}", "zone", shapes.configured_box(zone), 0)
            for zone in config.keep_out
        ]
        if config.robot.floor_z is not None:
            found.append(self._body("the floor", "floor", _wall(2, config.robot.floor_z, -1), 0))
        for axis, letter in enumerate("xyz") if config.workspace else ():
            for end, side in (("min", -1), ("max", 1)):
                wall = _wall(axis, getattr(config.workspace, end)[axis], side)
                found.append(self._body(f"the workspace's {end} {letter} wall", "zone", wall, 0))
        return found

    def _body(
        self,
        name: str,
        kind: Kind,
        shape: Shape,
        joint: int,
        reach: Array | None = None,
    ) -> Body:
        points, arm = shapes.moved(shape.placement, shape.points), self.arm_of.get(joint)
        center = (points.min(axis=0) + points.max(axis=0)) / 2
        radius = float(np.linalg.norm(points - center, axis=1).max()) + shape.pad_m
        hand = arm is not None and (
            self._anchor(self.robot.arms[arm].tool_joint) in self.robot.model.supports[joint]
        )
        reach = self._reach(joint, points, shape.pad_m) if reach is None else reach
        return Body(name, kind, shape, joint, arm, hand, points, center, radius, reach)

    def _reach(self, joint: int, points: Array, beyond_m: float) -> Array:
        """In any posture: past the next joint, all that is known is the length of the chain."""
        model, reach = self.robot.model, np.zeros(self.robot.model.nq)
        while joint:
            spec = self._specs[joint - 1]
            axis = np.array(spec.axis) / np.linalg.norm(spec.axis)
            if spec.unit == "m":
                reach[joint - 1] = 1.0
                beyond_m += max(abs(spec.lower), abs(spec.upper))
            else:
                reach[joint - 1] = np.linalg.norm(np.cross(points, axis), axis=1).max() + beyond_m
            beyond_m += float(np.linalg.norm(points, axis=1).max())
            points, joint = model.jointPlacements[joint].translation[None], model.parents[joint]
        return reach


def _wall(axis: int, at: float, side: int) -> Shape:
    """All that lies beyond `at`, on that side."""
    outward: Any = side * np.eye(3)[axis]
    points = (shapes.CORNERS + outward / 2) * FAR_M
    return Shape(coal.Halfspace(-outward, 0.0), shapes.placed(np.abs(outward) * at), points)
