"""Joint states from any number of topics and messages, as one recent history for each arm."""

import math
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from hardware_guard_ros.config import Config
from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.ros.node import qos
from hardware_guard_ros.rules.running import STANDSTILL_S

DEPTH = 100
WINDOW_S = STANDSTILL_S
RESTARTS_S = 1.0  # stamps that fall back more often than this are a replay, not a new clock
DRIFT_SHARE = 0.15  # of still_rad, between the halves of the window
RECENT_S = 0.03
_AFTER_STAMP = 12  # bytes of CDR encapsulation and header stamp


@dataclass(slots=True)
class _Joint:
    wraps: bool = False
    position: float = 0.0  # without the jumps of a joint that wraps
    reported: float = 0.0
    stamp_s: float = 0.0
    heard_at: float = -math.inf
    fell_back_at: float = -math.inf

    def is_news(self, stamp_s: float, now: float) -> bool:
        """A driver that repeats old stamps has none, however often it says so."""
        if 0 != stamp_s < self.stamp_s:
            if now - self.fell_back_at > RESTARTS_S:
                self.stamp_s = stamp_s
            self.fell_back_at = now
            return False
        return not stamp_s or stamp_s > self.stamp_s


class Sample(NamedTuple):
    heard_at: float
    stamp_s: float  # on the controller's clock, where it gives one
    positions: tuple[float, ...]


@dataclass
class Series:
    """The recent past of some joints. Movement is read from positions: velocities may be absent."""

    joints: list[_Joint]
    drift: float  # more than this between the halves of the window is movement
    jitter: float  # and so is more than this between any two samples
    samples: deque[Sample] = field(default_factory=deque)
    moving: bool = False
    _rest: tuple[float, ...] | None = None  # where it was last found to stand

    @property
    def heard_at(self) -> float:
        return self.samples[-1].heard_at if len(self.samples) > 1 else -math.inf

    @property
    def positions(self) -> tuple[float, ...]:
        return self.samples[-1].positions if self.samples else ()

    @property
    def turns(self) -> list[float]:
        """What to add to `positions` to get the controller's own numbers."""
        return [joint.reported - joint.position for joint in self.joints]

    def speeds(self, over_s: float, noise: float = 0.0) -> list[float]:
        """Mean speeds over that long or, if the history is shorter, zeros.

        `noise` comes off the distance, since a slow clock would make it a high speed.
        """
        last = later = self.samples[-1]
        for past in reversed(self.samples):
            if past.stamp_s > later.stamp_s:
                break
            later = past
            if last.heard_at - past.heard_at >= over_s and last.stamp_s > past.stamp_s:
                span_s = last.stamp_s - past.stamp_s
                return [
                    max(abs(a - b) - noise, 0) / span_s
                    for a, b in zip(last.positions, past.positions, strict=True)
                ]
        return [0.0] * len(last.positions)

    def update(self) -> None:
        heard_at = min([joint.heard_at for joint in self.joints])
        samples = self.samples
        if heard_at == (samples[-1].heard_at if samples else -math.inf):
            return
        stamp_s = min([joint.stamp_s for joint in self.joints]) or heard_at
        positions = tuple([joint.position for joint in self.joints])
        samples.append(Sample(heard_at, stamp_s, positions))
        while len(samples) > 2 and heard_at - samples[1].heard_at >= WINDOW_S:
            samples.popleft()
        # Only new movement ends a standstill: uneven samples of the old could tip the means again.
        stays = (
            self._rest and not self.moving and math.dist(positions, self._rest) <= self.drift / 2
        )
        if len(samples) > 1 and not stays:
            table, half = np.array([sample.positions for sample in samples]), len(samples) // 2
            # Means, so that an encoder's noise is not movement.
            drift = np.abs(table[-half:].sum(axis=0) - table[:half].sum(axis=0)).max() / half
            self.moving = bool(drift > self.drift or np.ptp(table, axis=0).max() > self.jitter)
            self._rest = positions


class JointFeed:
    def __init__(self, node: Any, config: Config, wrapping: Collection[str] = ()) -> None:
        by_name: dict[str, dict[str, _Joint]] = {}
        self.arms: dict[str, Series] = {}
        self.fingers: dict[str, Series] = {}
        for name, arm in config.arms.items():
            joints = [_Joint(urdf_name in wrapping) for urdf_name in arm.joints.values()]
            by_name[name] = dict(zip(arm.joints.values(), joints, strict=True))
            by_name[name] |= zip(arm.joints, joints, strict=True)
            still_rad = config.watch_of(name).still_rad
            self.arms[name] = Series(joints, DRIFT_SHARE * still_rad, still_rad)
            if arm.gripper:
                finger = _Joint()
                by_name[name] |= {arm.gripper.joint: finger, arm.gripper.reported: finger}
                drift = arm.gripper.creep_per_s * WINDOW_S / 2
                self.fingers[name] = Series([finger], drift, math.inf)
        # Best effort hears every driver. Nothing waits on these: `drain` takes what has come.
        profile = qos(DEPTH, reliable=False)
        self._topics = [
            (
                node.create_subscription(JointState, topic, lambda _: None, profile),
                {name: joint for arm in arms for name, joint in by_name[arm].items()},
            )
            for topic, arms in config.state_topics.items()
        ]
        seen: dict[tuple[str, str], _Joint] = {}
        for subscription, named in self._topics:
            topic = subscription.topic_name  # after remaps, two names may lead to one topic
            for name, joint in named.items():
                if seen.setdefault((topic, name), joint) is not joint:
                    raise SetupError(f"joint_states: two arms read {name} from {topic}")

    def drain(self, now: float) -> None:
        for subscription, joints in self._topics:
            for message in _newest(subscription):
                self._take(message, joints, now)
        for series in (*self.arms.values(), *self.fingers.values()):
            series.update()

    def heard_at(self, arm: str) -> float:
        return min(self.arms[arm].heard_at, self.fingers.get(arm, self.arms[arm]).heard_at)

    def finger_travels(self, arm: str) -> bool:
        """At this instant, not only within the window: it may just have met an object."""
        finger = self.fingers[arm]
        return finger.moving and finger.speeds(RECENT_S)[0] > finger.drift / (WINDOW_S / 2)

    def _take(self, message: Any, joints: dict[str, _Joint], now: float) -> None:
        if len(message.position) != len(message.name):
            return
        stamp_s = message.header.stamp.sec + message.header.stamp.nanosec * 1e-9
        for name, reported in zip(message.name, message.position, strict=True):
            joint = joints.get(name)
            if joint is None or not abs(reported) < 1e6 or not joint.is_news(stamp_s, now):
                continue
            if joint.wraps:
                joint.position += math.remainder(reported - joint.position, math.tau)
            else:
                joint.position = reported
            joint.reported, joint.stamp_s, joint.heard_at = reported, stamp_s, now


def _newest(subscription: Any) -> list[Any]:
    """Of each set of joints, the latest message alone. Decoding all is most of the idle CPU."""
    take, waiting = subscription.handle.take_message, list[bytes]()
    while len(waiting) < 2 * DEPTH and (taken := take(JointState, True)):
        waiting.append(taken[0])
    decoded, name_lists = list[Any](), tuple[bytes, ...]()
    for raw in reversed(waiting):
        if not raw.startswith(name_lists, _AFTER_STAMP):
            decoded.append(message := deserialize_message(raw, JointState))
            if message.name:
                last = message.name[-1].encode() + b"\0"
                name_lists += (raw[_AFTER_STAMP : raw.rindex(last) + len(last)],)
    return decoded[::-1]
