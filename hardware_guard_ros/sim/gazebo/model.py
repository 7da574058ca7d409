"""The robot as an SDFormat model. Its joints' zero is the sim's start, so it begins there."""

from pathlib import Path
from urllib.parse import quote, unquote
from xml.etree.ElementTree import Element

from hardware_guard_ros.motion.robot import Robot
from hardware_guard_ros.motion.trajectory import Array
from hardware_guard_ros.motion.urdf import Joint
from hardware_guard_ros.sim.gazebo import sdf
from hardware_guard_ros.sim.gazebo.bodies import Body
from hardware_guard_ros.sim.gazebo.masks import collision_masks

NAME, FIXED, CONTACTS = "robot", "fixed", "/contacts"
UNLIMITED = 1e6
# DART's servo can stick on a position limit. The controller stops at the true one.
BEYOND_LIMIT = 0.005


def joint_name(name: str) -> str:
    """SDFormat has one namespace for links and joints, and reserves some names."""
    return f"joint_{quote(name)}"


def collision_name(name: str, number: int | None = None) -> str:
    """`owner` reads the name back. Only the shapes of links have numbers."""
    return f"shape{'' if number is None else number}_{quote(name)}"


def owner(scoped_collision: str) -> str:
    return unquote(scoped_collision.rpartition("::")[2].partition("_")[2])


def add_robot(
    world: Element, robot: Robot, bodies: list[Body], start: Array, folder: Path
) -> Element:
    """Returns the link of all that is fixed."""
    model = sdf.add(world, "model", {"self_collide": True}, name=NAME)
    joints = list(robot.model.names)[1:]
    names = [FIXED, *(f"link_{quote(name)}" for name in joints)]
    links = [
        _add_link(model, name, body, mask, folder)
        for name, body, mask in zip(names, bodies, collision_masks(robot, bodies), strict=True)
    ]
    sdf.add(model, "joint", {"parent": "world", "child": FIXED}, name="mount", type="fixed")
    for index, name in enumerate(joints):
        joint, parent = robot.joints[name], names[robot.model.parents[index + 1]]
        axis = {"xyz": joint.axis, "limit": _limit(robot, joint, start[index])}
        content = {"parent": parent, "child": names[index + 1], "axis": axis}
        kind = "prismatic" if joint.kind == "prismatic" else "revolute"
        sdf.add(model, "joint", content, name=joint_name(name), type=kind)
    return links[0]


def _add_link(model: Element, name: str, body: Body, mask: int, folder: Path) -> Element:
    content = {"pose": sdf.pose(body.placement), "inertial": sdf.inertial(body.inertia)}
    link = sdf.add(model, "link", content, name=name)
    collisions = [collision_name(part.link, number) for number, part in enumerate(body.parts)]
    for collision, part in zip(collisions, body.parts, strict=True):
        shape = {
            "pose": sdf.pose(part.shape.placement),
            "geometry": sdf.geometry(part.shape, folder),
        }
        sdf.add(link, "collision", {**shape, "surface": sdf.surface(mask)}, name=collision)
        look = {**shape, "material": sdf.material(part.rgba)}
        sdf.add(link, "visual", look, name=f"{collision}_visual")
    if collisions and name != FIXED:
        sensor = sdf.add(link, "sensor", name="touch", type="contact")
        contact = sdf.add(sensor, "contact", {"topic": CONTACTS})
        for collision in collisions:
            sdf.add(contact, "collision", collision)
    return link


def _limit(robot: Robot, joint: Joint, start: float) -> dict[str, float]:
    effort = joint.effort or UNLIMITED
    if joint.mimic:
        # A linkage does not yield: the squeeze is the leader's, and its follower must bear it.
        leader = robot.joints[joint.mimic.joint].effort or UNLIMITED
        return {"effort": 2 * max(effort, leader)}
    lower, upper = max(joint.lower, -UNLIMITED), min(joint.upper, UNLIMITED)
    return {
        "lower": lower - start - BEYOND_LIMIT,
        "upper": upper - start + BEYOND_LIMIT,
        "effort": effort,
    }
