"""`hardware-guard sim`: the control loop, and the joint states that it publishes."""

import logging
import signal
import threading
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from control_msgs.action import GripperCommand, ParallelGripperCommand
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState

from hardware_guard_ros.config import Config
from hardware_guard_ros.errors import Refusal, SetupError
from hardware_guard_ros.motion.robot import Robot
from hardware_guard_ros.motion.targets import joint_target
from hardware_guard_ros.ros.description import robot_description
from hardware_guard_ros.ros.node import ros_node
from hardware_guard_ros.sim.gripper_server import GripperServer
from hardware_guard_ros.sim.objects import Objects
from hardware_guard_ros.sim.plant import Plant
from hardware_guard_ros.sim.surroundings import surround
from hardware_guard_ros.sim.trajectory_server import TrajectoryServer

DETECTOR_S = 0.1
MAX_CATCH_UP_S = 0.1
log = logging.getLogger(__name__)


class Sim:
    def __init__(self, node: Any, robot: Robot) -> None:
        config = robot.config
        self._plant = plant = _plant(robot)
        surround(node, robot)
        self._objects = Objects(robot, plant)
        self._arms: list[TrajectoryServer] = []
        self._grippers: list[GripperServer] = []
        published: dict[str, dict[str, int]] = {}
        for name, arm in robot.arms.items():
            given = config.arms[name]
            columns = dict(zip(given.joints, arm.index, strict=True))
            self._arms.append(TrajectoryServer(node, given.action, plant, dict(columns)))
            if arm.finger and given.gripper:
                kind = (
                    ParallelGripperCommand
                    if name in config.sim.parallel_grippers
                    else GripperCommand
                )
                finger = arm.finger
                self._grippers.append(
                    GripperServer(
                        node, kind, given.gripper.action, plant, finger.index, finger.joint
                    )
                )
                columns[given.gripper.reported] = finger.index
            for joint, topic in zip(given.reported, _state_topics(config, name), strict=False):
                published.setdefault(topic, {})[joint] = columns[joint]
        self._outputs = [
            (
                node.create_publisher(JointState, topic, 10),
                JointState(name=list(c)),
                list(c.values()),
            )
            for topic, c in published.items()
        ]
        self._dt = 1 / config.sim.rate_hz
        self._time = time.monotonic()
        self._epoch = time.time() - self._time
        node.create_timer(self._dt, self._tick)
        for index, thing in enumerate(config.sim.objects):
            if thing.topic:
                publisher = node.create_publisher(PoseStamped, thing.topic, 1)
                node.create_timer(
                    DETECTOR_S, partial(self._detect, node, publisher, robot.root, index)
                )

    def _detect(self, node: Any, publisher: Any, frame: str, index: int) -> None:
        message = PoseStamped()
        message.header.frame_id, message.header.stamp = frame, node.get_clock().now().to_msg()
        at = message.pose.position
        at.x, at.y, at.z = self._objects.centers[index].tolist()
        publisher.publish(message)

    def _tick(self) -> None:
        """Fixed steps, as many as are due, so that the limits hold in the stamps' own time."""
        now = time.monotonic()
        self._time = max(self._time, now - MAX_CATCH_UP_S)
        while self._time + self._dt / 2 < now:
            self._time += self._dt
            self._step()
        effort = np.zeros_like(self._plant.positions)
        for gripper in self._grippers:
            effort[gripper.columns] = gripper.effort
        sec, nanosec = divmod(round((self._epoch + self._time) * 1e6) * 1000, 10**9)
        for publisher, message, columns in self._outputs:
            message.header.stamp.sec, message.header.stamp.nanosec = sec, nanosec
            message.position = self._plant.positions[columns].tolist()
            message.velocity = self._plant.velocities[columns].tolist()
            message.effort = effort[columns].tolist()
            publisher.publish(message)

    def _step(self) -> None:
        plant, dt = self._plant, self._dt
        setpoint, ahead = plant.positions.copy(), np.zeros_like(plant.positions)
        speed = np.zeros_like(ahead)  # a joint with no command comes to rest
        for server in (*self._arms, *self._grippers):
            server.settle_cancel()
        for arm in self._arms:
            if command := arm.setpoint(dt):
                setpoint[arm.columns], ahead[arm.columns] = command
                speed[arm.columns] = np.inf
        for gripper in self._grippers:
            gripper.judge(dt)
            setpoint[gripper.columns], speed[gripper.columns] = gripper.target, gripper.speed
        if plant.velocities.any() or (setpoint != plant.positions).any():
            self._objects.update()
            plant.step(plant.follow(setpoint, ahead, dt).clip(-speed, speed), dt)


def _state_topics(config: Config, name: str) -> list[str]:
    """For each joint of the arm, and then for its finger."""
    arm, topics = config.arms[name], config.joint_states
    one_each = len(topics) == len(config.arms)
    own = arm.joint_states or [topics[list(config.arms).index(name) if one_each else 0]]
    return [own[0]] * len(arm.joints) + [own[-1]]


def _plant(robot: Robot) -> Plant:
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


def run(config: Config, ros_args: Sequence[str]) -> None:
    ending = threading.Event()
    with ros_node("hardware_guard_sim", ros_args) as node:
        Sim(node, Robot(config, robot_description(config, node)))
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: ending.set())
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        log.info("simulating %s at %g Hz", " and ".join(config.arms), config.sim.rate_hz)
        while not ending.is_set():
            executor.spin_once(0.1)
