"""Gazebo as the sim's world. Each joint is a velocity servo within its effort limit."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from hardware_guard_ros.motion.robot import Robot
from hardware_guard_ros.sim.gazebo import install, model, scene
from hardware_guard_ros.sim.gazebo.process import Link, started
from hardware_guard_ros.sim.gazebo.sensors import Sensors
from hardware_guard_ros.sim.plant import Plant, starting_plant
from hardware_guard_ros.sim.world import Command

LONGEST_STEP_S = 0.0025
PRESSING_SPEED = 0.015
HOLD_PER_S = 10.0
ENCODER_DIGITS = 7  # the solver's noise is finer than this
log = logging.getLogger(__name__)


class Gazebo:
    def __init__(self, robot: Robot, plant: Plant, link: Link, sensors: Sensors) -> None:
        self.plant, self._link, self._sensors = plant, link, sensors
        self.poses: list[list[float]] = []
        self._dt = 1 / robot.config.sim.rate_hz
        self._start = self._held = plant.positions.copy()
        self._commanded = np.zeros_like(plant.positions)

    def advance(self, control: Callable[[], Command]) -> bool:
        """One period at most, so that a cancel is heard between any two."""
        state = self._link.receive(self._dt)
        if state is None:
            return False
        plant = self.plant
        positions = self._start + np.round(state["positions"], ENCODER_DIGITS)
        if state["time_s"] < plant.time_s:
            log.warning("the world was reset, which silences Gazebo 10.1's contact sensors")
            self._held = plant.positions = positions
            self._commanded[:] = 0
        plant.velocities = (positions - plant.positions) / self._dt
        plant.positions, plant.time_s, self.poses = positions, state["time_s"], state["poses"]
        self._drive(control())
        self._sensors.publish(plant.time_s, state["touches"], state["image"])
        return True

    def _drive(self, command: Command) -> None:
        plant = self.plant
        # A blocked servo pushes with its whole effort at any speed. At full speed, a finger would
        # hammer on what it holds whenever the contact opens for a step.
        most = np.where(command.efforts > 0, 2 * np.abs(plant.velocities) + PRESSING_SPEED, np.inf)
        wanted = command.velocities.clip(-most, most)
        self._commanded = plant.limited(wanted, self._commanded, self._dt)
        # A velocity servo alone would let a loaded joint creep.
        resting = self._commanded == 0
        self._held = np.where(resting, self._held, plant.positions + self._commanded * self._dt)
        holding = HOLD_PER_S * (self._held - plant.positions)
        velocities = np.where(resting, holding, self._commanded)
        efforts = {i: effort for i, effort in enumerate(command.efforts.tolist()) if effort}
        self._link.send((velocities.tolist(), efforts))


@contextmanager
def gazebo_world(node: Any, robot: Robot, window: bool) -> Iterator[Gazebo]:
    prefix, plant, sim = install.find(window), starting_plant(robot), robot.config.sim
    steps = math.ceil(1 / sim.rate_hz / LONGEST_STEP_S)
    step_s = 1 / sim.rate_hz / steps
    with TemporaryDirectory(prefix="hardware-guard-gazebo-") as name:
        folder = Path(name)
        built = scene.write(robot, plant.positions, step_s, window, folder)
        setup = {
            "world": str(built.path),
            "steps": steps,
            "step_s": step_s,
            "robot": model.NAME,
            "joints": [
                model.joint_name(j) for j in sorted(robot.index, key=robot.index.__getitem__)
            ],
            "mimics": [
                (robot.index[joint.name], robot.index[joint.mimic.joint], joint.mimic.multiplier)
                for joint in robot.joints.values()
                if joint.mimic
            ],
            "objects": built.objects,
            "contacts": model.CONTACTS,
            "camera": sim.camera and scene.CAMERA,
            "window": window,
        }
        with started(prefix, folder) as link:
            link.send(setup)
            yield Gazebo(robot, plant, link, Sensors(node, sim.camera))
