"""The keys of the config file."""

import ipaddress
import math
import re
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from hardware_guard_ros.config.base import (
    File,
    Name,
    Positive,
    RosName,
    Section,
    Size,
    Xyz,
    distinct,
)
from hardware_guard_ros.config.tools import Source
from hardware_guard_ros.errors import choices, quoted

ESTOP_TOPIC = "/estop"
FARTHEST_M = 20
_DEFAULTS: Any = None  # a section that is left out reads as an empty one


def _as_map(joints: object) -> object:
    if not isinstance(joints, list):
        return joints
    if not all(isinstance(name, str) for name in joints):
        raise ValueError("joint names must be text; quote a name that looks like a number")
    distinct(joints, "joint")
    return {name: name for name in joints}


class Tls(Section):
    cert: File = Field(description="The certificate chain, as PEM.")
    key: File = Field(description="Its private key, as PEM.")


class Http(Section):
    host: str = Field("127.0.0.1", description="The address to listen on.")
    port: int = Field(8750, ge=1, le=65535, description="The port for every route.")
    names: list[str] = Field(
        [], description="More names by which it is reached. Addresses and its host name always are."
    )
    tls: Tls | None = Field(None, description="Needed for any address but loopback.")

    @model_validator(mode="after")
    def _private(self) -> "Http":
        if self.tls is None and not is_loopback(self.host):
            raise ValueError(
                f"host {quoted(self.host)} would send passwords and tokens in the clear: "
                "set http.tls, or listen on 127.0.0.1"
            )
        return self

    @property
    def url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        host = f"[{host}]" if ":" in host else host
        return f"{'https' if self.tls else 'http'}://{host}:{self.port}"


