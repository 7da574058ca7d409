"""The world file: physics, the robot, the floor, the loose objects, light and a camera."""

import math
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ElementTree

import numpy as np
import pinocchio as pin

from hardware_guard_ros.config.schema import SimObject
from hardware_guard_ros.motion.robot import Robot
from hardware_guard_ros.motion.trajectory import Array
from hardware_guard_ros.sim.gazebo import model, sdf
from hardware_guard_ros.sim.gazebo.bodies import rigid_bodies
from hardware_guard_ros.sim.gazebo.masks import EVERYTHING

NAME, CAMERA = "cell", "/camera"
FLOOR_SIZE = (20.0, 20.0, 0.1)
UNDER_TABLE_M = 0.001  # a table's top is often at floor_z, and should bear the load alone
FIELD_OF_VIEW, CAMERA_YAW, CAMERA_PITCH = 0.9, math.radians(195), math.radians(22)
SOLID = sdf.surface(EVERYTHING)
RED, SLATE, SKY = (0.85, 0.12, 0.1, 1), (0.42, 0.45, 0.5, 1), (0.8, 0.85, 0.9, 1)


class Scene(NamedTuple):
    path: Path
    objects: list[str]


def write(robot: Robot, start: Array, step_s: float, window: bool, folder: Path) -> Scene:
    root, sim = Element("sdf", version="1.11"), robot.config.sim
    world = sdf.add(root, "world", name=NAME)
    # The sim sets the pace, so Gazebo has none of its own.
    sdf.add(world, "physics", {"max_step_size": step_s, "real_time_factor": 0}, type="dart")
    _add_systems(world, window, bool(sim.camera))
    bodies = rigid_bodies(robot, start)
    fixed = model.add_robot(world, robot, bodies, start, folder)
    if (floor_z := robot.config.robot.floor_z) is not None:
        _add_floor(fixed, floor_z, bodies[0].points()[:, 2].min())
    objects = [f"object{index}" for index in range(len(sim.objects))]
    for name, thing in zip(objects, sim.objects, strict=True):
        _add_object(world, name, thing)
    _add_light(world)
    view = _view(np.vstack([body.points() for body in bodies[1:]]))
    if sim.camera:
        _add_camera(fixed, view)
    if window:
        _add_window(world, view)
    ElementTree(root).write(path := folder / "world.sdf")
    return Scene(path, objects)


def _add_systems(world: Element, window: bool, camera: bool) -> None:
    systems = {"physics": "Physics", "contact": "Contact"}
    if window:
        systems |= {"scene-broadcaster": "SceneBroadcaster", "user-commands": "UserCommands"}
    if camera:
        systems |= {"sensors": "Sensors"}
    for file, name in systems.items():
        sdf.add(world, "plugin", filename=f"gz-sim-{file}-system", name=f"gz::sim::systems::{name}")
    sdf.add(world, "gz:policies", {"include_server_config_plugins": False})


def _add_floor(link: Element, floor_z: float, lowest_z: float) -> None:
    name = model.collision_name("floor")

    def slab(top_z: float) -> dict[str, Any]:
        center_z = top_z - UNDER_TABLE_M - FLOOR_SIZE[2] / 2
        return {"pose": [0, 0, center_z, 0, 0, 0], "geometry": {"box": {"size": FLOOR_SIZE}}}

    sdf.add(link, "collision", {**slab(floor_z), "surface": SOLID}, name=name)
    look = {**slab(min(floor_z, lowest_z)), "material": sdf.material(SLATE)}
    sdf.add(link, "visual", look, name="floor")


def _add_object(world: Element, name: str, thing: SimObject) -> None:
    size = [thing.size_m] * 3
    inertial = sdf.inertial(pin.Inertia.FromBox(thing.mass_kg, *size))
    parent = sdf.add(world, "model", {"pose": [*thing.center, 0, 0, 0]}, name=name)
    link = sdf.add(parent, "link", {"inertial": inertial}, name="link")
    cube = {"geometry": {"box": {"size": size}}}
    sdf.add(link, "collision", {**cube, "surface": SOLID}, name=model.collision_name(name))
    sdf.add(link, "visual", {**cube, "material": sdf.material(RED)}, name="visual")


def _add_light(world: Element) -> None:
    sdf.add(world, "scene", {"ambient": (0.6, 0.6, 0.6, 1), "background": SKY})
    sun = {"direction": (-0.5, 0.3, -0.9), "diffuse": (0.9, 0.9, 0.9, 1), "cast_shadows": True}
    sdf.add(world, "light", sun, name="sun", type="directional")


def _view(points: Array) -> list[float]:
    """A pose that faces these points from the front and a little above, with all in sight."""
    low, high = points.min(axis=0), points.max(axis=0)
    distance = 0.7 * np.linalg.norm(high - low) / math.tan(FIELD_OF_VIEW / 2)
    ahead = pin.rpy.rpyToMatrix(0.0, CAMERA_PITCH, CAMERA_YAW)[:, 0]
    return [*((low + high) / 2 - distance * ahead), 0.0, CAMERA_PITCH, CAMERA_YAW]


def _add_window(world: Element, view: list[float]) -> None:
    """Gazebo adds the rest of its usual window. Its usual view is from six metres away."""
    lens = {"camera_pose": view, "horizontal_fov": math.degrees(FIELD_OF_VIEW)}
    content = {"engine": "ogre2", "scene": "scene", "background_color": SKY, **lens}
    title = "3D View"  # the usual buttons anchor to this name
    plugin = sdf.add(sdf.add(world, "gui"), "plugin", content, filename="MinimalScene", name=title)
    frame = sdf.add(plugin, "gz-gui", {"title": title})
    sdf.add(frame, "property", False, type="bool", key="showTitleBar")
    sdf.add(frame, "property", "docked", type="string", key="state")


def _add_camera(link: Element, view: list[float]) -> None:
    lens = {"horizontal_fov": FIELD_OF_VIEW, "image": {"width": 640, "height": 400}}
    content = {"pose": view, "topic": CAMERA, "update_rate": 1, "camera": lens}
    sdf.add(link, "sensor", content, name="camera", type="camera")
