"""The config's arms, joined to the URDF: limits and kinematics."""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

from hardware_guard_ros.config import Config
from hardware_guard_ros.errors import SetupError, choices, quoted
from hardware_guard_ros.motion import urdf
from hardware_guard_ros.motion.joint_limits import tightened
from hardware_guard_ros.motion.trajectory import Array

SHOULDERS_M = 0.03  # no two arms stand closer
ROUNDING = 1e-3  # 3.142 is how people write a limit of pi


@dataclass(frozen=True)
class Finger:
    joint: urdf.Joint
    index: int
    velocity: float  # allowed
    default_effort: float
    max_effort: float


@dataclass(frozen=True)
class Arm:
    name: str
    joints: tuple[urdf.Joint, ...]
    aliases: Mapping[str, int]  # the controller's names and the URDF's
    index: list[int]  # of its joints in the whole robot's configuration
    lower: Array
    upper: Array
    velocity: Array  # allowed: the limit times speed_scale
    acceleration: Array
    tool_joint: int
    tool: Any  # the tool point's placement in that joint's frame
    finger: Finger | None
    poses: Mapping[str, Array]

    @property
    def names(self) -> list[str]:
        return [joint.name for joint in self.joints]

    def pose_at(self, q: Array) -> str | None:
        return next(
            (n for n, pose in self.poses.items() if np.abs(q - pose).max() < ROUNDING), None
        )


class Robot:
    def __init__(self, config: Config, text: str) -> None:
        self.config = config
        self.xml = urdf.parse(text)
        self.joints = urdf.movable_joints(self.xml)
        if config.robot.joint_limits:
            self.joints = tightened(self.joints, config.robot.joint_limits)
        self.model = _kinematics(self.xml)
        self.index = {name: self.model.getJointId(name) - 1 for name in self.joints}
        self.links = {
            frame.name: (frame.parentJoint, frame.placement.copy())
            for frame in self.model.frames
            if frame.type == pin.FrameType.BODY
        }
        self.root = next(iter(self.links))
        self.arms: dict[str, Arm] = {}
        faults = []
        for name in config.arms:
            try:
                self.arms[name] = self._arm(name)
            except SetupError as error:
                faults.append(str(error))
        if faults:
            raise SetupError("\n".join(faults))
        # The whole configuration is `coupling @ driven joints + offset`.
        self.coupling, self._offset = np.eye(self.model.nq), np.zeros(self.model.nq)
        for name, joint in self.joints.items():
            if mimic := joint.mimic:
                if mimic.joint not in self.joints or self.joints[mimic.joint].mimic:
                    raise SetupError(
                        f"URDF joint {name} must mimic a driven joint, not {mimic.joint}"
                    )
                self.coupling[self.index[name]] = 0
                self.coupling[self.index[name], self.index[mimic.joint]] = mimic.multiplier
                self._offset[self.index[name]] = mimic.offset
        self._neutral = np.zeros(self.model.nq)
        for name, joint in self.joints.items():
            self._neutral[self.index[name]] = min(max(0.0, joint.lower), joint.upper)
        guarded = {i for arm in self.arms.values() for i in arm.index}
        guarded |= {arm.finger.index for arm in self.arms.values() if arm.finger}
        for name, position in config.robot.parked.items():
            if self.index.get(name) in (None, *guarded):
                raise SetupError(f"robot.parked: {quoted(name)} must be a movable joint of no arm")
            self._neutral[self.index[name]] = position
        self._refuse_arms_in_one_place()

    def _refuse_arms_in_one_place(self) -> None:
        joints = Posture(self).set(self.configuration({})).joints
        at = {name: joints[min(arm.index) + 1].translation for name, arm in self.arms.items()}
        for a, b in permutations(at, 2):
            if self.config.arms[a].base_pose and np.linalg.norm(at[a] - at[b]) < SHOULDERS_M:
                raise SetupError(f"arms.{a}.base_pose: it puts arm {a} where arm {b} stands")

    def configuration(
        self,
        positions: Mapping[str, Sequence[float] | Array],
        fingers: Mapping[str, float | None] | None = None,
    ) -> Array:
        """Every joint of the URDF, from those of some arms."""
        q = self._neutral.copy()
        for name, values in positions.items():
            q[self.arms[name].index] = values
        for name, value in (fingers or {}).items():
            if (finger := self.arms[name].finger) and value is not None:
                q[finger.index] = value
        return self.couple(q)

    def couple(self, q: Array) -> Array:
        """Sets the mimic joints of one configuration, or of one in each row."""
        return q @ self.coupling.T + self._offset

    def _arm(self, name: str) -> Arm:
        given, limits = self.config.arms[name], self.config.limits
        joints = tuple(self._driven(f"arms.{name}.joints", j) for j in given.joints.values())
        if given.tool_frame not in self.links:
            raise SetupError(
                f"arms.{name}.tool_frame: the URDF has no link {quoted(given.tool_frame)}: "
                f"{choices(given.tool_frame, self.links)}"
            )
        tool_joint, placement = self.links[given.tool_frame]
        index = [self.index[joint.name] for joint in joints]
        if not any(i + 1 in self.model.supports[tool_joint] for i in index):
            raise SetupError(
                f"arms.{name}.tool_frame: no joint of this arm moves {given.tool_frame}"
            )
        for pose, values in given.poses.items():
            for joint, value in zip(joints, values, strict=True):
                if not joint.soft_lower - ROUNDING <= value <= joint.soft_upper + ROUNDING:
                    raise SetupError(f"arms.{name}.poses.{pose}: {past_limit(joint, value)}")
        lower = np.array([joint.soft_lower for joint in joints])
        upper = np.array([joint.soft_upper for joint in joints])
        return Arm(
            name,
            joints,
            {
                alias: i
                for names in (given.joints, given.joints.values())
                for i, alias in enumerate(names)
            },
            index,
            lower,
            upper,
            np.array([joint.velocity * limits.speed_scale for joint in joints]),
            np.array([joint.acceleration or limits.acceleration_rad_s2 for joint in joints]),
            tool_joint,
            placement * pin.SE3(np.eye(3), np.array(given.tool_offset, dtype=float)),
            self._finger(name),
            {pose: np.clip(values, lower, upper) for pose, values in given.poses.items()},
        )

    def _finger(self, arm: str) -> Finger | None:
        given, scale = self.config.arms[arm].gripper, self.config.limits.speed_scale
        if given is None:
            return None
        joint = self._driven(f"arms.{arm}.gripper.joint", given.joint)
        if not 0 < joint.upper - joint.lower < math.inf:
            raise SetupError(f"arms.{arm}.gripper.joint: {joint.name} needs a range in the URDF")
        if not (given.max_effort or joint.effort > 0):
            raise SetupError(f"arms.{arm}.gripper.max_effort is needed: the URDF gives no effort")
        return Finger(
            joint,
            self.index[joint.name],
            joint.velocity * scale,
            given.max_effort or joint.effort * scale,
            given.max_effort or joint.effort,
        )

    def _driven(self, key: str, name: str) -> urdf.Joint:
        joint = self.joints.get(name)
        if joint is None:
            raise SetupError(
                f"{key}: the URDF has no movable joint {quoted(name)}: {choices(name, self.joints)}"
            )
        if joint.mimic:
            raise SetupError(f"{key}: {name} mimics {joint.mimic.joint}; name that one instead")
        if joint.velocity <= 0:
            raise SetupError(f"{key}: {name} needs a velocity limit above zero in the URDF")
        return joint


