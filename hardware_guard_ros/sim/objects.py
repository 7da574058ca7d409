"""Things that fingers stall on, and that a closed hand carries. They have no weight."""

from dataclasses import dataclass, field

import numpy as np

from hardware_guard_ros.motion.robot import Posture, Robot
from hardware_guard_ros.motion.trajectory import Array
from hardware_guard_ros.sim.plant import Plant

WITHIN_M = 0.03
TOUCHING = 1e-4


@dataclass
class _Thing:
    center: Array
    stall_at: float
    in_hand: dict[str, Array] = field(default_factory=dict)  # its place in each holder's frame


class Objects:
    def __init__(self, robot: Robot, plant: Plant) -> None:
        self._robot, self._plant, self._posture = robot, plant, Posture(robot)
        self._things = [
            _Thing(np.array(o.center, float), o.stall_at) for o in robot.config.sim.objects
        ]

    @property
    def centers(self) -> list[Array]:
        return [thing.center for thing in self._things]

    def update(self) -> None:
        """Moves what is held, and sets how far each finger can close."""
        if not self._things:
            return
        plant = self._plant
        self._posture.set(self._robot.couple(plant.positions))
        for name, arm in self._robot.arms.items():
            if arm.finger is None:
                continue
            tool, finger = self._posture.tool(arm), plant.positions[arm.finger.index]
            closes_to = arm.finger.joint.lower
            for thing in self._things:
                if name == next(iter(thing.in_hand), None):
                    thing.center = tool.act(thing.in_hand[name])
                between = np.linalg.norm(thing.center - tool.translation) <= WITHIN_M
                if between and finger >= thing.stall_at - TOUCHING:
                    closes_to = max(closes_to, min(thing.stall_at, finger))
                if between and abs(finger - thing.stall_at) <= TOUCHING:
                    thing.in_hand.setdefault(name, tool.actInv(thing.center))
                else:
                    thing.in_hand.pop(name, None)
            plant.lower[arm.finger.index] = closes_to
