"""The sentinel: a tiny node that brakes, whatever has become of the gateway."""

import gc
import logging
import math
import os
import secrets
import signal
import time
from collections.abc import Sequence
from typing import Any

from hardware_guard_ros.config import Config
from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.ros.actions import SURVEY_S, action_servers
from hardware_guard_ros.ros.brake import Brake
from hardware_guard_ros.ros.heartbeats import GatewayBeat, Heartbeat, Post, SentinelBeat
from hardware_guard_ros.ros.joint_states import JointFeed
from hardware_guard_ros.ros.monitor import serve_stop
from hardware_guard_ros.ros.node import ros_node
from hardware_guard_ros.ros.parameters import show_settings
from hardware_guard_ros.ros.pump import Pump
from hardware_guard_ros.ros.stop_inputs import SAMPLE_S, stop_topics
from hardware_guard_ros.rules import vigil
from hardware_guard_ros.rules.running import STANDSTILL_S

BRAKING_TICK_S = 0.01
ORPHAN_S = 3.0
FIRST_GATEWAY_S = 10.0
log = logging.getLogger(__name__)


class Sentinel:
    def __init__(self, node: Any, config: Config, spawned: bool) -> None:
        self._config, self._spawned = config, spawned
        self._pump = pump = Pump(node)
        for clock in list(node.subscriptions):  # with use_sim_time; it would wake it at 1 kHz
            pump.unsubscribe(clock)
        # The pump serves its subscriptions in the order of their making: stop inputs first.
        self._inputs = stop_topics(pump, config, lambda topic: self.stop(f"stop input {topic}"))
        self._servers = action_servers(pump, config)
        self._post = Post.of(node, config, self._servers)
        self._place = self._post.claim()
        if self._place is None:
            raise SetupError(
                "a sentinel for these arms is already running on this machine, "
                f"as process {self._post.holder()}"
            )
        self._feed = JointFeed(node, config)
        self._brake = Brake(pump, config, self._servers, self._feed)
        timeout_s = config.watch.heartbeat_s
        self._vigil = vigil.Vigil(secrets.token_hex(4), config.allow_live, timeout_s)
        self._heartbeat = Heartbeat(
            pump, self._post, timeout_s, (SentinelBeat, GatewayBeat), self._heard
        )
        serve_stop(pump, self.stop)
        self._needed_until = time.monotonic() + FIRST_GATEWAY_S
        self._ticked_at = self._surveyed_at = 0.0
        self._followed_since = math.inf
        sampled = any(each.sampled for each in config.stop_inputs)
        self._idle_s = min(self._heartbeat.period_s, SAMPLE_S if sampled else SURVEY_S)
        self.ending = False

    def stop(self, cause: str) -> None:
        self._brake.hold_all()
        self._vigil = vigil.stop(self._vigil, cause)

    def run(self) -> None:
        while not self.ending:
            self._pump.turn(self._next_due() - time.monotonic())
            self._tick(time.monotonic())
        if self._vigil.session_id:
            self.stop("the sentinel was shut down during a session")
            self._tick(time.monotonic())
            self._pump.turn(0.05)  # the cancels are still on their way out

    def _next_due(self) -> float:
        period_s = BRAKING_TICK_S if self._vigil.braking else self._idle_s
        silences = (at + self._vigil.heartbeat_s for _, at in self._vigil.gateways.values())
        return min([self._ticked_at + period_s, *silences])

    def _heard(self, beat: GatewayBeat, _: float) -> None:
        now = time.monotonic()
        clear = all(each.state in ("clear", "absent") for each in self._inputs)
        self._vigil = vigil.hear(self._vigil, beat.orders, now, clear)
        if beat.post == self._post:
            self._needed_until = now + ORPHAN_S
            self.ending |= self._spawned and beat.orders.leaving and not self._vigil.gateways

    def _tick(self, now: float) -> None:
        if now >= self._next_due():
            self._ticked_at = now
            self._follow_joints(now)
            for each in self._inputs:
                each.survey(now)
            if now - self._surveyed_at >= SURVEY_S:
                self._surveyed_at = now
                for server in self._servers:
                    server.survey()
            self._vigil = vigil.tick(self._vigil, now, self._standstill(now))
        state = self._vigil
        if state.braking and not self._brake.arms:
            self._brake.hold_all()
        elif self._brake.arms and not state.braking:
            self._brake.hold(frozenset())
        reaches = frozenset(server.name for server in self._servers if server.reachable)
        halts = {name for name, client in self._brake.services.items() if client.service_is_ready()}
        if state.braking:
            self._brake.repeat(now)
            self._brake.call_on_stop()
            if reaches:
                self._needed_until = max(self._needed_until, now + ORPHAN_S)
        beat = SentinelBeat(
            self._post,
            state.boot_id,
            os.getpid(),
            state.stop_count,
            state.held,
            state.braking,
            frozenset(state.gateways),
            state.owner,
            state.session_id,
            reaches | halts,
            self._brake.halted,
            {each.topic: each.state for each in self._inputs},
        )
        self._heartbeat.say(beat, now)
        self.ending |= self._spawned and now > self._needed_until

    def _follow_joints(self, now: float) -> None:
        """They matter only to a brake that is on, or that may meet a gripper's goal."""
        gripping = any(server.gripper and server.executing for server in self._servers)
        if gripping or self._vigil.held or self._vigil.braking:
            self._followed_since = min(self._followed_since, now)
            self._feed.drain(now)
        else:
            self._followed_since = math.inf

    def _standstill(self, now: float) -> bool:
        stale_s = self._config.watch.stale_s
        # Any sooner, it could be judging by what waited in the queue, of any age.
        if not self._vigil.held or now - self._followed_since <= max(stale_s, STANDSTILL_S):
            return False
        series = (*self._feed.arms.values(), *self._feed.fingers.values())
        return not (
            any(each.moving for each in series)
            or any(server.executing and not server.gripper for server in self._servers)
            or any(now - self._feed.heard_at(a) > stale_s for a in self._config.arms)
        )


def run(config: Config, spawned: bool, ros_args: Sequence[str]) -> None:
    with ros_node("hardware_guard_sentinel", ros_args) as node:
        show_settings(node, config)
        sentinel = Sentinel(node, config, spawned)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: setattr(sentinel, "ending", True))
        # From here on it writes nothing: a blocked terminal or pipe must not hold up a stop.
        log.info("the sentinel hears %s", ", ".join(each.topic for each in sentinel._inputs))
        gc.freeze()  # a collection over every module would hold up a stop
        sentinel.run()
