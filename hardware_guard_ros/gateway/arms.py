"""The gateway's side of ROS for the arms: it sends their goals and gathers the facts about them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from hardware_guard_ros.motion.bodies import Bodies
from hardware_guard_ros.motion.plan import Grasp, Held, Motion, Move
from hardware_guard_ros.motion.robot import Posture
from hardware_guard_ros.motion.tracking import Straying, Tracker, too_fast
from hardware_guard_ros.ros import goals
from hardware_guard_ros.ros.actions import SURVEY_S, action_servers
from hardware_guard_ros.ros.brake import Brake
from hardware_guard_ros.ros.controllers import Controller
from hardware_guard_ros.ros.joint_states import JointFeed
from hardware_guard_ros.ros.pump import Pump
from hardware_guard_ros.ros.wrench import WrenchWatch
from hardware_guard_ros.rules.events import Event
from hardware_guard_ros.rules.facts import ArmFacts, Track
from hardware_guard_ros.rules.state import Goal, State

SPEED_OVER_S = 0.1


class Arms:
    def __init__(self, pump: Pump, bodies: Bodies, emit: Callable[[Event], None]) -> None:
        self._robot = robot = bodies.robot
        config = robot.config
        posture = Posture(robot)
        self._strays = {name: Straying(bodies, arm, posture) for name, arm in robot.arms.items()}
        self._wrenches = {
            n: WrenchWatch(pump.node, a.wrench) for n, a in config.arms.items() if a.wrench
        }
        self._watch = {arm: config.watch_of(arm) for arm in config.arms}
        wrapping = [name for name, joint in robot.joints.items() if joint.kind == "continuous"]
        self.feed = JointFeed(pump.node, config, wrapping)
        self.servers = action_servers(pump, config)
        self.brake = Brake(pump, config, self.servers, self.feed)
        self._controllers = {
            (s.arm, s.gripper): Controller(pump, s, emit)
            for s in self.servers
            if s.arm in config.arms
        }
        self._trackers: dict[str, tuple[str, Tracker]] = {}
        self._surveyed_at = 0.0

    @property
    def speedless(self) -> frozenset[str]:
        """The arms whose gripper's server is not known to take a speed."""
        grippers = (each for each in self._controllers.values() if each.server.gripper)
        return frozenset(each.server.arm for each in grippers if not goals.takes_speed(each.kind))

    def prepare(self, motion: Motion) -> dict[tuple[int, str], Any]:
        """Builds the trajectory goals ahead of their approval. Any thread may call it."""
        messages = {}
        for index, step in enumerate(motion.steps):
            for arm, trajectory in step.trajectories.items() if isinstance(step, Move) else ():
                names = list(self._robot.config.arms[arm].joints)
                messages[index, arm] = goals.trajectory_goal(
                    names, trajectory, self._watch[arm].still_rad
                )
        return messages

    def send(self, goal: Goal, step: Move | Grasp, message: Any) -> None:
        controller = self._controllers[goal.arm, goal.gripper]
        if isinstance(step, Grasp):
            gripper = self._robot.config.arms[goal.arm].gripper
            assert gripper
            message = goals.gripper_goal(
                controller.kind, gripper.reported, step.position, step.effort, step.velocity
            )
        elif any(turns := self.feed.arms[goal.arm].turns):
            for point in message.trajectory.points:
                point.positions = np.add(point.positions, turns).tolist()
        controller.send(goal.id, message)

    def follow(self, goal: Goal, move: Move, held: Held | None) -> None:
        path_m = self._watch[goal.arm].path_m
        tracker = Tracker(move.trajectories[goal.arm], self._strays[goal.arm], path_m, held)
        self._trackers[goal.arm] = (goal.id, tracker)

    def observe(self, state: State, now: float) -> dict[str, ArmFacts]:
        self.feed.drain(now)
        if now - self._surveyed_at >= SURVEY_S:
            self._surveyed_at = now
            for controller in self._controllers.values():
                controller.survey()
        return {arm: self._facts(arm, state, now) for arm in self._watch}

    def _speeds(self, arm: str) -> list[float]:
        return self.feed.arms[arm].speeds(SPEED_OVER_S, self._watch[arm].still_rad / 2)

    def _past_allowed_speed(self, name: str) -> str | None:
        arm = self._robot.arms[name]
        joint = too_fast(self._speeds(name), arm.velocity)
        return None if joint is None else arm.names[joint]

    def _facts(self, arm: str, state: State, now: float) -> ArmFacts:
        joints, finger = self.feed.arms[arm], self.feed.fingers.get(arm)
        controller, wrench = self._controllers[arm, False], self._wrenches.get(arm)
        facts = ArmFacts(
            heard_at=self.feed.heard_at(arm),
            positions=joints.positions,
            moving=joints.moving,
            finger=finger.positions[0] if finger and finger.samples else None,
            finger_moving=bool(finger and finger.moving),
            controller=controller.ready and self._controllers.get((arm, True), controller).ready,
            executing=controller.server.executing,
            wrench_fault=wrench.fault(now, self._watch[arm].stale_s) if wrench else None,
        )
        if any(request.use and request.arms for request in state.motions()):
            return replace(facts, too_fast=self._past_allowed_speed(arm))
        if arm not in self._trackers:
            return facts
        goal_id, tracker = self._trackers[arm]
        if goal_id not in state.goals:
            del self._trackers[arm]
            return facts
        place = tracker.locate(joints.positions, self._speeds(arm))
        hasty = None if place.too_fast is None else self._robot.arms[arm].names[place.too_fast]
        stamp_s = joints.samples[-1].stamp_s
        track = Track(goal_id, place.earliest_s, place.latest_s, place.off_path_m, hasty, stamp_s)
        return replace(facts, track=track)
