"""The sentinel's process: the gateway starts it, replaces it, and sees it out."""

import asyncio
import logging
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.ros.heartbeats import FORGET_S

KEEP_S = 0.1
START_S = 15.0
RESPAWN_S = 1.0
RETRY_S = 5.0
FAREWELL_S = 2.0
FAREWELLS = 5  # heartbeats are best effort
log = logging.getLogger(__name__)


class Keeper:
    """Starts a sentinel unless one is there, and replaces one that dies or hangs."""

    def __init__(
        self, gateway: Gateway, config_path: Path | None, name: str, ros_args: Sequence[str]
    ) -> None:
        """Without a `config_path` it starts none."""
        self._gateway, self._post, self._keeps = gateway, gateway.sentinels.post, bool(config_path)
        self._command = [sys.executable, "-m", "hardware_guard_ros", "sentinel", "--spawned"]
        self._command += [str(config_path), *_with_own_name(ros_args, name)]
        self._child: subprocess.Popen[bytes] | None = None
        self._spawned_at = -RESPAWN_S
        self._patient_until = 0.0
        self._adopted: set[int] = set()

    async def keep(self) -> None:
        while self._keeps:
            try:
                self._look(time.monotonic())
            except OSError as error:
                log.error("cannot start the sentinel: %s", error.strerror)
                await asyncio.sleep(RETRY_S)
            await asyncio.sleep(KEEP_S)

    async def dismiss(self) -> None:
        gateway, deadline, said = self._gateway, time.monotonic() + FAREWELL_S, 0
        while time.monotonic() < deadline and (said < FAREWELLS or self._child_lives()):
            gateway.sentinels.say(gateway.state, time.monotonic(), leaving=True)
            said += 1
            await asyncio.sleep(0.04)

    def _child_lives(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def _look(self, now: float) -> None:
        beats = self._gateway.sentinels.beats.values()
        if self._child and self._child_lives():
            if any(beat.pid == self._child.pid for beat in beats):
                self._patient_until = now + RESPAWN_S
            elif now > self._patient_until:
                log.error("the sentinel is silent; replacing it")
                self._child.kill()
            return
        # It may be heard from another machine.
        if served := any(each.ours for each in self._gateway.state.sentinels(now)):
            self._adopted = {beat.pid for beat in beats if beat.post == self._post}
            self._patient_until = now + FORGET_S + RESPAWN_S
        if now - self._spawned_at < RESPAWN_S or served:
            return
        if place := self._post.claim():
            place.close()
            # Its own session, so that a Ctrl-C or a hang-up meant for the gateway spares it.
            # No pipes either: it may outlive whoever reads them.
            self._child = subprocess.Popen(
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
