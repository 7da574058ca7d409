"""Joints that follow a setpoint, and hold their limits whatever the setpoint is."""

import numpy as np

from hardware_guard_ros.motion.trajectory import Array


class Plant:
    def __init__(
        self, positions: Array, lower: Array, upper: Array, velocity: Array, acceleration: Array
    ) -> None:
        self.positions = positions.clip(lower, upper)
        self.velocities: Array = np.zeros_like(positions)
        self.lower, self.upper = lower, upper
        self._velocity, self._acceleration = velocity, acceleration

    def follow(self, setpoint: Array, feed_forward: Array, dt: float) -> Array:
        """The velocity that closes on a moving setpoint without passing it."""
        error = setpoint - self.positions - feed_forward * dt
        closing: Array = np.copysign(self._stoppable(np.abs(error), dt), error)
        return feed_forward + closing

    def step(self, wanted: Array, dt: float) -> None:
        change = self._acceleration * dt
        wanted = np.nan_to_num(wanted, nan=0.0).clip(
            -np.minimum(self._velocity, self._stoppable(self.positions - self.lower, dt)),
            np.minimum(self._velocity, self._stoppable(self.upper - self.positions, dt)),
        )
        self.velocities = wanted.clip(self.velocities - change, self.velocities + change)
        self.positions = (self.positions + self.velocities * dt).clip(self.lower, self.upper)

    def _stoppable(self, distance: Array, dt: float) -> Array:
        """The highest speed for this tick from which the next ticks can stop within `distance`."""
        change = self._acceleration * dt
        distance = np.minimum(distance, 1e6) / (change * dt)
        ticks = np.floor((np.sqrt(1 + 8 * distance) - 1) / 2)
        speed: Array = change * (distance / (ticks + 1) + ticks / 2)
        return speed
