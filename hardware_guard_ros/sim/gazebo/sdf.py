"""SDFormat's elements, from Python's values and the guard's own shapes."""

import hashlib
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import coal
import numpy as np
import pinocchio as pin

from hardware_guard_ros.motion.shapes import Shape, triangles

# Without a trace of give, a pinched object walks out of the fingers within seconds.
SLIP_M_PER_NS = 5e-6
STL_FACE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


def add(parent: Element, tag: str, content: Any = None, /, **attributes: str) -> Element:
    """A dict becomes child elements, and a list becomes words."""
    element = SubElement(parent, tag, attributes)
    if isinstance(content, dict):
        for key, value in content.items():
            add(element, key, value)
    elif isinstance(content, bool):
        element.text = str(content).lower()
    elif content is not None:
        element.text = " ".join(map(str, np.ravel(content).tolist()))
    return element


def pose(placement: Any) -> list[float]:
    return [*placement.translation, *pin.rpy.matrixToRpy(placement.rotation)]


def inertial(inertia: Any) -> dict[str, Any]:
    axes = {
        "ixx": (0, 0),
        "ixy": (0, 1),
        "ixz": (0, 2),
        "iyy": (1, 1),
        "iyz": (1, 2),
        "izz": (2, 2),
    }
    moments = {name: inertia.inertia[at] for name, at in axes.items()}
    return {"pose": [*inertia.lever, 0, 0, 0], "mass": inertia.mass, "inertia": moments}


def material(rgba: Any) -> dict[str, Any]:
    return {"ambient": rgba, "diffuse": rgba}


def surface(mask: int) -> dict[str, Any]:
    friction = {"ode": {"slip1": SLIP_M_PER_NS, "slip2": SLIP_M_PER_NS}}
    return {"friction": friction, "contact": {"collide_bitmask": mask}}


def geometry(shape: Shape, folder: Path) -> dict[str, Any]:
    solid = shape.solid
    if isinstance(solid, coal.Box):
        return {"box": {"size": 2 * solid.halfSide}}
    if isinstance(solid, coal.Sphere):
        return {"sphere": {"radius": solid.radius}}
    if isinstance(solid, coal.Cylinder | coal.Capsule):
        kind = "cylinder" if isinstance(solid, coal.Cylinder) else "capsule"
        return {kind: {"radius": solid.radius, "length": 2 * solid.halfLength}}
    stl = _stl(shape)
    path = folder / f"{hashlib.sha256(stl).hexdigest()[:16]}.stl"
    path.write_bytes(stl)
    return {"mesh": {"uri": str(path)}}


def _stl(shape: Shape) -> bytes:
    """Written anew, so that Gazebo has the very mesh that the guard read, whatever its format."""
    vertices, faces = triangles(shape, true_surface=True)
    corners = vertices[faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    if shape.mesh is None or len(faces) != shape.mesh.num_tris:  # a hull's faces turn either way
        inward = np.sum(normals * (corners[:, 0] - vertices.mean(axis=0)), axis=1) < 0
        corners[inward], normals[inward] = corners[inward, ::-1], -normals[inward]
    areas = np.linalg.norm(normals, axis=1)
    table = np.zeros(np.count_nonzero(areas), STL_FACE)
    table["normal"] = normals[areas > 0] / areas[areas > 0, None]
    table["corners"] = corners[areas > 0]
    return bytes(80) + len(table).to_bytes(4, "little") + table.tobytes()
