"""What each source of the user's own tools provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from hardware_guard_ros.config.tools import Device
from hardware_guard_ros.rules.events import GoalEnded
from hardware_guard_ros.tools.results import Answer
from hardware_guard_ros.tools.table import Tool

Values = dict[str, Any]
# Called once for each goal, with the tool's answer.
Ended = Callable[[GoalEnded, Any], None]


class Source(ABC):
    def __init__(self, given: Device, device: str) -> None:
        self.given, self.device = given, device
        self.tools: dict[str, Tool] = {}
        self.tried = True  # to reach its server, at least once
        # A call may return and leave its device running. Joint states speak for the arms.
        self.answers_a_halt = bool(given.halt and not given.moves_arms)
        self.halted = False  # it said so, and has been sent nothing since

    @abstractmethod
    def ready(self) -> bool: ...

    @abstractmethod
    async def answer(self, tool: str, values: Values) -> Answer:
        """A call that moves nothing."""

    @abstractmethod
    def send(self, goal_id: str, tool: str, values: Values, ended: Ended) -> None:
        """An approved call of class motion."""

    def has_dry_run(self, tool: str) -> bool:
        return False

    def halt(self) -> None:  # noqa: B027
        """What the brake cannot do through ROS."""

    def start(self) -> None:  # noqa: B027
        pass

    async def close(self) -> None:  # noqa: B027
        pass
