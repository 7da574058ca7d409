"""A force sensor's limit. It is no stop input, since a pinned arm must not block a reset."""

import math
from typing import Any

from geometry_msgs.msg import WrenchStamped

from hardware_guard_ros.config import Wrench
from hardware_guard_ros.ros.node import qos

DEPTH = 100


class WrenchWatch:
    def __init__(self, node: Any, limits: Wrench) -> None:
        self._limits = limits
        self._subscription = node.create_subscription(
            WrenchStamped, limits.topic, lambda _: None, qos(DEPTH, reliable=False)
        )
        self._heard_at, self._stamp = -math.inf, (0, 0)
        self._excess: str | None = None

    def fault(self, now: float, stale_s: float) -> str | None:
        """Every message counts, since a knock may last for only one."""
        excess = None
        for _ in range(2 * DEPTH):
            if not (taken := self._subscription.handle.take_message(WrenchStamped, False)):
                break
            stamp = (taken[0].header.stamp.sec, taken[0].header.stamp.nanosec)
            if stamp != self._stamp or not any(stamp):
                self._heard_at, self._stamp = now, stamp
            self._excess = self._judge(taken[0].wrench)
            excess = excess or self._excess
        if now - self._heard_at > stale_s:
            return f"force sensor is silent on {self._limits.topic}"
        return excess or self._excess

    def _judge(self, wrench: Any) -> str | None:
        for name, vector, limit, unit in (
            ("force", wrench.force, self._limits.max_force_n, "N"),
            ("torque", wrench.torque, self._limits.max_torque_nm, "N·m"),
        ):
            size = math.hypot(vector.x, vector.y, vector.z)
            if limit and math.isnan(size):
                return "force sensor is as good as silent: it reads NaN"
            if limit and size > limit:
                return f"{name} of {size:.1f} {unit} is over its limit of {limit:g}"
        return None
