"""The one way in which the gateway and the sentinel halt arms: cancel, and keep cancelling.

A "stay here" goal would overshoot, and an empty trajectory does nothing.
"""

import math
import time
from typing import Any

from std_srvs.srv import Trigger

from hardware_guard_ros.config import Config
from hardware_guard_ros.ros.actions import ActionServer
from hardware_guard_ros.ros.joint_states import JointFeed
from hardware_guard_ros.ros.pump import Pump

REPEAT_S = 0.05
JUST_NOW_S = 0.005
RETRY_S = 2.0
# A controller on this machine is woken on this core, and would wait out all that follows a stop.
GIVE_WAY_S = 0.002


class Brake:
    def __init__(
        self, pump: Pump, config: Config, servers: list[ActionServer], feed: JointFeed
    ) -> None:
        self.arms: frozenset[str] = frozenset()
        self._halts_more = bool(config.halts or config.devices)  # and those must not wait
        self._every = config.devices.union(config.arms)
        self._pump, self._feed = pump, feed
        self._movers = [server for server in servers if not server.gripper]
        self._grippers = [server for server in servers if server.gripper]
        self._stale_s = {arm: config.watch_of(arm).stale_s for arm in config.arms}
        self.services = {name: pump.client(Trigger, name) for name in config.halts}
        self.halted: frozenset[str] = frozenset()  # those that succeeded since the brake came on
        self._called_at: dict[str, float] = {}
        self._braked_since = 0.0
        self._cancelled_at = 0.0
        for server in servers:
            server.listeners.append(self._goal_seen)

    def hold_all(self) -> None:
        self.hold(self._every)

    def hold(self, arms: frozenset[str]) -> None:
        """Cancel the goals of these arms now, and of no others from now on."""
        if arms and arms == self.arms and time.monotonic() - self._cancelled_at < JUST_NOW_S:
            return
        newly, self.arms = arms - self.arms, arms
        if not arms:
            self.halted, self._called_at, self._braked_since = frozenset(), {}, time.monotonic()
        for server in self._movers:
            self._cancel(server)
        halting = any(server.arm in newly and server.executing for server in self._movers)
        if halting and not (self._halts_more or any(each.executing for each in self._grippers)):
            time.sleep(GIVE_WAY_S)
        for server in self._grippers:
            self._cancel(server)
        self._cancelled_at = time.monotonic()

    def repeat(self, now: float) -> None:
        """A cancel does not latch: a goal that is accepted a moment later would run."""
        if self.arms and now - self._cancelled_at >= REPEAT_S:
            self.hold(self.arms)

    def call_on_stop(self) -> None:
        """Each service as soon as it is there, and again until it has succeeded."""
        for name, client in self.services.items():
            due = time.monotonic() - self._called_at.get(name, -math.inf) > RETRY_S
            if due and name not in self.halted and client.service_is_ready():
                self.call(name)

    def call(self, name: str) -> None:
        self._called_at[name] = at = time.monotonic()

        def answered(response: Any) -> None:
            if response.success and self._braked_since <= at:
                self.halted |= {name}

        self._pump.call(self.services[name], Trigger.Request(), answered)

    def _goal_seen(self, server: ActionServer) -> None:
        if self.arms and server.executing:
            self._cancel(server)

    def _cancel(self, server: ActionServer) -> None:
        if server.arm in self.arms and not (server.gripper and self._may_hold(server.arm)):
            server.cancel_all()

    def _may_hold(self, arm: str) -> bool:
        """A cancel takes the squeeze off, so fingers that are seen to stand are left alone."""
        now = time.monotonic()
        self._feed.drain(now)
        seen = now - self._feed.fingers[arm].heard_at <= self._stale_s[arm]
        return seen and not self._feed.finger_travels(arm)
