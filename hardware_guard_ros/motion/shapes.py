"""Each link's collision shapes, as solids that Coal can measure."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import coal
import numpy as np
import pinocchio as pin

from hardware_guard_ros.config import Box, Config
from hardware_guard_ros.errors import SetupError, choices, quoted
from hardware_guard_ros.motion.robot import Robot
from hardware_guard_ros.motion.trajectory import Array
from hardware_guard_ros.motion.urdf import numbers

CORNERS: Array = np.array(list(product((-0.5, 0.5), repeat=3)))
SIDES = 16
MAX_DRAWN_TRIANGLES = 50_000
THINNEST_M = 1e-5
CONVEX_SHARE = 0.99  # of its hull's volume


@dataclass(frozen=True)
class Shape:
    solid: Any  # convex, and so not hollow
    placement: Any
    points: Array  # in its own frame; their hull holds it
    mesh: Any = None  # the true surface, where the solid is only its hull
    pad_m: float = 0.0  # it may stand out this far from the solid


def placed(xyz: Any, rpy: Any = (0, 0, 0)) -> Any:
    return pin.SE3(pin.rpy.rpyToMatrix(*map(float, rpy)), np.array(xyz, dtype=float))


def moved(placement: Any, points: Array) -> Array:
    result: Array = points @ placement.rotation.T + placement.translation
    return result


def box(size: Any, placement: Any) -> Shape:
    return Shape(coal.Box(*map(float, size)), placement, CORNERS * size)


def configured_box(given: Box) -> Shape:
    return box(given.size, placed(given.center, given.rpy))


def hull(points: Array, placement: Any) -> Shape:
    if np.linalg.matrix_rank(points - points[0], THINNEST_M) < 3:  # qhull needs a volume
        points = (points[:, None] + CORNERS * 10 * THINNEST_M).reshape(-1, 3)
    try:
        solid = _convex(points)
    except RuntimeError:
        return _coarse_hull(points, placement)
    return Shape(solid, placement, np.array(solid.points()))


def _convex(points: Array) -> Any:
    vertices = coal.StdVec_Vec3s()
    vertices.extend(points)
    return coal.Convex.convexHull(vertices, True, "Qt")


def _coarse_hull(points: Array, placement: Any) -> Shape:
    """Coal allows a vertex 255 neighbours, and the flat end of a finely drawn cylinder has more."""
    directions = np.random.default_rng(0).normal(size=(250, 3)) / np.ptp(points, axis=0)
    solid = _convex(points[np.unique((points @ directions.T).argmax(axis=0))])
    dot, here, request = coal.Sphere(0.0), placed((0, 0, 0)), coal.DistanceRequest()
    outside = (
        coal.distance(solid, here, dot, pin.SE3(np.eye(3), point), request, coal.DistanceResult())
        for point in points
    )
    return Shape(solid, placement, points, pad_m=max(0.0, *outside))


def link_shapes(robot: Robot) -> dict[str, list[Shape]]:
    """Visual shapes are never read. Every missing mesh is named at once."""
    overrides = robot.config.robot.collision_override
    for name in overrides:
        if name not in robot.links:
            raise SetupError(
                f"robot.collision_override: the URDF has no link {quoted(name)}: "
                f"{choices(name, robot.links)}"
            )
    shapes = {name: list(map(configured_box, boxes)) for name, boxes in overrides.items()}
    meshes: dict[object, Shape] = {}
    missing = []
    for link in robot.xml.findall("link"):
        name = link.get("name", "")
        if name not in shapes:
            try:
                shapes[name] = [
                    _shape(e, name, robot.config, meshes) for e in link.findall("collision")
                ]
            except FileNotFoundError as error:
                missing.append(f"link {name}: {error}")
    if missing:
        cure = (
            "collision meshes are missing. Give their package's folder in robot.packages "
            "(for init, --package NAME=FOLDER), or boxes for those links "
            "in robot.collision_override:"
        )
        raise SetupError("\n  ".join([cure, *missing]))
    return shapes


def _shape(collision: Element, link: str, config: Config, meshes: dict[object, Shape]) -> Shape:
    owner, origin, form = f"link {link}", collision.find("origin"), collision.find("geometry/*")
    placement = placed(*(numbers(origin, part, (0, 0, 0), owner) for part in ("xyz", "rpy")))

    def sizes(attribute: str, count: int = 1) -> tuple[float, ...]:
        values = numbers(form, attribute, (0,) * count, owner)
        if min(values) <= 0:
            raise SetupError(f"URDF {owner}: a collision shape needs a {attribute} above zero")
        return values

    match form.tag if form is not None else None:
        case "box":
            return box(sizes("size", 3), placement)
        case "cylinder":
            (radius,), (length,) = sizes("radius"), sizes("length")
            return Shape(coal.Cylinder(radius, length), placement, _prism(radius, length))
        case "sphere":
            (radius,) = sizes("radius")
            return Shape(coal.Sphere(radius), placement, _rounded(radius, 0.0))
        case "capsule":
            (radius,), (length,) = sizes("radius"), sizes("length")
            return Shape(coal.Capsule(radius, length), placement, _rounded(radius, length))
        case "mesh" if form is not None:
            key = (form.get("filename", ""), numbers(form, "scale", (1, 1, 1), owner))
            if key not in meshes:
                meshes[key] = _mesh(_find(key[0], config), key[1], link)
            return replace(meshes[key], placement=placement)
    raise SetupError(f"URDF {owner}: a collision shape is unknown; use robot.collision_override")


def _prism(radius: float, length: float) -> Array:
    angles = np.arange(SIDES) * 2 * np.pi / SIDES
    ring = radius / np.cos(np.pi / SIDES) * np.stack([np.cos(angles), np.sin(angles)], axis=1)
    return np.array([[x, y, z] for x, y in ring for z in (-length / 2, length / 2)])


def _rounded(radius: float, length: float) -> Array:
    """Around a sphere or a capsule."""
    outer = radius / np.cos(np.pi / SIDES)
    tilts = (np.arange(SIDES // 4) + 0.5) * 2 * np.pi / SIDES
    return np.concatenate(
        [_prism(outer * np.cos(t), length + 2 * outer * np.sin(t)) for t in tilts]
    )


def triangles(shape: Shape, true_surface: bool) -> tuple[Array, list[list[int]]]:
    """Vertices in the shape's own frame, and the faces between them."""
    if true_surface and shape.mesh and shape.mesh.num_tris <= MAX_DRAWN_TRIANGLES:
        vertices, count, face = shape.mesh.vertices(), shape.mesh.num_tris, shape.mesh.tri_indices
    else:
        solid = hull(shape.points, None).solid
        vertices, count, face = solid.points(), solid.num_polygons, solid.polygons
    return np.array(vertices), [[each[0], each[1], each[2]] for each in map(face, range(count))]


