"""The keys of the config file."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from hardware_guard_ros.config.arms import Arm, Watch
from hardware_guard_ros.config.base import (
    DEFAULTS,
    File,
    Name,
    Positive,
    RosName,
    Section,
    Size,
    Xyz,
    distinct,
)
from hardware_guard_ros.config.network import Audit, Http
from hardware_guard_ros.config.tools import Source
from hardware_guard_ros.errors import choices, quoted

ESTOP_TOPIC = "/estop"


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
    http: Http = DEFAULTS
    audit: Audit = DEFAULTS
    robot: Robot = DEFAULTS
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
    limits: Limits = DEFAULTS
    watch: Watch = DEFAULTS
    keep_out: list[KeepOut] = Field([], description="Boxes in the URDF's root frame.")
    workspace: Workspace | None = Field(None, description="A box that every moving link stays in.")
    tools: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,31}$")], Source] = Field(
        {}, description="Your own tools; see [Your own tools](own-tools.md)."
    )
    harness_home: File | None = Field(
        None, description="A DeepSeek Harness home folder, whose agents operators may see."
    )
    sim: Sim = Field(DEFAULTS, description="Read by `hardware-guard sim` alone.")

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
