"""The sim's gripper controller, for either action type."""

from typing import Any

import numpy as np
from control_msgs.action import GripperCommand

from hardware_guard_ros.motion.urdf import Joint
from hardware_guard_ros.sim.plant import Plant
from hardware_guard_ros.sim.server import Server

STALL_S = 0.3
STALL_VELOCITY = 1e-3  # ros2_control's default
GRIP_TOLERANCE = 0.005  # of the finger's range


class GripperServer(Server):
    def __init__(
        self, node: Any, kind: Any, name: str, plant: Plant, column: int, joint: Joint
    ) -> None:
        self.joint = joint
        self.target = float(plant.positions[column])
        self.speed = joint.velocity
        self.effort = 0.0  # the squeeze, while it pushes on something
        self.max_effort = joint.effort
        self._moved_s = 0.0
        super().__init__(node, kind, name, plant, [column])

    def valid(self, goal: Any) -> bool:
        return self.kind is GripperCommand or len(goal.command.position) == 1

    def begin(self, goal: Any) -> None:
        command, self._moved_s = goal.command, 0.0
        if self.kind is GripperCommand:
            target, effort, speed = command.position, command.max_effort, 0.0
        else:
            given = (command.position, command.effort, command.velocity)
            target, effort, speed = (next(iter(values), 0.0) for values in given)
        self.speed = min(speed, self.joint.velocity) if speed > 0 else self.joint.velocity
        self.max_effort = min(filter(None, (max(0.0, effort), self.joint.effort)), default=0.0)
        self.target = target
        if not np.isfinite(target):
            self.give_up()

    def hold(self) -> None:
        """The present position becomes the command, which takes the squeeze off."""
        self.target = float(self.plant.positions[self.columns[0]])

    def judge(self, dt: float) -> None:
        position = float(self.plant.positions[self.columns[0]])
        reached = abs(position - self.target) <= GRIP_TOLERANCE * (
            self.joint.upper - self.joint.lower
        )
        self.elapsed_s += dt
        if abs(self.plant.velocities[self.columns[0]]) > min(STALL_VELOCITY, self.speed / 2):
            self._moved_s = self.elapsed_s
        self.effort = 0.0 if reached or self._moved_s == self.elapsed_s else self.max_effort
        if self.active and (reached or self.elapsed_s - self._moved_s > STALL_S):
            result = self.kind.Result(reached_goal=reached, stalled=not reached)
            if self.kind is GripperCommand:
                result.position, result.effort = position, self.effort
            else:
                result.state.position, result.state.effort = [position], [self.effort]
            self.finish("succeed" if reached else "abort", result)
