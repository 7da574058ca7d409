"""Joint states from any number of topics and messages, as one recent history for each arm."""

import math
from collections.abc import Collection
from typing import Any

from sensor_msgs.msg import JointState

from hardware_guard_ros.config import Config
from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.ros.joint_history import WINDOW_S, Joint, Series
from hardware_guard_ros.ros.joint_wire import Layout, Layouts
from hardware_guard_ros.ros.node import qos

DEPTH = 100
DRIFT_SHARE = 0.15  # of still_rad, between the halves of the window
RECENT_S = 0.03
_Taken = tuple[bytes, dict[str, int]]


class _Topic:
    def __init__(self, node: Any, name: str, joints: dict[str, Joint]) -> None:
        # Best effort hears every driver. Nothing waits on it: `drain` takes what has come.
        profile = qos(DEPTH, reliable=False)
        subscription = node.create_subscription(JointState, name, lambda _: None, profile)
        self.name: str = subscription.topic_name
        self.joints, self._take = joints, subscription.handle.take_message
        self._layouts = Layouts()

    def news(self) -> dict[Layout, list[_Taken]]:
        """By their sets of joints, with the set that was heard last at the end."""
        found: dict[Layout, list[_Taken]] = {}
        for _ in range(2 * DEPTH):
            if not (taken := self._take(JointState, True)):
                break
            if layout := self._layouts.of(taken[0]):
                found[layout] = run = found.pop(layout, [])
                run.append(taken)
        return found

    def read(self, layout: Layout, raw: bytes, heard_at: float) -> None:
        sec, nanosec, *positions = layout.numbers.unpack_from(raw)
        stamp_s = sec + nanosec * 1e-9
        for joint, reported in zip(map(self.joints.get, layout.names), positions, strict=True):
            if joint:
                joint.hear(reported, stamp_s, heard_at)


class JointFeed:
    def __init__(self, node: Any, config: Config, wrapping: Collection[str] = ()) -> None:
        by_name: dict[str, dict[str, Joint]] = {}
        self.arms: dict[str, Series] = {}
        self.fingers: dict[str, Series] = {}
        for name, arm in config.arms.items():
            joints = [Joint(urdf_name in wrapping) for urdf_name in arm.joints.values()]
            by_name[name] = dict(zip(arm.joints.values(), joints, strict=True))
            by_name[name] |= zip(arm.joints, joints, strict=True)
            still_rad = config.watch_of(name).still_rad
            self.arms[name] = Series(joints, DRIFT_SHARE * still_rad, still_rad)
            if arm.gripper:
                finger = Joint()
                by_name[name] |= {arm.gripper.joint: finger, arm.gripper.reported: finger}
                drift = arm.gripper.creep_per_s * WINDOW_S / 2
                self.fingers[name] = Series([finger], drift, math.inf)
        self._series = [*self.arms.values(), *self.fingers.values()]
        self._topics = [
            _Topic(node, topic, {n: joint for arm in arms for n, joint in by_name[arm].items()})
            for topic, arms in config.state_topics.items()
        ]
        self._drained_at = -math.inf
        seen: dict[tuple[str, str], Joint] = {}
        for each in self._topics:  # after remaps, two names may lead to one topic
            for name, joint in each.joints.items():
                if seen.setdefault((each.name, name), joint) is not joint:
                    raise SetupError(f"joint_states: two arms read {name} from {each.name}")

    def drain(self, now: float) -> None:
        """Reads the latest of each set of joints. After a long gap it first reads one from
        RECENT_S before, or a speed would be the mean over all that gap.
        """
        news = [(topic, *each) for topic in self._topics for each in topic.news().items()]
        if now - self._drained_at > RECENT_S:
            for topic, layout, run in news:
                for raw, info in reversed(run):
                    age_s = (run[-1][1]["source_timestamp"] - info["source_timestamp"]) * 1e-9
                    if age_s >= RECENT_S:
                        topic.read(layout, raw, max(now - age_s, self._drained_at))
                        break
            self._update()
        for topic, layout, run in news:
            topic.read(layout, run[-1][0], now)
        self._update()
        self._drained_at = now

    def heard_at(self, arm: str) -> float:
        return min(self.arms[arm].heard_at, self.fingers.get(arm, self.arms[arm]).heard_at)

    def finger_travels(self, arm: str) -> bool:
        """At this instant, not only within the window: it may just have met an object."""
        finger = self.fingers[arm]
        return finger.moving and finger.speeds(RECENT_S)[0] > finger.drift / (WINDOW_S / 2)

    def _update(self) -> None:
        for series in self._series:
            series.update()
