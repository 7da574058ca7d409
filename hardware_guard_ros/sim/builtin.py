"""The built-in world: joints with no dynamics, on the wall's clock."""

import time
from collections.abc import Callable

from hardware_guard_ros.motion.robot import Robot
from hardware_guard_ros.sim.objects import Objects
from hardware_guard_ros.sim.plant import starting_plant
from hardware_guard_ros.sim.world import Command

MAX_CATCH_UP_S = 0.1


class BuiltIn:
    def __init__(self, robot: Robot) -> None:
        self.plant = starting_plant(robot)
        self._objects = Objects(robot, self.plant)
        self._dt = 1 / robot.config.sim.rate_hz
        self._time = time.monotonic()
        self._epoch = time.time() - self._time
        self.plant.time_s = self._epoch + self._time

    @property
    def poses(self) -> list[list[float]]:
        return [[*center.tolist(), 0.0, 0.0, 0.0, 1.0] for center in self._objects.centers]

    def advance(self, control: Callable[[], Command]) -> bool:
        """Fixed steps, as many as are due, so that the limits hold in the stamps' own time."""
        plant, now = self.plant, time.monotonic()
        self._time = max(self._time, now - MAX_CATCH_UP_S)
        while self._time + self._dt / 2 < now:
            self._time += self._dt
            wanted = control().velocities
            if plant.velocities.any() or wanted.any():
                self._objects.update()
                plant.step(wanted, self._dt)
        plant.time_s = self._epoch + self._time
        return True
