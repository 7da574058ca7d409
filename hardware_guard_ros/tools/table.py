"""Every tool: its name, class, arguments, results, and what a model is told of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from hardware_guard_ros.rules.facts import Risk
from hardware_guard_ros.tools import arguments as takes
from hardware_guard_ros.tools import results as gives
from hardware_guard_ros.tools.parsing import MAX_BODY_BYTES, MAX_TRAJECTORY_BYTES, Arguments, parse
from hardware_guard_ros.tools.schemas import Json, compact


@dataclass(frozen=True)
class Tool:
    name: str
    least_risk: Risk  # a tool of class plan is class motion with `apply`
    arguments: type[Arguments]
    result: type[gives.Result]
    text: str
    max_body_bytes: int = MAX_BODY_BYTES
    # The user's own tools have a schema, and a reader that checks it, in place of a model.
    read: Callable[[object], Arguments] | None = None
    schema: Json | None = None
    moves: bool = True

    @property
    def makes_request(self) -> bool:
        return issubclass(self.arguments, takes.Asking) and self.moves

    @cached_property
    def input_schema(self) -> Json:
        return self.schema or compact(self.arguments.model_json_schema())

    def parse(self, given: object) -> Arguments:
        return self.read(given) if self.read else parse(self.arguments, given)


SERVER_NAME = "hardware-guard"
STOP_TOOL = "trigger_emergency_stop"
TOOLS = {
    tool.name: tool
    for tool in (
        Tool(
            "hardware_guard_status",
            "read",
            takes.Nothing,
            gives.Status,
            "Whether live mode is on, the stop, the live session, and which arms are ready.",
        ),
        Tool(
            "list_devices",
            "read",
            takes.Nothing,
            gives.Devices,
            "The arms, with their joints in order, limits, named poses and grippers.",
        ),
        Tool(
            "read_state",
            "read",
            takes.ReadState,
            gives.RobotState,
            "Each arm's joint positions (rad), gripper and tool pose (m, in the root frame).",
        ),
        Tool(
            "hardware_guard_open",
            "motion",
            takes.Open,
            gives.RequestView,
            "Ask an operator for a live session, or to renew yours. Nothing moves without one. "
            "Then call wait_for_result.",
        ),
        Tool(
            "hardware_guard_close",
            "stop",
            takes.Nothing,
            gives.Result,
            "End the live session. It halts any motion under way. Call it when you are done.",
        ),
        Tool(
            "move_joints",
            "plan",
            takes.MoveJoints,
            gives.DryRun,
            "Move arms on a straight line in joint space (radians), starting and ending together.",
        ),
        Tool(
            "move_to_pose",
            "plan",
            takes.MoveToPose,
            gives.DryRun,
            "Move each arm's tool to a pose (m), staying near its present posture. It finds no way "
            "round obstacles: go by way of other poses.",
        ),
        Tool(
            "follow_trajectory",
            "plan",
            takes.FollowTrajectory,
            gives.DryRun,
            "Follow trajectories planned elsewhere, from rest where the arms are, to rest. "
            "One that is too fast is slowed evenly.",
            MAX_TRAJECTORY_BYTES,
        ),
        Tool(
            "run_sequence",
            "plan",
            takes.RunSequence,
            gives.DryRun,
            "Run steps in order under one approval, such as a pick or a handover. It halts at the "
            "first that fails, so give each grasp an expect.",
            MAX_TRAJECTORY_BYTES,
        ),
        Tool(
            "set_gripper",
            "plan",
            takes.SetGripper,
            gives.DryRun,
            "Open or close a gripper. A stall on an object succeeds; a miss of expect fails. "
            "Not every gripper can be slowed: the plan's notes say so.",
        ),
        Tool(
            "wait_for_result",
            "read",
            takes.Wait,
            gives.RequestView,
            "Wait until a request ends, or the time is up. Call it again while it has not ended.",
        ),
        Tool(
            "cancel",
            "stop",
            takes.OneRequest,
            gives.RequestView,
            "Withdraw a request, halting its arms if they move. The session goes on.",
        ),
        Tool(
            STOP_TOOL,
            "stop",
            takes.Stop,
            gives.Stopped,
            "Halt every arm at once and end the session. Use it whenever something looks wrong. "
            "Only an operator can reset it.",
        ),
        Tool(
            "reset_emergency_stop",
            "motion",
            takes.Reset,
            gives.RequestView,
            "Ask an operator to reset the stop. It restores no session and resumes nothing.",
        ),
    )
}
