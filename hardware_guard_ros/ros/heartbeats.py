"""The heartbeats between gateways and sentinels. Each carries all of its sender's state."""

import hashlib
import os
import secrets
import socket
import struct
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError
from std_msgs.msg import String

from hardware_guard_ros.config import ESTOP_TOPIC, Config
from hardware_guard_ros.ros.actions import ActionServer
from hardware_guard_ros.ros.node import qos
from hardware_guard_ros.ros.pump import Pump
from hardware_guard_ros.rules.facts import InputState
from hardware_guard_ros.rules.vigil import Orders

BEATS_PER_TIMEOUT = 5
FORGET_S = 3.0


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
            place.bind(self._address)
        except OSError:
            place.close()
            return None
        place.listen()
        return place

    def holder(self) -> int | None:
        """The process that has that place, as the kernel knows it."""
        with socket.socket(socket.AF_UNIX) as caller:
            caller.setblocking(False)
            if caller.connect_ex(self._address):
                return None
            peer = caller.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
            return int(struct.unpack("3i", peer)[0])

    @property
    def _address(self) -> str:
        return f"\0hardware-guard-{os.environ.get('ROS_DOMAIN_ID', '0')}-{self.settings}"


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


_Times = tuple[str, float, dict[str, float]]  # the sender, its clock, and the clocks that it heard
_TIMES = TypeAdapter(_Times)


class Heartbeat(Generic[Said, Heard]):
    """A beat also hands each listener's own clock back, which shows a link that has grown slow."""

    def __init__(
        self,
        pump: Pump,
        post: Post,
        timeout_s: float,
        kinds: tuple[type[Said], type[Heard]],
        heard: Callable[[Heard, float], None],
    ) -> None:
        """`heard` gets each beat, and how long the way there and back takes."""
        self.period_s = timeout_s / BEATS_PER_TIMEOUT
        self._post, self._name = post, secrets.token_hex(4)
        self._heard: Callable[[Heard, float], None] = heard
        self._says: TypeAdapter[Said] = TypeAdapter(kinds[0])
        self._read: Callable[[str], Heard] = lru_cache(8)(TypeAdapter(kinds[1]).validate_json)
        self._last: Said | None = None
        self._text, self._said_at = "", 0.0
        self._clocks: dict[str, tuple[float, float]] = {}  # each peer's, and ours when it came
        self._message = String()
        # Best effort: the next beat says it all again, and never queues behind a lost one.
        profile = qos(20, reliable=False)
        self._publisher = pump.node.create_publisher(String, _TOPICS[kinds[0]], profile)
        pump.subscribe(String, _TOPICS[kinds[1]], profile, self._take)

    def say(self, beat: Said, now: float) -> None:
        """At once if it is news, else when the next beat is due."""
        if beat != self._last:
            self._last, self._text = beat, self._says.dump_json(beat).decode()
        elif now - self._said_at < 0.7 * self.period_s:
            return
        self._said_at = now = time.monotonic()
        self._clocks = {name: at for name, at in self._clocks.items() if now - at[1] < FORGET_S}
        clocks = {name: theirs + now - ours for name, (theirs, ours) in self._clocks.items()}
        self._message.data = f"{self._text}\n{_TIMES.dump_json((self._name, now, clocks)).decode()}"
        self._publisher.publish(self._message)

    def _take(self, message: Any, _: object) -> None:
        text, _, times = message.data.partition("\n")
        try:
            beat, (name, sent_at, clocks) = self._read(text), _TIMES.validate_json(times)
        except ValidationError:
            return
        if beat.post.actions & self._post.actions:
            self._clocks[name] = (sent_at, now := time.monotonic())
            self._heard(beat, now - clocks.get(self._name, now))
