"""The Python client. It needs no ROS."""

import os
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Generic, TypeVar

from hardware_guard_ros.connection import Connection
from hardware_guard_ros.contract import DEFAULT_URL, TOKEN_VARIABLE
from hardware_guard_ros.errors import GuardError, Refusal, Unanswered
from hardware_guard_ros.tools import results
from hardware_guard_ros.tools.table import STOP_TOOL, TOOLS

__all__ = ["Guard", "GuardError", "Refusal", "RequestFailed", "Session", "Unanswered"]

RETRY_DELAYS_S = (0.05, 0.25, 1.0)
Outcome = TypeVar("Outcome")
JointTarget = Sequence[float] | Mapping[str, float] | str


class RequestFailed(GuardError):
    """A request ended without success. `code` is its own if it has one, else its state."""

    def __init__(self, request: results.RequestView) -> None:
        super().__init__(f"{request.state}: {request.detail}")
        self.code, self.request = request.code or request.state, request


class _Motions(ABC, Generic[Outcome]):
    """The motion tools. Their arguments are those of the tool reference."""

    @abstractmethod
    def _run(self, tool: str, **arguments: Any) -> Outcome: ...

    def move_joints(self, targets: Mapping[str, JointTarget], *, speed: float = 1) -> Outcome:
        return self._run("move_joints", targets=targets, speed=speed)

    def move_to_pose(
        self,
        targets: Mapping[str, Mapping[str, Any]],
        *,
        frame: str | None = None,
        relative: bool = False,
        straight: bool = False,
        speed: float = 1,
    ) -> Outcome:
        how = {"frame": frame, "relative": relative, "straight": straight}
        return self._run("move_to_pose", targets=targets, speed=speed, **how)

    def set_gripper(
        self,
        arm: str,
        position: float,
        *,
        max_effort: float | None = None,
        expect: Sequence[float] | None = None,
        holding: float | Sequence[float] | None = None,
        speed: float = 1,
    ) -> Outcome:
        how = {"max_effort": max_effort, "expect": expect, "holding": holding}
        return self._run("set_gripper", arm=arm, position=position, speed=speed, **how)

    def follow_trajectory(
        self, trajectories: Mapping[str, Mapping[str, Any]], *, speed: float = 1
    ) -> Outcome:
        return self._run("follow_trajectory", trajectories=trajectories, speed=speed)

    def run_sequence(self, steps: Sequence[Mapping[str, Any]], *, speed: float = 1) -> Outcome:
        return self._run("run_sequence", steps=steps, speed=speed)


class _DryRuns(_Motions[results.PlanView]):
    def __init__(self, guard: "Guard") -> None:
        self._guard = guard

    def _run(self, tool: str, **arguments: Any) -> results.PlanView:
        return results.DryRun.model_validate(self._guard.call(tool, **arguments)).plan


class Session(_Motions[results.RequestView]):
    """A live session. Each motion waits for approval and its end, and raises if it fails."""

    def __init__(self, guard: "Guard") -> None:
        self._guard = guard

    def call(self, tool: str, /, **arguments: Any) -> results.RequestView:
        """Any tool of class motion, such as one of the user's own."""
        return self._guard.finish(self._guard.ask(tool, apply=True, confirmed=True, **arguments))

    def _run(self, tool: str, **arguments: Any) -> results.RequestView:
        return self.call(tool, **arguments)


class Guard:
    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        """Defaults: HARDWARE_GUARD_URL or the gateway's own default, and HARDWARE_GUARD_TOKEN."""
        url = url or os.environ.get("HARDWARE_GUARD_URL", DEFAULT_URL)
        self._connection = Connection(url, token or os.environ.get(TOKEN_VARIABLE, "").strip())
        self.plan = _DryRuns(self)

    def __enter__(self) -> "Guard":
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def status(self) -> results.Status:
        return results.Status.model_validate(self.call("hardware_guard_status"))

    def devices(self) -> results.Devices:
        return results.Devices.model_validate(self.call("list_devices"))

    def state(self, frames: Sequence[str] = ()) -> results.RobotState:
        return results.RobotState.model_validate(self.call("read_state", frames=frames))

    def stop(self, reason: str | None = None) -> str:
        """Returns the stop's id."""
        return str(self.call(STOP_TOOL, reason=reason)["stop_id"])

    def reset(self, stop_id: str, reason: str) -> results.RequestView:
        """Asks an operator, and waits."""
        return self.finish(self.ask("reset_emergency_stop", stop_id=stop_id, reason=reason))

    def cancel(self, request_id: str) -> results.RequestView:
        return results.RequestView.model_validate(self.call("cancel", request_id=request_id))

    @contextmanager
    def session(
        self, reason: str, *, arms: Sequence[str] | None = None, duration_s: float | None = None
    ) -> Iterator[Session]:
        """Waits for an operator. Any way out of the block ends the session and its motion."""
        request = self.ask("hardware_guard_open", reason=reason, arms=arms, duration_s=duration_s)
        try:
            self.finish(request)
            yield Session(self)
        finally:
            # Closing ends anyone's session, and ours may be over and another's open.
            if (session := self.status().session) and session.agent == request.agent:
                self.call("hardware_guard_close")

    def ask(self, tool: str, /, **arguments: Any) -> results.RequestView:
        """Makes a request, and does not wait. A retry after a lost reply makes no second one."""
        return results.RequestView.model_validate(self.call(tool, **arguments))

    def finish(self, request: results.RequestView) -> results.RequestView:
        """Waits for a request's end. If the wait is interrupted, the request is cancelled."""
        try:
            while request.state in ("awaiting_approval", "running"):
                seen = self.call("wait_for_result", request_id=request.request_id)
                request = results.RequestView.model_validate(seen)
        except BaseException:
            with suppress(GuardError):
                self.cancel(request.request_id)
            raise
        if request.state != "succeeded":
            raise RequestFailed(request)
        return request

    def call(self, tool: str, /, **arguments: Any) -> dict[str, Any]:
        """Any tool, with its result as JSON values. It tries again if no answer comes."""
        known = TOOLS.get(tool)
        if arguments.get("apply") or (known and known.least_risk == "motion"):
            arguments.setdefault("idempotency_key", uuid.uuid4().hex)
        for delay_s in RETRY_DELAYS_S:
            with suppress(Unanswered):
                return self._connection.tool(tool, **arguments)
            time.sleep(delay_s)
        return self._connection.tool(tool, **arguments)