class Posture:
    """Forward kinematics. Each thread needs its own."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.data = robot.model.createData()
        self.joints = self.data.oMi.tolist()  # references, which `set` updates in place

    def set(self, q: Array) -> "Posture":
        pin.forwardKinematics(self.robot.model, self.data, q)
        return self

    def copy(self) -> list[Any]:
        """Every joint's placement, to keep."""
        placements: list[Any] = self.data.oMi.tolist(True)
        return placements

    def link(self, name: str) -> Any:
        joint, placement = self.robot.links[name]
        return self.joints[joint] * placement

    def tool(self, arm: Arm) -> Any:
        return self.joints[arm.tool_joint] * arm.tool


def position_and_orientation(placement: Any) -> dict[str, list[float]]:
    values = pin.SE3ToXYZQUAT(placement).tolist()
    return {"position": values[:3], "orientation": values[3:]}


def past_limit(joint: urdf.Joint, value: float) -> str:
    lower, upper = joint.soft_lower, joint.soft_upper
    text = (
        f"joint {joint.name} at {value:.6g} is {max(lower - value, value - upper):.4g} "
        f"{joint.unit} outside its limits [{lower:.4f}, {upper:.4f}]."
    )
    if joint.unit == "rad" and abs(value) > math.tau and lower <= math.radians(value) <= upper:
        text += f" Angles are in radians: {value:g} degrees is {math.radians(value):.4f}."
    return text


def _kinematics(root: ElementTree.Element) -> Any:
    """One coordinate for each joint: Pinocchio would give a continuous one two."""
    bare = ElementTree.Element("robot", name="robot")
    for link in root.findall("link"):
        ElementTree.SubElement(bare, "link", link.attrib)
    links = {link.get("name", "") for link in bare}
    for original in root.findall("joint"):
        joint = ElementTree.SubElement(bare, "joint", original.attrib)
        joint.extend(
            copy.copy(e) for e in original if e.tag in ("origin", "axis", "parent", "child")
        )
        ElementTree.SubElement(joint, "limit", effort="1", velocity="1")
        if joint.get("type") == "continuous":
            joint.set("type", "revolute")
        for end in joint.findall("parent") + joint.findall("child"):
            if end.get("link") not in links:
                raise SetupError(f"URDF joint {joint.get('name')} names no link: {end.get('link')}")
    try:
        return pin.buildModelFromXML(urdf.text(bare))
    except ValueError as error:
        raise SetupError("the URDF is not one valid tree of links; see the error above") from error
