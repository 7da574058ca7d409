"""A cell for the fault campaign: journalling controllers, quick motions, and the way back."""

import random
import time

from hardware_guard_ros.connection import Connection
from hardware_guard_ros.errors import Refusal
from support import files
from support.cell import LIVE, Cell
from support.judge import Judge, journal
from support.probe import until

BARE = {"gripper": None}
LIMITS = {"motions_per_minute": 10**5, "calls_per_minute": 10**7, "acceleration_rad_s2": 10}


class Stage(Cell):
    def __init__(self, folder, seed, **changes):
        config = files.shipped(
            allow_live=True, arms={"left": BARE, "right": BARE}, limits=dict(LIMITS)
        )
        super().__init__(folder, files.merged(config, changes))
        self.random, self.robot = random.Random(seed), files.robot(self.raw)

    def twin(self, connection):
        """For another thread."""
        return Connection(connection.url, connection.token)

    def targets(self, distance_rad, arms=("left", "right")):
        """Never the same twice, so that a goal names its request."""
        found = {}
        for arm, state in self.agent.tool("read_state")["arms"].items():
            at = state["positions"][f"{arm}_joint4"]
            way = self.random.choice((-1, 1)) if abs(at) < 1 else -at / abs(at)
            found[arm] = {f"{arm}_joint4": at + way * distance_rad * self.random.uniform(1, 1.2)}
        return {arm: found[arm] for arm in arms}

    def ask(self, distance_rad=1.2, **more):
        return self.agent.tool("move_joints", targets=self.targets(distance_rad), **more, **LIVE)

    def moving(self, speed=0.3):
        """Both arms, some seconds from their end."""
        began, request = time.time(), self.approve(self.ask(speed=speed))
        until(lambda: len(self.since(began, "moved")) > 20)
        return request

    def since(self, began, what):
        return [each for each in journal(self, began) if each["what"] == what]

    def recover(self, **session):
        """What docs/safety.md tells an operator, until a session is live."""
        last = []

        def live():
            try:
                status = self.status()
                if status["stop"]:
                    self.reset()
                elif not status["session"] and not status["requests"]:
                    self.approve(self.agent.tool("hardware_guard_open", reason="again", **session))
                last[:] = [status]
                return status["session"] and not status["requests"]
            except Refusal as refusal:
                last[:] = [refusal]
                return False

        until(live, 60, last)
        return self

    def judged(self, **allowances):
        self.end(self.gateway)
        return Judge(self, **allowances).verdict()
