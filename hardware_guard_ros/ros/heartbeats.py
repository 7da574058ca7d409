"""The heartbeats between gateways and sentinels. Each carries all of its sender's state."""

import hashlib
import os
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError
from std_msgs.msg import String

from hardware_guard_ros.config import ESTOP_TOPIC, Config
from hardware_guard_ros.ros.actions import ActionServer
from hardware_guard_ros.ros.node import Pump, qos
from hardware_guard_ros.rules.facts import InputState
from hardware_guard_ros.rules.vigil import Orders

BEATS_PER_TIMEOUT = 5


@dataclass(frozen=True)
class Post:
    """Which arms a node guards, and how."""

    actions: frozenset[str]
    settings: str  # a digest of all that the sentinel reads from the config

    @classmethod
    def of(cls, node: Any, config: Config, servers: list[ActionServer]) -> "Post":
        actions = [server.name for server in servers]
        read = {"allow_live", "stop_inputs", "watch"}
        joints = [(arm.joints, arm.gripper, arm.watch) for arm in config.arms.values()]
        # As namespaces and remaps leave them: a sentinel that hears another /estop is not ours.
        topics = [ESTOP_TOPIC, *(each.topic for each in config.stop_inputs), *config.state_topics]
        names = [
            *map(node.resolve_topic_name, topics),
            *map(node.resolve_service_name, config.halts),
        ]
        carried = list(config.state_topics.values())
        text = f"{actions}{joints}{names}{carried}{config.model_dump_json(include=read)}"
        return cls(frozenset(actions), hashlib.sha256(text.encode()).hexdigest()[:16])

    def claim(self) -> socket.socket | None:
        """This machine's one place for such a sentinel. It needs no disk, and no clean-up."""
        place = socket.socket(socket.AF_UNIX)
        try:
            place.bind(f"\0hardware-guard-{os.environ.get('ROS_DOMAIN_ID', '0')}-{self.settings}")
        except OSError:
            place.close()
            return None
        return place


@dataclass(frozen=True)
class GatewayBeat:
    post: Post
    orders: Orders


@dataclass(frozen=True)
class SentinelBeat:
    post: Post
    boot_id: str
    pid: int
    stop_count: int
    held: str | None
    braking: bool
    gateways: frozenset[str]  # those that it hears
    owner: str | None
    session_id: str | None
    reaches: frozenset[str]  # actions and halt services
    halted: frozenset[str]  # the halt services that have succeeded in this stop
    inputs: dict[str, InputState]


Said = TypeVar("Said", GatewayBeat, SentinelBeat)
Heard = TypeVar("Heard", GatewayBeat, SentinelBeat)
# Absolute names: two gateways on the same arms must hear each other whatever their namespaces.
_TOPICS = {
    GatewayBeat: "/hardware_guard/gateway_beat",
    SentinelBeat: "/hardware_guard/sentinel_beat",
}


class Heartbeat(Generic[Said, Heard]):
    def __init__(
        self,
        pump: Pump,
        post: Post,
        timeout_s: float,
        kinds: tuple[type[Said], type[Heard]],
        heard: Callable[[Heard], None],
    ) -> None:
        self.period_s = timeout_s / BEATS_PER_TIMEOUT
        self._post = post
        self._heard: Callable[[Heard], None] = heard
        self._says: TypeAdapter[Said] = TypeAdapter(kinds[0])
        self._hears: TypeAdapter[Heard] = TypeAdapter(kinds[1])
        self._last: Said | None = None
        self._said_at = 0.0
        self._message = String()
        # Best effort: the next beat says it all again, and never queues behind a lost one.
        profile = qos(20, reliable=False)
        self._publisher = pump.node.create_publisher(String, _TOPICS[kinds[0]], profile)
        pump.subscribe(String, _TOPICS[kinds[1]], profile, self._take)

    def say(self, beat: Said, now: float) -> None:
        """At once if it is news, else when the next beat is due."""
        if beat != self._last:
            self._last, self._message.data = beat, self._says.dump_json(beat).decode()
        elif now - self._said_at < 0.7 * self.period_s:
            return
        self._said_at = now
        self._publisher.publish(self._message)

    def _take(self, message: Any, _: object) -> None:
        try:
            beat = self._hears.validate_json(message.data)
        except ValidationError:
            return
        if beat.post.actions & self._post.actions:
            self._heard(beat)
