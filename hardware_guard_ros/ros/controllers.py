"""Sends goals to the controllers, and reports each one's fate exactly once."""

import logging
import uuid
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from action_msgs.msg import GoalStatus
from unique_identifier_msgs.msg import UUID

from hardware_guard_ros.ros import goals
from hardware_guard_ros.ros.actions import ACTIVE, ActionServer
from hardware_guard_ros.ros.pump import Pump
from hardware_guard_ros.rules.events import Event, ForeignGoal, GoalAccepted, GoalEnded

RESULT_SURVEYS = 10  # how long a result may lag the status that announces it
log = logging.getLogger(__name__)


@dataclass
class _Sent:
    goal_id: str
    instances: frozenset[bytes]
    accepted: bool = False
    surveys_since_end: int = 0


class Controller:
    """One action server. It skips rclpy's ActionClient, which decodes every feedback message."""

    def __init__(
        self, pump: Pump, server: ActionServer, emit: Callable[[Event], None], kind: Any = None
    ) -> None:
        """`kind` is the action's type. Left out, it is learnt from the graph."""
        self.server = server
        self.kind: Any = None
        self.ready = False
        self._pump, self._emit = pump, emit
        self._type_name = ""
        self._surveys_there = 0
        self._answering: frozenset[bytes] = frozenset()
        self._clients: dict[Any, tuple[Any, Any]] = {}
        self._sent: dict[bytes, _Sent] = {}
        self._known: deque[bytes] = deque(maxlen=256)  # ours, or reported as foreign
        self.last_result: Any = None
        self._fixed = kind is not None
        if self._fixed:
            self._connect(kind)
        server.listeners.append(self._statuses)

    def send(self, goal_id: str, goal: Any) -> None:
        key = uuid.uuid4().bytes
        self._sent[key] = _Sent(goal_id, self.server.instances)
        request = self.kind.Impl.SendGoalService.Request(goal_id=UUID(uuid=list(key)), goal=goal)
        self._pump.call(self._clients[self.kind][0], request, partial(self._answered, key))
        self._known.append(key)

    def survey(self) -> None:
        server = self.server
        before = server.instances
        server.survey()
        if server.instances != before:
            self._surveys_there = 0
        if server.type_name and server.type_name != self._type_name and not self._fixed:
            self._learn(server.type_name)
        clients = self._clients.get(self.kind)
        there = server.reachable and clients and all(c.service_is_ready() for c in clients)
        self._surveys_there = self._surveys_there + 1 if there else 0
        self.ready = bool(there) and self._answering == server.instances
        if not self.ready and self._surveys_there > 1 and self._surveys_there.bit_count() == 1:
            self._greet(server.instances)  # after 2, 4, 8... surveys
        for key, sent in list(self._sent.items()):
            status = server.statuses.get(key, GoalStatus.STATUS_ACCEPTED)
            if not sent.instances & server.instances:
                self._end(key, "lost")
            elif status not in ACTIVE:
                sent.surveys_since_end += 1
                if sent.surveys_since_end > RESULT_SURVEYS:
                    self._end(key, *goals.outcome(status))

    def _greet(self, instances: frozenset[bytes]) -> None:
        """A server that has yet to find this node drops its goals. Asking for the result of no
        goal moves nothing, and only a server that has found both clients can answer it.
        """

        def answered(_: object) -> None:
            if instances == self.server.instances:
                self._answering = instances

        request = self.kind.Impl.GetResultService.Request()
        self._pump.call(self._clients[self.kind][1], request, answered)

    def _learn(self, type_name: str) -> None:
        self._type_name, self.kind = type_name, goals.action_type(type_name, self.server.gripper)
        if self.kind is None:
            log.error(
                "%s has feedback of type %r, which is not spoken", self.server.name, type_name
            )
        else:
            self._connect(self.kind)

    def _connect(self, kind: Any) -> None:
        self.kind = kind
        if kind not in self._clients:
            prefix, services = f"{self.server.name}/_action", self.kind.Impl
            self._clients[self.kind] = (
                self._pump.client(services.SendGoalService, f"{prefix}/send_goal"),
                self._pump.client(services.GetResultService, f"{prefix}/get_result"),
            )

    def _answered(self, key: bytes, response: Any) -> None:
        if response.accepted:
            self._accepted(key)
        else:
            self._end(
                key,
                "rejected",
                "" if self._fixed else "is it active, and are these all its joints?",
            )

    def _accepted(self, key: bytes) -> None:
        sent = self._sent.get(key)
        if sent and not sent.accepted:
            sent.accepted = True
            self._emit(GoalAccepted(sent.goal_id))
            request = self.kind.Impl.GetResultService.Request(goal_id=UUID(uuid=list(key)))
            self._pump.call(self._clients[self.kind][1], request, partial(self._result, key))

    def _result(self, key: bytes, response: Any) -> None:
        if response.status == GoalStatus.STATUS_UNKNOWN:
            self._end(key, "lost")
        else:
            self.last_result = response.result
            self._end(
                key, *goals.outcome(response.status, None if self._fixed else response.result)
            )

    def _statuses(self, server: ActionServer) -> None:
        for key, status in server.statuses.items():
            if key in self._sent:
                self._accepted(key)
                # A goal that is cancelled just as it ends can stay in this state for good.
                if status == GoalStatus.STATUS_CANCELING:
                    self._end(key, "cancelled")
            elif status in ACTIVE and key not in self._known and not self._fixed:
                self._known.append(key)
                self._emit(ForeignGoal(server.arm))

    def _end(self, key: bytes, how: Any, detail: str = "") -> None:
        if sent := self._sent.pop(key, None):
            self._emit(GoalEnded(sent.goal_id, how, detail))
