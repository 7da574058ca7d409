"""A ROS topic, service or action as a tool."""

import asyncio
import base64
from typing import Any

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from hardware_guard_ros.config.tools import RosTool
from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.gateway.sources.base import Ended, Source, Values
from hardware_guard_ros.ros import messages
from hardware_guard_ros.ros.actions import ActionServer
from hardware_guard_ros.ros.controllers import Controller
from hardware_guard_ros.ros.node import publishers, qos
from hardware_guard_ros.ros.pump import Pump
from hardware_guard_ros.rules.events import Event, GoalEnded
from hardware_guard_ros.tools import custom
from hardware_guard_ros.tools.results import Answer, Image

READ_S = 5.0
LONGEST_CALL_S = 45.0  # a harness gives up at 60
MAX_MESSAGE_BYTES = 1 << 20
LATE_S = 2.0


class TopicSource(Source):
    """It subscribes for each reading alone: that is fresh, and a camera costs nothing between."""

    def __init__(self, name: str, given: RosTool, device: str, pump: Pump) -> None:
        super().__init__(given, device)
        self._pump, self._topic = pump, pump.node.resolve_topic_name(given.topic)
        self._kind = messages.interface(given.type, "msg", f"tools.{name}")
        self._reading: asyncio.Task[Answer] | None = None
        self.tools = {name: custom.row(name, "read", given.description, {})}

    def ready(self) -> bool:
        return False  # for a motion

    def send(self, goal_id: str, tool: str, values: Values, ended: Ended) -> None:
        ended(GoalEnded(goal_id, "rejected"), None)

    async def answer(self, tool: str, values: Values) -> Answer:
        if self._reading is None or self._reading.done():
            self._reading = asyncio.create_task(self._read())
        try:
            return (await asyncio.shield(self._reading)).model_copy()
        except Refusal as shared:  # each caller's gets an audit_seq of its own
            raise Refusal(shared.code, shared.detail) from shared

    async def _read(self) -> Answer:
        offers = [each.qos_profile for each in publishers(self._pump.node, self._topic).values()]
        if not offers:
            raise Refusal("state_stale", f"Nothing publishes {self._topic}. Tell the operator.")
        profile = qos(
            1,
            reliable=all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers),
            latched=all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers),
        )
        heard = asyncio.Queue[bytes]()
        subscription = self._pump.subscribe(
            self._kind, self._topic, profile, lambda raw, _: heard.put_nowait(raw), raw=True
        )
        wait_s = min(self.given.timeout_s, READ_S)
        try:
            raw = await asyncio.wait_for(heard.get(), wait_s)
        except asyncio.TimeoutError as error:
            detail = f"No {self._kind.__name__} came on {self._topic} in {wait_s:g} s."
            raise Refusal("state_stale", detail) from error
        finally:
            self._pump.unsubscribe(subscription)
        return await asyncio.to_thread(self._decode, raw)

    def _decode(self, raw: bytes) -> Answer:
        if self._kind.__name__ not in ("Image", "CompressedImage"):
            if len(raw) > MAX_MESSAGE_BYTES:
                raise Refusal("too_large", f"The message on {self._topic} is over 1 MiB.")
            return Answer(result=messages.to_json(deserialize_message(raw, self._kind)))
        from hardware_guard_ros.ros.images import jpeg

        try:
            content, about = jpeg(deserialize_message(raw, self._kind))
        except (ValueError, OSError) as error:
            raise Refusal(
                "state_stale", f"The image on {self._topic} is unusable: {error}"
            ) from error
        return Answer(
            result=about,
            image=Image(mime_type="image/jpeg", data=base64.b64encode(content).decode()),
        )


class ServiceSource(Source):
    def __init__(self, name: str, given: RosTool, device: str, pump: Pump) -> None:
        super().__init__(given, device)
        self._pump, self._kind = pump, messages.interface(given.type, "srv", f"tools.{name}")
        self._client = pump.client(self._kind, given.service or "")
        risk = "motion" if custom.says_motion(name, given.service or "") else given.risk
        self.tools = {
            name: custom.row(name, risk, given.description, messages.schema(self._kind.Request))
        }

    def ready(self) -> bool:
        return bool(self._client.service_is_ready())

    async def answer(self, tool: str, values: Values) -> Answer:
        if not self.ready():
            raise Refusal(
                "controller_unavailable", f"Service {self._client.srv_name} is not there."
            )
        heard = asyncio.Queue[Any]()
        self._pump.call(
            self._client, messages.from_json(self._kind.Request, values), heard.put_nowait
        )
        try:
            response = await asyncio.wait_for(
                heard.get(), min(self.given.timeout_s, LONGEST_CALL_S)
            )
        except asyncio.TimeoutError as error:
            detail = f"Service {self._client.srv_name} did not answer."
            raise Refusal("controller_unavailable", detail) from error
        return Answer(result=messages.to_json(response))

    def send(self, goal_id: str, tool: str, values: Values, ended: Ended) -> None:
        # A service has no status to ask for. Past its time limit, which is a stop, it is given up.
        late = self.given.timeout_s + LATE_S
        timer = asyncio.get_running_loop().call_later(late, ended, GoalEnded(goal_id, "lost"), None)

        def answered(response: Any) -> None:
            timer.cancel()
            ended(_judged(GoalEnded(goal_id, "succeeded"), response), messages.to_json(response))

        self._pump.call(self._client, messages.from_json(self._kind.Request, values), answered)


class ActionSource(Source):
    def __init__(
        self, name: str, given: RosTool, device: str, pump: Pump, server: ActionServer
    ) -> None:
        super().__init__(given, device)
        self._kind = messages.interface(given.type, "action", f"tools.{name}")
        self.controller = Controller(pump, server, self._heard, self._kind)
        self._ended: dict[str, Ended] = {}
        self.tools = {
            name: custom.row(name, "motion", given.description, messages.schema(self._kind.Goal))
        }

    def ready(self) -> bool:
        self.controller.survey()
        return self.controller.ready

    async def answer(self, tool: str, values: Values) -> Answer:
        raise Refusal("forbidden", "An action is always a motion.")

    def send(self, goal_id: str, tool: str, values: Values, ended: Ended) -> None:
        self._ended[goal_id], self.controller.last_result = ended, None
        self.controller.send(goal_id, messages.from_json(self._kind.Goal, values))

    def _heard(self, event: Event) -> None:
        if isinstance(event, GoalEnded):
            result = self.controller.last_result
            self._ended.pop(event.goal_id)(
                _judged(event, result), result and messages.to_json(result)
            )


def _judged(event: GoalEnded, response: Any) -> GoalEnded:
    """ROS's convention for a call that went through and did not work."""
    if event.how == "succeeded" and getattr(response, "success", True) is False:
        return GoalEnded(
            event.goal_id, "aborted", repr(str(getattr(response, "message", ""))[:200])
        )
    return event
