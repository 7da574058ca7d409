"""`hardware-guard sim`: the control loop, and the joint states that it publishes."""

import gc
import logging
import signal
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
from control_msgs.action import GripperCommand, ParallelGripperCommand
from geometry_msgs.msg import PoseStamped
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState

from hardware_guard_ros.config import Config
from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.motion.robot import Robot
from hardware_guard_ros.ros.description import robot_description
from hardware_guard_ros.ros.node import ros_node
from hardware_guard_ros.sim.builtin import BuiltIn
from hardware_guard_ros.sim.gazebo.world import gazebo_world
from hardware_guard_ros.sim.gripper_server import GripperServer
from hardware_guard_ros.sim.stamps import stamp
from hardware_guard_ros.sim.surroundings import surround
from hardware_guard_ros.sim.trajectory_server import TrajectoryServer
from hardware_guard_ros.sim.world import Command, World

DETECTOR_S = 0.1
log = logging.getLogger(__name__)


class Sim:
    def __init__(self, node: Any, robot: Robot, world: World) -> None:
        config = robot.config
        self._world = world
        self._plant = plant = world.plant
        surround(node, robot)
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
        self._controlled_s = plant.time_s
        node.create_timer(self._dt, self._tick)
        for index, thing in enumerate(config.sim.objects):
            if thing.topic:
                publisher = node.create_publisher(PoseStamped, thing.topic, 1)
                node.create_timer(DETECTOR_S, partial(self._detect, publisher, robot.root, index))

    def _detect(self, publisher: Any, frame: str, index: int) -> None:
        if not self._world.poses:
            return
        message = PoseStamped()
        message.header.frame_id, message.header.stamp = frame, stamp(self._plant.time_s)
        at, turn = message.pose.position, message.pose.orientation
        at.x, at.y, at.z, turn.x, turn.y, turn.z, turn.w = self._world.poses[index]
        publisher.publish(message)

    def _tick(self) -> None:
        for server in (*self._arms, *self._grippers):
            server.settle_cancel()
        if not self._world.advance(self._control):
            return
        effort = np.zeros_like(self._plant.positions)
        for gripper in self._grippers:
            effort[gripper.columns] = gripper.effort
        for publisher, message, columns in self._outputs:
            message.header.stamp = stamp(self._plant.time_s)
            message.position = self._plant.positions[columns].tolist()
            message.velocity = self._plant.velocities[columns].tolist()
            message.effort = effort[columns].tolist()
            publisher.publish(message)

    def _control(self) -> Command:
        plant, dt = self._plant, self._dt
        if plant.time_s < self._controlled_s:  # after a reset, old targets would make the arms leap
            for server in (*self._arms, *self._grippers):
                server.give_up()
        self._controlled_s = plant.time_s
        setpoint, ahead = plant.positions.copy(), np.zeros_like(plant.positions)
        speed = np.zeros_like(ahead)  # a joint with no command comes to rest
        efforts = np.zeros_like(ahead)
        for arm in self._arms:
            if command := arm.setpoint(dt):
                setpoint[arm.columns], ahead[arm.columns] = command
                speed[arm.columns] = np.inf
        for gripper in self._grippers:
            gripper.judge(dt)
            setpoint[gripper.columns], speed[gripper.columns] = gripper.target, gripper.speed
            efforts[gripper.columns] = gripper.max_effort
        if not ahead.any() and (setpoint == plant.positions).all():
            return Command(ahead, efforts)
        return Command(plant.follow(setpoint, ahead, dt).clip(-speed, speed), efforts)


def _state_topics(config: Config, name: str) -> list[str]:
    """For each joint of the arm, and then for its finger."""
    arm, topics = config.arms[name], config.joint_states
    one_each = len(topics) == len(config.arms)
    own = arm.joint_states or [topics[list(config.arms).index(name) if one_each else 0]]
    return [own[0]] * len(arm.joints) + [own[-1]]


def run(config: Config, ros_args: Sequence[str], gazebo: bool, window: bool) -> None:
    ending = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: ending.set())
    with ros_node("hardware_guard_sim", ros_args) as node, ExitStack() as stack:
        robot = Robot(config, robot_description(config, node))
        world = stack.enter_context(gazebo_world(node, robot, window)) if gazebo else BuiltIn(robot)
        Sim(node, robot, world)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        gc.freeze()  # a collection over every module is a gap in the joint states
        log.info("simulating %s at %g Hz", " and ".join(config.arms), config.sim.rate_hz)
        try:
            while not ending.is_set():
                executor.spin_once(0.1)
        except SetupError:
            if not ending.is_set():  # a service manager signals Gazebo too, which may end first
                raise
