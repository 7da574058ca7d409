"""The gateway's state, as agents and operators are shown it."""

import math
import time
from collections.abc import Sequence

import numpy as np

from hardware_guard_ros.errors import Refusal, choices, quoted
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.gateway.ledger import Entry
from hardware_guard_ros.motion import urdf
from hardware_guard_ros.motion.robot import Posture, position_and_orientation
from hardware_guard_ros.rules import permits
from hardware_guard_ros.rules.state import Request
from hardware_guard_ros.tools import results

UNCHECKED = "This tool moves the arms by itself. Its path is NOT checked, and is not watched."
CHECKLIST = [
    "The hardwired emergency stop is within reach.",
    "The robot is secured.",
    "The workspace is clear of people and loose things.",
]


class Views:
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._posture = Posture(gateway.robot)
        self._posed: object = None

    def status(self) -> results.Status:
        gateway, state, now = self._gateway, self._gateway.state, time.monotonic()
        stop, session, heard = state.stop, state.session, state.sentinels(now)
        taken = {arm: request.id for request in state.motions() for arm in request.arms}
        unready = {arm: permits.unready(state, now, arm) for arm in state.policy.arms}
        head, shipper = gateway.audit.durable, gateway.shipper
        return results.Status(
            allow_live=state.policy.allow_live,
            stopped=stop is not None,
            stop=results.StopStatus(
                stop_id=stop.id,
                cause=stop.causes[0],
                causes=list(stop.causes),
                confirmed=stop.confirmed,
                reset_blockers=permits.reset_blockers(state, now),
                reasons=gateway.stop_reasons,
            )
            if stop
            else None,
            session=results.SessionStatus(
                session_id=session.id,
                agent=session.agent,
                arms=list(session.arms),
                remaining_s=round(session.ends_at - now, 1),
            )
            if session
            else None,
            arms={
                arm: results.ArmStatus(
                    ready=not why, problem=why.detail if why else None, request_id=taken.get(arm)
                )
                for arm, why in unready.items()
            },
            requests=[
                results.OpenRequest(
                    request_id=request.id,
                    tool=gateway.ledger.entries[request.id].tool,
                    agent=request.agent,
                    state="awaiting_approval" if request.phase == "waiting" else "running",
                    summary=gateway.ledger.entries[request.id].summary,
                    progress=self._progress(request),
                )
                for request in state.requests.values()
            ],
            own_motion_tools=gateway.devices.readiness(),
            controllers={server.name: server.reachable for server in gateway.arms.servers},
            stop_inputs={topic: is_ for each in heard for topic, is_ in each.inputs.items()},
            sentinel_pids=[gateway.sentinels.beats[each.boot_id].pid for each in heard],
            audit=results.AuditStatus(
                seq=head.seq,
                hash=head.hash,
                problem=gateway.audit.fault,
                unshipped=shipper.lag_records() if shipper and shipper.problem else None,
            ),
        )

    def devices(self) -> results.Devices:
        robot, arms = self._gateway.robot, {}
        for name, arm in robot.arms.items():
            gripper = None
            if finger := arm.finger:
                about = _joint(
                    finger.joint, finger.joint.lower, finger.joint.upper, finger.velocity
                )
                gripper = results.GripperInfo(**dict(about), max_effort=finger.max_effort)
            arms[name] = results.ArmInfo(
                joints=list(map(_joint, arm.joints, arm.lower, arm.upper, arm.velocity)),
                tool_frame=robot.config.arms[name].tool_frame,
                gripper=gripper,
                poses={pose: values.tolist() for pose, values in arm.poses.items()},
            )
        return results.Devices(
            root_frame=robot.root,
            arms=arms,
            limits=robot.config.limits.model_dump(),
            floor_z=robot.config.robot.floor_z,
            keep_out=robot.config.keep_out,
            workspace=robot.config.workspace,
        )

    def robot_state(self, frames: Sequence[str] = ()) -> results.RobotState:
        robot, state, now = self._gateway.robot, self._gateway.state, time.monotonic()
        for frame in frames:
            if frame not in robot.links:
                raise Refusal(
                    "invalid_arguments",
                    f"frames: there is no link {quoted(frame)}: {choices(frame, robot.links)}",
                )
        seen = state.world.arms
        if frames:
            permits.fresh(state, now, seen)
        posture = self.posture()
        arms = {}
        for name, facts in seen.items():
            arm = robot.arms[name]
            arms[name] = {
                "positions": dict(zip(arm.names, facts.positions, strict=False)),
                "gripper": facts.finger,
                "tool_pose": position_and_orientation(posture.tool(arm))
                if facts.positions
                else None,
                "moving": facts.moving or facts.finger_moving,
                "age_s": _finite(round(now - facts.heard_at, 4)),
                "stale": not state.fresh(name, now),
                "holding": held.size if (held := self._gateway.holdings.now.get(name)) else None,
            }
        poses = {frame: position_and_orientation(posture.link(frame)) for frame in frames}
        return results.RobotState.model_validate({"arms": arms, "frames": poses})

    def posture(self) -> Posture:
        """Of the arms as last seen."""
        seen = self._gateway.state.world.arms
        if seen is not self._posed:
            positions = {name: facts.positions for name, facts in seen.items() if facts.positions}
            fingers = {name: facts.finger for name, facts in seen.items()}
            self._posture.set(self._gateway.robot.configuration(positions, fingers))
            self._posed = seen
        return self._posture

    def request(self, entry: Entry) -> results.RequestView:
        request = entry.request
        waiting, ending = request.phase == "waiting", request.ending
        state: results.RequestState = "awaiting_approval" if waiting else "running"
        if ending and request.phase == "ended":
            state = ending.outcome
        next_step = "An operator must approve it." if waiting else "It was approved."
        return results.RequestView(
            request_id=request.id,
            state=state,
            tool=entry.tool,
            agent=request.agent,
            arms=list(request.arms),
            detail=ending.detail if ending else f"{next_step} Call wait_for_result.",
            code=ending.code if ending else None,
            approved_by=request.approved_by,
            expires_in_s=round(request.lapses_at - time.monotonic(), 1) if waiting else None,
            progress=self._progress(request) if state == "running" else None,
            plan=entry.plan_view,
            result=entry.result,
        )

    def waiting(self) -> results.WaitingList:
        requests = self._gateway.state.requests.values()
        entries = [self._gateway.ledger.entries[r.id] for r in requests if r.phase == "waiting"]
        return results.WaitingList(
            requests=[
                results.Waiting(
                    **dict(self.request(entry)),
                    digest=entry.request.digest,
                    summary=entry.summary,
                    checklist=CHECKLIST if entry.request.kind == "open" else [],
                    warning=UNCHECKED if entry.request.use and entry.request.arms else None,
                    arguments=entry.values,
                    agent_says=entry.agent_says,
                )
                for entry in entries
            ]
        )

    def _progress(self, request: Request) -> float | None:
        if request.plan is None or request.use:
            return None
        durations = [step.duration_s for step in request.plan.steps]
        goals = self._gateway.state.goals.values()
        along = [g.progress for g in goals if g.request_id == request.id and not g.gripper]
        done_s = sum(durations[: request.step_index]) + min(along, default=0.0)
        return round(float(np.clip(done_s / sum(durations), 0, 1)), 3)


def _joint(joint: urdf.Joint, lower: float, upper: float, velocity: float) -> results.JointInfo:
    return results.JointInfo(
        name=joint.name,
        unit=joint.unit,
        lower=_finite(lower),
        upper=_finite(upper),
        max_velocity=velocity,
    )


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
