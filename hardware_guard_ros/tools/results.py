"""What each tool gives back. Units are radians, metres and seconds."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from hardware_guard_ros.config import KeepOut, Workspace
from hardware_guard_ros.errors import Code

RequestState = Literal[
    "awaiting_approval", "running", "succeeded", "failed", "cancelled", "denied", "expired"
]


class Result(BaseModel):
    audit_seq: int | None = Field(None, description="This call's record; null if none was made.")


class Pose(BaseModel):
    position: list[float]
    orientation: list[float] = Field(description="x, y, z, w")


class StopStatus(BaseModel):
    stop_id: str
    cause: str
    causes: list[str] = Field(description="Every distinct cause since the last reset.")
    confirmed: bool = Field(description="The arms stand, and every device has halted.")
    reset_blockers: list[str]
    reasons: dict[str, str] = Field(description="Who stopped it → their own words.")


class SessionStatus(BaseModel):
    session_id: str
    agent: str
    arms: list[str]
    remaining_s: float


class ArmStatus(BaseModel):
    ready: bool
    problem: str | None
    request_id: str | None = Field(description="The motion that has the arm.")


class AuditStatus(BaseModel):
    seq: int
    hash: str
    problem: str | None
    unshipped: int | None = Field(None, description="Records that wait while the store fails.")


class OpenRequest(BaseModel):
    request_id: str
    tool: str
    agent: str
    state: RequestState
    summary: str
    progress: float | None


class Status(Result):
    allow_live: bool
    stopped: bool
    stop: StopStatus | None
    session: SessionStatus | None
    arms: dict[str, ArmStatus]
    requests: list[OpenRequest]
    own_motion_tools: dict[str, bool] = Field(
        description="Each of the user's → whether it is ready."
    )
    controllers: dict[str, bool] = Field(description="Action → whether its server is there.")
    stop_inputs: dict[str, str]
    sentinel_pids: list[int]
    audit: AuditStatus


class Stopped(Result):
    stop_id: str


class JointInfo(BaseModel):
    name: str
    unit: str
    lower: float | None
    upper: float | None
    max_velocity: float


class GripperInfo(JointInfo):
    max_effort: float


class ArmInfo(BaseModel):
    joints: list[JointInfo]
    tool_frame: str
    gripper: GripperInfo | None
    poses: dict[str, list[float]]


class Devices(Result):
    root_frame: str
    arms: dict[str, ArmInfo]
    limits: dict[str, float]
    floor_z: float | None
    keep_out: list[KeepOut]
    workspace: Workspace | None


class ArmPlace(BaseModel):
    positions: dict[str, float]
    gripper: float | None
    tool_pose: Pose | None


class ArmState(ArmPlace):
    moving: bool
    age_s: float | None = Field(description="Null if no state has ever come.")
    stale: bool
    holding: list[float] | None = Field(description="The size of what it was said to pick up.")


class RobotState(Result):
    arms: dict[str, ArmState]
    frames: dict[str, Pose]


class ArmPlan(ArmPlace):
    """Where the arm ends, and how it gets there."""

    max_joint_travel: float
    max_joint_speed: float


class StepView(BaseModel):
    arms: list[str]
    duration_s: float
    does: str


class Approach(BaseModel):
    bodies: list[str]
    step: int = Field(description="Counted from 1.")
    share: float = Field(description="Of that step's path.")


class PlanView(BaseModel):
    duration_s: float
    min_clearance_m: float | None = Field(description="Null if nothing can come near.")
    closest: Approach | None
    max_tool_speed_m_s: float
    notes: list[str]
    arms: dict[str, ArmPlan]
    steps: list[StepView]


class DryRun(Result):
    detail: str = "A dry run: nothing moved. To move, repeat it with apply and confirmed true."
    plan: PlanView


class Image(BaseModel):
    mime_type: str
    data: str = Field(description="Base64.")


class Answer(Result):
    """Of one of the user's own tools."""

    detail: str | None = None
    result: Any = None
    image: Image | None = None


class RequestView(Result):
    request_id: str
    state: RequestState
    tool: str
    agent: str
    arms: list[str]
    detail: str = Field(description="What happened, or what to do next.")
    code: Code | None
    approved_by: str | None
    expires_in_s: float | None = Field(description="While it awaits approval.")
    progress: float | None = Field(description="From 0 to 1, while it moves.")
    plan: PlanView | None
    result: Any = Field(None, description="What one of the user's own tools answered.")


class Waiting(RequestView):
    """A request as the operator sees it."""

    digest: str
    summary: str = Field(description="Written by the gateway.")
    checklist: list[str] = Field(description="What the operator confirms by approving.")
    warning: str | None = Field(description="What the gateway could not check.")
    arguments: dict[str, Any] | None = Field(description="For one of the user's own tools.")
    agent_says: str | None = Field(description="The agent's own words, unchecked.")


class WaitingList(BaseModel):
    requests: list[Waiting]


class SignedIn(BaseModel):
    token: str
    name: str


class Link(BaseModel):
    code: str = Field(description="Signs in as the same operator, once, within ten minutes.")


class Feed(BaseModel):
    records: list[dict[str, Any]] = Field(description="Newest first.")
    older: int | None = Field(description="The `before` of the next page.")


class ChainVerdict(BaseModel):
    records: int
    problem: str | None
    age_s: float


class Problem(Result):
    """RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    code: Code
    detail: str