def _store_url(url: str) -> str:
    """No message quotes it, since it may hold a secret."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"[!-~]+", url):
        raise ValueError("give a URL in ASCII, such as https://store.example/cell-1")
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise ValueError("a user, password, query or fragment is refused: use audit.token_env")
    if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        raise ValueError("http would send the records in the clear: use https, or 127.0.0.1")
    return url


def _variable(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):
        raise ValueError("give the name of an environment variable, not the token")
    return name


class Audit(Section):
    ship_to: Annotated[str, AfterValidator(_store_url)] | None = Field(
        None, description="The URL of a [store](audit.md#shipping). `https`, unless on loopback."
    )
    token_env: Annotated[str, AfterValidator(_variable)] | None = Field(
        None, description="The variable that holds the store's bearer token."
    )
    ca: File | None = Field(
        None, description="The certificates to trust for it, as PEM. Left out: the system's."
    )

    @model_validator(mode="after")
    def _has_a_store(self) -> "Audit":
        if (self.token_env or self.ca) and not self.ship_to:
            raise ValueError("token_env and ca need ship_to")
        return self


class Box(Section):
    center: Xyz
    size: Size
    rpy: Xyz = Field([0, 0, 0], description="Its turn, as in a URDF.")


class KeepOut(Box):
    name: str = Field(min_length=1, max_length=64, description="For refusals.")


class Workspace(Section):
    min: Xyz
    max: Xyz

    @model_validator(mode="after")
    def _ordered(self) -> "Workspace":
        if any(low >= high for low, high in zip(self.min, self.max, strict=True)):
            raise ValueError("min must be below max on each axis")
        return self


class Robot(Section):
    urdf: File | None = Field(
        None,
        description="Left out: `urdf_topic`, or none if every arm has its own.",
    )
    urdf_topic: RosName = Field("robot_description", description="A latched topic.")
    packages: dict[str, File] = Field(
        {}, description="The roots of `package://` names, where ROS does not know them."
    )
    floor_z: float | None = Field(
        0.0, description="Nothing goes below this height in the root frame; `null` for none."
    )
    srdf: File | None = Field(None, description="Its `disable_collisions` pairs are not checked.")
    joint_limits: File | None = Field(
        None, description="MoveIt's file. Its scaling factors are not used."
    )
    collision_override: dict[str, list[Box]] = Field(
        {},
        description="Link → a list of `{center, size, rpy}` boxes in its frame, in place of its "
        "collision shapes. With an empty list the link is not checked.",
    )
    parked: dict[str, float] = Field(
        {}, description="Joint → position, for joints of no arm that never move."
    )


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
        _DEFAULTS, description="This arm's own `watch` values, but for `heartbeat_s`."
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


class StopInput(Section):
    topic: RosName = Field(description="One topic for each button.")
    type: str = Field(
        "std_msgs/msg/Bool", pattern=r"^\w+/(msg/)?\w+$", description="The message type."
    )
    field: str = Field("data", description="The field to read; dots reach inside.")
    ok_values: list[bool | int | str] = Field(
        [False], min_length=1, description="Any other value is a stop."
    )
    timeout_s: Positive | None = Field(None, description="A longer silence is a lost input.")
    sampled: bool = Field(
        False,
        description="For a state that streams at hundreds of Hz: read the newest every 20 ms, "
        "not every message. It needs `timeout_s`.",
    )

    @model_validator(mode="after")
    def _streams(self) -> "StopInput":
        if self.sampled and not self.timeout_s:
            raise ValueError("a sampled input must stream: give its timeout_s")
        return self


class Limits(Section):
    session_s: Positive = Field(300.0, description="A session's length, unless one is asked for.")
    max_session_s: Positive = Field(1800.0, description="The longest that one approval grants.")
    approval_s: Positive = Field(60.0, description="How long a request waits for an operator.")
    motions_per_minute: int = Field(12, gt=0, description="Motion requests, for all arms.")
    calls_per_minute: int = Field(6000, gt=0, description="For each agent, all but the stop class.")
    speed_scale: float = Field(0.25, gt=0, le=1, description="Of the URDF's velocity limits.")
    acceleration_rad_s2: Positive = Field(2.0, description="Where `joint_limits` gives none.")
    max_motion_s: Positive = Field(60.0, le=600, description="The longest plan.")
    tool_speed_m_s: Positive = Field(0.5, description="Of each tool point.")
    clearance_m: Positive = Field(0.02, description="Between any two bodies, all along a path.")
    hand_clearance_m: Positive = Field(
        0.002, description="From a slow hand to the floor, fixed links or the other hand."
    )
    close_speed_m_s: Positive = Field(0.05, description="Of a hand that is inside `clearance_m`.")
    planning_s: Positive = Field(2.0, description="The time budget of one plan.")

    @model_validator(mode="before")
    @classmethod
    def _session_fits(cls, given: Any) -> Any:
        most = given.get("max_session_s") if isinstance(given, dict) else None
        if isinstance(most, int | float) and most < 300:
            return {"session_s": most, **given}
        return given

    @model_validator(mode="after")
    def _ordered(self) -> "Limits":
        if self.session_s > self.max_session_s:
            raise ValueError("session_s is more than max_session_s")
        return self


class SimObject(Section):
    center: Xyz = Field(description="Where it lies. A tool point within 3 cm can grip it.")
    stall_at: float = Field(description="The finger position at which closing fingers meet it.")
    topic: RosName | None = Field(None, description="Where a detector publishes its pose.")
    size_m: Positive = Field(0.03, description="In Gazebo it is a cube with this edge.")
    mass_kg: Positive = Field(0.015, description="Its mass in Gazebo.")


class Sim(Section):
    rate_hz: float = Field(100.0, ge=20, le=1000, description="Of the loop and the joint states.")
    acceleration_rad_s2: Positive = Field(15.0, description="The controller's own limit.")
    start: dict[str, str | list[float]] = Field(
        {}, description="Arm → a pose. Left out: its first named pose, else zeros."
    )
    parallel_grippers: list[str] = Field(
        [], description="The arms whose gripper speaks `ParallelGripperCommand`."
    )
    stop_inputs: bool = Field(False, description="Publish each listed stop input, as clear.")
    objects: list[SimObject] = Field([], description="Things that fingers stall on and carry.")
    camera: RosName | None = Field(
        None, description="In Gazebo, where a camera that faces the arms publishes its `Image`."
    )


def _bare_topic(given: object) -> object:
    return {"topic": given} if isinstance(given, str) else given


class Config(Section):
    allow_live: bool = Field(False, description="Off, agents can only read and plan.")
    state_dir: File = Field(Path("state"), description="Credentials, and the audit in `audit/`.")
    http: Http = _DEFAULTS
    audit: Audit = _DEFAULTS
    robot: Robot = _DEFAULTS
    arms: dict[Name, Annotated[Arm, AfterValidator(Arm.prefixed)]] = Field(min_length=1)
    joint_states: list[RosName] = Field(
        ["/joint_states"], min_length=1, description="The topics that carry the arms' states."
    )
    stop_inputs: list[Annotated[StopInput, BeforeValidator(_bare_topic)]] = Field(
        [], description="Each must be present and clear. A bare topic is a `Bool`, true = stop."
    )
    on_stop: list[RosName] = Field(
        [], description="`std_srvs/Trigger` services to call at a stop, until they succeed."
    )
    share_arms: bool = Field(True, description="Others may move the arms between sessions.")
    limits: Limits = _DEFAULTS
    watch: Watch = _DEFAULTS
    keep_out: list[KeepOut] = Field([], description="Boxes in the URDF's root frame.")
    workspace: Workspace | None = Field(None, description="A box that every moving link stays in.")
    tools: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,31}$")], Source] = Field(
        {}, description="Your own tools; see [Your own tools](own-tools.md)."
    )
    harness_home: File | None = Field(
        None, description="A DeepSeek Harness home folder, whose agents operators may see."
    )
    sim: Sim = Field(_DEFAULTS, description="Read by `hardware-guard sim` alone.")

    @model_validator(mode="after")
    def _nothing_shared(self) -> "Config":
        arms = self.arms.values()
        fingers = [arm.gripper.joint for arm in arms if arm.gripper]
        distinct([name.lstrip("/") for arm in arms for name in arm.actions], "in arms, action")
        cure = ": give arms with like URDFs a prefix each"
        distinct([j for arm in arms for j in arm.joints.values()] + fingers, "in arms, joint", cure)
        for topic, carried in self.state_topics.items():
            names = [name for arm in carried for name in self.arms[arm].reported]
            distinct(names, "in arms, joint", f" on {topic}: give each arm its own joint_states")
        distinct([each.topic.lstrip("/") for each in self.stop_inputs], "in stop_inputs, topic")
        for arm in (*self.sim.start, *self.sim.parallel_grippers):
            if arm not in self.arms:
                raise ValueError(f"sim names no arm {quoted(arm)}: {choices(arm, self.arms)}")
        return self

    @property
    def halts(self) -> list[str]:
        """The services that a stop calls."""
        return [*self.on_stop, *(tool.halt for tool in self.tools.values() if tool.halt)]

    def device_of(self, tool: str) -> str:
        """Its name among the arms', with which it can then never clash."""
        return f"device {self.tools[tool].device or tool}"

    @property
    def devices(self) -> frozenset[str]:
        return frozenset(map(self.device_of, self.tools))

    @property
    def state_topics(self) -> dict[str, list[str]]:
        """Each joint state topic, and the arms that are read from it."""
        topics: dict[str, list[str]] = {}
        for name, arm in self.arms.items():
            for topic in dict.fromkeys(arm.joint_states or self.joint_states):
                topics.setdefault(topic, []).append(name)
        return topics

    @property
    def urdf_files(self) -> list[Path]:
        return list(filter(None, [self.robot.urdf, *(arm.urdf for arm in self.arms.values())]))

    def watch_of(self, arm: str) -> Watch:
        return self.watch.model_copy(update=self.arms[arm].watch.model_dump(exclude_unset=True))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
