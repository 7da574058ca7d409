"""The keys of an arm."""

import math
from typing import Annotated

from pydantic import BeforeValidator, Field, model_validator

from hardware_guard_ros.config.base import (
    DEFAULTS,
    File,
    Name,
    Positive,
    RosName,
    Section,
    Xyz,
    distinct,
)

FARTHEST_M = 20


def _as_map(joints: object) -> object:
    if not isinstance(joints, list):
        return joints
    if not all(isinstance(name, str) for name in joints):
        raise ValueError("joint names must be text; quote a name that looks like a number")
    distinct(joints, "joint")
    return {name: name for name in joints}


class Wrench(Section):
    topic: RosName = Field(description="`geometry_msgs/WrenchStamped`. Silence is a stop too.")
    max_force_n: Positive = Field(description="More than this, in a session, is a stop.")
    max_torque_nm: Positive | None = Field(None, description="Likewise.")


class Gripper(Section):
    action: RosName = Field(description="A `GripperCommand` or `ParallelGripperCommand` action.")
    joint: str = Field(description="The driven finger joint in the URDF.")
    controller_joint: str | None = Field(
        None, description="Its name in the controller and the joint states, where that differs."
    )
    max_effort: Positive | None = Field(
        None,
        description="The most that an agent may ask for, and the default. "
        "Left out: the URDF's effort limit, and `speed_scale` of it by default.",
    )
    creep_per_s: Positive = Field(0.003, description="A slower finger counts as standing still.")

    @property
    def reported(self) -> str:
        return self.controller_joint or self.joint


class BasePose(Section):
    xyz: Xyz = Field(description="Of its URDF's root link, in the cell's root frame.")
    rpy: Xyz = Field([0, 0, 0], description="Its turn, as in a URDF.")

    @model_validator(mode="after")
    def _in_si_units(self) -> "BasePose":
        if max(map(abs, self.xyz)) > FARTHEST_M or max(map(abs, self.rpy)) > math.tau:
            raise ValueError(f"give metres (at most {FARTHEST_M}) and radians (at most 2π)")
        return self


class ArmWatch(Section):
    stale_s: Positive = Field(0.25, description="The oldest that a joint state may be.")
    still_rad: Positive = Field(0.02, description="More than this, uncommanded, is movement.")
    path_m: Positive = Field(0.02, description="The most that a link may leave its checked path.")
    skew_s: Positive = Field(0.05, description="The most that one arm may lag the other.")
    no_progress_s: Positive = Field(5.0, description="The longest that a motion may stall.")


class Watch(ArmWatch):
    heartbeat_s: float = Field(
        0.25, ge=0.05, le=5, description="The longest silence between gateway and sentinel."
    )


class Arm(Section):
    action: RosName = Field(description="Its `FollowJointTrajectory` action.")
    joints: Annotated[dict[str, str], BeforeValidator(_as_map), Field(min_length=1)] = Field(
        description="In the controller's order; or a map from the controller's names to the URDF's."
    )
    tool_frame: str = Field(description="The link whose pose is the tool's.")
    tool_offset: Xyz = Field([0, 0, 0], description="From that link to the tool point.")
    gripper: Gripper | None = Field(None, description="Left out: the arm has none.")
    wrench: Wrench | None = Field(None, description="A force sensor.")
    poses: dict[Name, list[float]] = Field({}, description="Named joint positions.")
    watch: ArmWatch = Field(
        DEFAULTS, description="This arm's own `watch` values, but for `heartbeat_s`."
    )
    joint_states: list[RosName] | None = Field(
        None, min_length=1, description="Its own topics. Needed where arms share joint names."
    )
    urdf: File | None = Field(None, description="Its own URDF, where no one URDF holds all arms.")
    urdf_topic: RosName | None = Field(None, description="The same, from a latched topic.")
    prefix: str = Field(
        "",
        description="Goes before every link and joint of its own URDF, and before those names in "
        "`joints`, `tool_frame` and `gripper.joint` that lack it.",
    )
    base_pose: BasePose | None = Field(None, description="Needed with a URDF of its own.")

    @model_validator(mode="after")
    def _placed(self) -> "Arm":
        if self.urdf and self.urdf_topic:
            raise ValueError("give urdf or urdf_topic, not both")
        if self.has_own_urdf and not self.base_pose:
            raise ValueError(
                "base_pose is needed with a URDF of its own: measure where the arm stands, "
                "and give it as {xyz: [x, y, z], rpy: [roll, pitch, yaw]}"
            )
        if (self.prefix or self.base_pose) and not self.has_own_urdf:
            raise ValueError("prefix and base_pose need the arm's own urdf or urdf_topic")
        return self

    def prefixed(self) -> "Arm":
        """With its URDF names as they are in the whole cell."""

        def whole(name: str) -> str:
            return self.prefix + name.removeprefix(self.prefix)

        changes: dict[str, object] = {
            "joints": {reported: whole(name) for reported, name in self.joints.items()},
            "tool_frame": whole(self.tool_frame),
        }
        if finger := self.gripper:
            names = {"joint": whole(finger.joint), "controller_joint": finger.reported}
            changes["gripper"] = finger.model_copy(update=names)
        return self.model_copy(update=changes)

    @property
    def has_own_urdf(self) -> bool:
        return bool(self.urdf or self.urdf_topic)

    @property
    def reported(self) -> list[str]:
        """Its joints and its finger, as the joint states name them."""
        return [*self.joints, *([self.gripper.reported] if self.gripper else [])]

    @model_validator(mode="after")
    def _whole_poses(self) -> "Arm":
        for name, pose in self.poses.items():
            if len(pose) != len(self.joints):
                raise ValueError(
                    f"pose {name} has {len(pose)} values for {len(self.joints)} joints"
                )
        return self

    @property
    def actions(self) -> list[str]:
        return [self.action, self.gripper.action] if self.gripper else [self.action]
