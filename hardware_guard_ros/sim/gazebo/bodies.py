"""The robot as rigid bodies: one for each movable joint, after one for all that is fixed."""

from dataclasses import dataclass, field, replace
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import pinocchio as pin

from hardware_guard_ros.motion.robot import Posture, Robot
from hardware_guard_ros.motion.shapes import Shape, link_shapes, moved, placed
from hardware_guard_ros.motion.trajectory import Array
from hardware_guard_ros.motion.urdf import numbers

DENSITY_KG_M3 = 500.0
LEAST_MASS_KG, LEAST_RADIUS_M = 0.01, 0.01  # the solver needs some mass behind every joint
GREY = (0.8, 0.8, 0.82, 1.0)


@dataclass(frozen=True)
class Part:
    link: str
    shape: Shape  # placed in its body's frame
    rgba: tuple[float, ...]


@dataclass
class Body:
    placement: Any  # at the start
    inertia: Any
    parts: list[Part] = field(default_factory=list)

    def points(self) -> Array:
        """In the root frame."""
        clouds = [moved(self.placement * p.shape.placement, p.shape.points) for p in self.parts]
        return np.vstack([self.placement.translation, *clouds])


def rigid_bodies(robot: Robot, start: Array) -> list[Body]:
    least = pin.Inertia.FromSphere(LEAST_MASS_KG, LEAST_RADIUS_M)
    bodies = [Body(at, pin.Inertia.Zero()) for at in Posture(robot).set(start).copy()]
    shapes = link_shapes(robot)
    for link in robot.xml.findall("link"):
        name = link.get("name", "")
        joint, placement = robot.links[name]
        body, rgba = bodies[joint], _colour(robot.xml, link)
        body.inertia += placement.act(_given(link) or _guessed(shapes[name]))
        body.parts += [
            Part(name, replace(shape, placement=placement * shape.placement), rgba)
            for shape in shapes[name]
        ]
    for body in bodies:
        if body.inertia.mass < LEAST_MASS_KG:
            body.inertia += least
    return bodies


def _given(link: Element) -> Any:
    """None where the URDF has no inertia, or one that no solid could have: Gazebo refuses those."""

    def read(tag: str, attribute: str, count: int = 1) -> tuple[float, ...]:
        owner = f"link {link.get('name')}"
        return numbers(link.find(f"inertial/{tag}"), attribute, (0,) * count, owner)

    (mass,) = read("mass", "value")
    moments = np.array(
        [[read("inertia", f"i{min(a, b)}{max(a, b)}")[0] for a in "xyz"] for b in "xyz"]
    )
    least, middle, most = np.linalg.eigvalsh(moments)
    if mass <= 0 or least <= 0 or least + middle < most:
        return None
    origin = placed(read("origin", "xyz", 3), read("origin", "rpy", 3))
    return origin.act(pin.Inertia(mass, np.zeros(3), moments))


def _guessed(shapes: list[Shape]) -> Any:
    inertia = pin.Inertia.Zero()
    for shape in shapes:
        low, high = shape.points.min(axis=0), shape.points.max(axis=0)
        box = pin.Inertia.FromBox(DENSITY_KG_M3 * shape.solid.computeVolume(), *(high - low))
        inertia += (shape.placement * placed((low + high) / 2)).act(box)
    return inertia


def _colour(urdf: Element, link: Element) -> tuple[float, ...]:
    for used in link.findall("visual/material"):
        named = [m for m in urdf.iter("material") if m.get("name") == used.get("name")]
        for material in (used, *named):
            if (colour := material.find("color")) is not None:
                return numbers(colour, "rgba", GREY, f"link {link.get('name')}")
    return GREY
