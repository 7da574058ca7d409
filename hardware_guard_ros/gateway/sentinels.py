"""The gateway's side of the heartbeat."""

import logging
import math
import time

from hardware_guard_ros.config import Config
from hardware_guard_ros.ros.actions import ActionServer
from hardware_guard_ros.ros.heartbeats import FORGET_S, GatewayBeat, Heartbeat, Post, SentinelBeat
from hardware_guard_ros.ros.pump import Pump
from hardware_guard_ros.rules.facts import SentinelFacts
from hardware_guard_ros.rules.state import State
from hardware_guard_ros.rules.vigil import Orders

log = logging.getLogger(__name__)


class Sentinels:
    def __init__(
        self, pump: Pump, config: Config, servers: list[ActionServer], boot_id: str
    ) -> None:
        self._boot_id = boot_id
        self.post = Post.of(pump.node, config, servers)
        self.beats: dict[str, SentinelBeat] = {}
        self._facts: dict[str, SentinelFacts] = {}
        self._servers = servers
        self._started, self._timeout_s = time.time(), config.watch.heartbeat_s
        self._prompt_at: dict[str, float] = {}
        self._heartbeat = Heartbeat(
            pump, self.post, config.watch.heartbeat_s, (GatewayBeat, SentinelBeat), self._heard
        )

    def observe(self, now: float) -> tuple[SentinelFacts, ...]:
        for boot_id in [b for b, facts in self._facts.items() if now - facts.heard_at > FORGET_S]:
            del self._facts[boot_id], self.beats[boot_id]
            self._prompt_at.pop(boot_id, None)
        return tuple(self._facts.values())

    def say(self, state: State, now: float, *, leaving: bool = False) -> None:
        brake = bool(state.stop and state.stop.brakes)
        orders = Orders(
            state.boot_id,
            self._started,
            state.policy.allow_live,
            brake,
            state.watched_id,
            state.released,
            leaving,
        )
        self._heartbeat.say(GatewayBeat(self.post, orders), now)

    def _heard(self, beat: SentinelBeat, round_trip_s: float) -> None:
        ours = beat.post == self.post
        if not ours and beat.boot_id not in self.beats:
            log.warning("a sentinel (pid %d) has another config for these arms", beat.pid)
        missed = {server.arm for server in self._servers if server.name not in beat.reaches}
        self.beats[beat.boot_id] = beat
        self._facts[beat.boot_id] = SentinelFacts(
            beat.boot_id,
            time.monotonic(),
            ours,
            beat.stop_count,
            beat.held,
            self._boot_id in beat.gateways and self._prompt(beat.boot_id, round_trip_s),
            beat.owner,
            beat.session_id,
            frozenset(server.arm for server in self._servers) - missed,
            beat.inputs,
        )

    def _prompt(self, boot_id: str, round_trip_s: float) -> bool:
        """One late beat is a busy machine. None but late ones is a link that would delay a stop."""
        now = time.monotonic()
        if round_trip_s <= self._timeout_s:
            self._prompt_at[boot_id] = now
        return now - self._prompt_at.get(boot_id, -math.inf) <= 2 * self._timeout_s
