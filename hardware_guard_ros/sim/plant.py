"""Joints that follow a setpoint, and hold their limits whatever the setpoint is."""

import numpy as np

from hardware_guard_ros.errors import Refusal, SetupError
from hardware_guard_ros.motion.robot import Robot
from hardware_guard_ros.motion.targets import joint_target
from hardware_guard_ros.motion.trajectory import Array


class Plant:
    def __init__(
        self, positions: Array, lower: Array, upper: Array, velocity: Array, acceleration: Array
    ) -> None:
        self.positions = positions.clip(lower, upper)
        self.velocities: Array = np.zeros_like(positions)
        self.time_s = 0.0
        self.lower, self.upper = lower, upper
        self._velocity, self._acceleration = velocity, acceleration

    def follow(self, setpoint: Array, feed_forward: Array, dt: float) -> Array:
        """The velocity that closes on a moving setpoint without passing it."""
        error = setpoint - self.positions - feed_forward * dt
        closing: Array = np.copysign(self._stoppable(np.abs(error), dt), error)
        return feed_forward + closing

    def limited(self, wanted: Array, before: Array, dt: float) -> Array:
        """The nearest velocity that the limits allow, one tick after `before`."""
        change = self._acceleration * dt
        wanted = np.nan_to_num(wanted, nan=0.0).clip(
            -np.minimum(self._velocity, self._stoppable(self.positions - self.lower, dt)),
            np.minimum(self._velocity, self._stoppable(self.upper - self.positions, dt)),
        )
        return wanted.clip(before - change, before + change)

    def step(self, wanted: Array, dt: float) -> None:
        self.velocities = self.limited(wanted, self.velocities, dt)
        self.positions = (self.positions + self.velocities * dt).clip(self.lower, self.upper)

    def _stoppable(self, distance: Array, dt: float) -> Array:
        """The highest speed for this tick from which the next ticks can stop within `distance`."""
        change = self._acceleration * dt
        distance = distance.clip(0, 1e6) / (change * dt)
        ticks = np.floor((np.sqrt(1 + 8 * distance) - 1) / 2)
        speed: Array = change * (distance / (ticks + 1) + ticks / 2)
        return speed


def starting_plant(robot: Robot) -> Plant:
    starts, fingers = {}, {}
    for name, arm in robot.arms.items():
        zeros = np.zeros(len(arm.joints)).clip(arm.lower, arm.upper)
        given = robot.config.sim.start.get(name, next(iter(arm.poses), zeros.tolist()))
        try:
            starts[name] = joint_target(arm, zeros, given)
        except Refusal as refusal:
            raise SetupError(f"sim.start: {refusal.detail}") from refusal
        fingers[name] = arm.finger.joint.upper if arm.finger else None
    joints = sorted(robot.joints.values(), key=lambda joint: robot.index[joint.name])
    return Plant(
        robot.configuration(starts, fingers),
        np.array([joint.lower for joint in joints]),
        np.array([joint.upper for joint in joints]),
        np.array([joint.velocity for joint in joints]),
        np.full(len(joints), robot.config.sim.acceleration_rad_s2),
    )