def _mesh(path: Path, scale: tuple[float, ...], link: str) -> Shape:
    try:
        mesh = coal.MeshLoader().load(str(path), np.array(scale, dtype=float))
        shape = hull(np.array(mesh.vertices()), None)
    except (ValueError, RuntimeError, IndexError, np.linalg.LinAlgError) as error:
        raise SetupError(
            f"link {link}: {path} is not a mesh that can be read; mend it, "
            "or give boxes in robot.collision_override"
        ) from error
    convex = abs(mesh.computeVolume() / shape.solid.computeVolume() - 1) < 1 - CONVEX_SHARE
    return replace(shape, mesh=None if convex else mesh)


def _find(name: str, config: Config) -> Path:
    for path in _places(name, config):
        if path.is_file():
            return path
    raise FileNotFoundError(name)


def _places(name: str, config: Config) -> Iterator[Path]:
    if not name.startswith("package://"):
        beside = config.robot.urdf.parent if config.robot.urdf else Path("/")
        yield beside / name.removeprefix("file://")
        return
    package, _, rest = name.removeprefix("package://").partition("/")
    if package in config.robot.packages:
        yield config.robot.packages[package] / rest
        return
    for prefix in filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)):
        yield Path(prefix, "share", package, rest)
    # A description package that is not installed, with the URDF inside it.
    for folder in (folder for file in config.urdf_files for folder in file.parents):
        if folder.name == package:
            yield folder / rest
