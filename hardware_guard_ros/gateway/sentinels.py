"""The gateway's side of the heartbeat, and the sentinel process that it keeps alive."""

import logging
import math
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from hardware_guard_ros.config import Config
from hardware_guard_ros.ros.actions import ActionServer
from hardware_guard_ros.ros.heartbeats import FORGET_S, GatewayBeat, Heartbeat, Post, SentinelBeat
from hardware_guard_ros.ros.node import Pump
from hardware_guard_ros.rules.facts import SentinelFacts
from hardware_guard_ros.rules.state import State
from hardware_guard_ros.rules.vigil import Orders

START_S = 15.0
RESPAWN_S = 1.0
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


class Keeper:
    """Starts a sentinel unless one is there, and replaces one that dies or hangs."""

    def __init__(
        self, post: Post, config_path: Path | None, name: str, ros_args: Sequence[str]
    ) -> None:
        self._post = post
        self._command = [sys.executable, "-m", "hardware_guard_ros", "sentinel", "--spawned"]
        self._command += [str(config_path), *_with_own_name(ros_args, name)]
        self.child: subprocess.Popen[bytes] | None = None
        self._spawned_at = -RESPAWN_S
        self._patient_until = 0.0
        self._adopted: set[int] = set()

    def keep(self, beats: Sequence[SentinelBeat], served: bool, now: float) -> None:
        """`served`: a sentinel for this config is heard now, perhaps from another machine."""
        if self.child and self.child.poll() is None:
            if any(beat.pid == self.child.pid for beat in beats):
                self._patient_until = now + RESPAWN_S
            elif now > self._patient_until:
                log.error("the sentinel is silent; replacing it")
                self.child.kill()
            return
        if served:
            self._adopted = {beat.pid for beat in beats if beat.post == self._post}
            self._patient_until = now + FORGET_S + RESPAWN_S
        if now - self._spawned_at < RESPAWN_S or served:
            return
        if place := self._post.claim():
            place.close()
            # Its own session, so that a Ctrl-C or a hang-up meant for the gateway spares it.
            # No pipes either: it may outlive whoever reads them.
            self.child = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            self._spawned_at, self._patient_until = now, now + START_S
        elif self._adopted and now > self._patient_until:
            adopted, self._adopted = self._adopted, set()
            if (pid := self._post.holder()) and pid in adopted:
                log.error("the sentinel, process %d, is silent; replacing it", pid)
                os.kill(pid, signal.SIGKILL)


def _with_own_name(ros_args: Sequence[str], name: str) -> list[str]:
    """The sentinel shares the gateway's namespace and remaps, but needs a name of its own."""
    # A rule for the gateway's node alone would leave the sentinel deaf to that topic.
    shared = [re.sub(rf"^(hardware_guard|{name}):(?!=)", "", arg) for arg in ros_args]
    return [f"{a}_sentinel" if a.startswith(("__node:=", "__name:=")) else a for a in shared]
