"""An action server with one goal at a time, as ros2_control's controllers have it."""

from abc import ABC, abstractmethod
from typing import Any, Literal

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from hardware_guard_ros.sim.plant import Plant

Ending = Literal["succeed", "abort", "canceled"]


class Server(ABC):
    def __init__(self, node: Any, kind: Any, name: str, plant: Plant, columns: list[int]) -> None:
        self.kind, self.plant, self.columns = kind, plant, columns
        self.elapsed_s = 0.0
        self._node = node
        self._goal: Any = None
        self._cancelled = False
        self._results: dict[bytes, Any] = {}
        ActionServer(
            node,
            kind,
            name,
            self._result,
            callback_group=ReentrantCallbackGroup(),
            goal_callback=lambda goal: (
                GoalResponse.ACCEPT if self.valid(goal) else GoalResponse.REJECT
            ),
            handle_accepted_callback=self._accepted,
            cancel_callback=self._cancel,
            result_timeout=10,
        )

    @abstractmethod
    def valid(self, goal: Any) -> bool: ...

    @abstractmethod
    def begin(self, goal: Any) -> None: ...

    @abstractmethod
    def hold(self) -> None: ...

    def preempted(self) -> Any:
        return self.kind.Result()

    @property
    def active(self) -> bool:
        return self._goal is not None and not self._cancelled

    def settle_cancel(self) -> None:
        """rclpy marks a goal as cancelling only after the cancel callback has returned."""
        if self._cancelled:
            self.finish("canceled", self.kind.Result())

    def give_up(self) -> None:
        self.hold()
        if self.active:
            self.finish("abort", self.kind.Result())

    def finish(self, ending: Ending, result: Any) -> None:
        goal, self._goal, self._cancelled = self._goal, None, False
        self._results[bytes(goal.goal_id.uuid)].set_result((ending, result))

    def feedback(self, message: Any) -> None:
        self._goal.publish_feedback(message)

    def _accepted(self, goal: Any) -> None:
        self.settle_cancel()
        if self._goal:
            self.finish("abort", self.preempted())
        self._goal, self.elapsed_s = goal, 0.0
        self._results[bytes(goal.goal_id.uuid)] = Future(executor=self._node.executor)
        goal.execute()
        self.begin(goal.request)

    def _cancel(self, goal: Any) -> Any:
        if goal is not self._goal:
            return CancelResponse.REJECT
        self._cancelled = True
        self.hold()
        return CancelResponse.ACCEPT

    async def _result(self, goal: Any) -> Any:
        key = bytes(goal.goal_id.uuid)
        ending, result = await self._results[key]
        del self._results[key]
        getattr(goal, ending)()
        return result
