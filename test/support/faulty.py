"""Trajectory controllers that share no code with the sim, misbehave to order, and keep a journal.

They speak the action protocol's services themselves, so that they can break it. Orders come in
`faults.json` beside the config, and all that they see and do goes to `journal.jsonl`.

  goals    accept_after_s, reject [arms], drop (never seen), lose_reply, lie (success in place),
           short_rad (success short of the target), no_result, vanish, rate {arm: share of speed}
  cancels  ignore_cancel, coast_s (the result comes while it moves), stuck (stays CANCELING)
  states   silent, old_stamp, replay (two old stamps in turn), nan, omit (a joint), frozen,
           noise_rad, push {joint: radians}, state_lag_s
  clock    clock_rate, clock_jump_s (once)
  others   hijack (once: a trajectory on its topic), deactivate ("abort" or "mute")
"""

import gc
import json
import random
import signal
import sys
import time
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from action_msgs.msg import GoalInfo, GoalStatus, GoalStatusArray
from action_msgs.srv import CancelGoal
from control_msgs.action import FollowJointTrajectory
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import SingleThreadedExecutor
from rclpy.task import Future
from rclpy.time import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from hardware_guard_ros import config as configs
from hardware_guard_ros.ros.node import qos, ros_node

TICK_S = 0.01
WIRE = FollowJointTrajectory.Impl
faults = {}


def seconds(given):
    return given.sec + given.nanosec * 1e-9


class Journal:
    def __init__(self, folder, audit):
        self._file, self._audit = (folder / "journal.jsonl").open("a", buffering=1), audit

    def note(self, what, **more):
        self._file.write(json.dumps({"time": time.time(), "what": what, **more}) + "\n")

    def audit_end(self):
        """How much of the audit has been written by now."""
        last = max(self._audit.glob("*.jsonl"), default=None)
        return last and [last.name, last.stat().st_size]


@dataclass
class Goal:
    id: object
    key: str
    status: int = GoalStatus.STATUS_EXECUTING
    ended: Future = field(default_factory=Future)


class Arm:
    def __init__(self, node, name, arm, journal):
        self.name, self.joints, self.action = name, list(arm.joints), arm.action
        self.positions = np.array(next(iter(arm.poses.values())))
        self.node, self.journal = node, journal
        self.goals, self.goal, self.path, self.mover = deque(maxlen=8), None, None, None
        self.due, self.services = [], []
        self.appear()

    def appear(self):
        node, prefix, group = self.node, f"{self.action}/_action", ReentrantCallbackGroup()
        self.services = [
            node.create_service(kind, f"{prefix}/{name}", answer, callback_group=group)
            for kind, name, answer in (
                (WIRE.SendGoalService, "send_goal", self.asked),
                (CancelGoal, "cancel_goal", self.cancel),
                (WIRE.GetResultService, "get_result", self.result),
            )
        ]
        self.statuses = node.create_publisher(
            GoalStatusArray, f"{prefix}/status", qos(1, latched=True)
        )
        self.feedback = node.create_publisher(WIRE.FeedbackMessage, f"{prefix}/feedback", 1)

    def vanish(self):
        self.path = self.goal = None
        self.goals.clear()
        while self.services:
            self.node.destroy_service(self.services.pop())
        self.node.destroy_publisher(self.statuses)
        self.node.destroy_publisher(self.feedback)

    def after(self, delay_s):
        self.due.append((time.monotonic() + delay_s, future := Future(executor=self.node.executor)))
        return future

    async def asked(self, request, response):
        goal, sent = Goal(request.goal_id, bytes(request.goal_id.uuid).hex()), request.goal
        points = sent.trajectory.points
        self.journal.note(
            "goal",
            arm=self.name,
            goal=goal.key,
            audit=self.journal.audit_end(),
            names=list(sent.trajectory.joint_names),
            stamp=seconds(sent.trajectory.header.stamp),
            times=[seconds(point.time_from_start) for point in points],
            positions=[list(point.positions) for point in points],
            velocities=[list(point.velocities) for point in points],
            start=self.positions.tolist(),
            tolerances=[
                len(sent.path_tolerance),
                len(sent.goal_tolerance),
                seconds(sent.goal_time_tolerance),
            ],
            preempts=self.goal and self.goal.key,
        )
        if delay_s := 1e9 if faults.get("drop") else faults.get("accept_after_s"):
            await self.after(delay_s)
        response.accepted = not (self.name in faults.get("reject", ()) or faults.get("deactivate"))
        if response.accepted:
            self.begin(goal, points)
        if faults.get("lose_reply"):
            await self.after(1e9)
        return response

    def begin(self, goal, points):
        self.end(GoalStatus.STATUS_ABORTED)
        goal.ended = Future(executor=self.node.executor)
        self.goals.append(goal)
        self.goal = goal
        table = np.array([self.positions, *(point.positions for point in points)])
        if short := faults.get("short_rad"):
            table[:, 0] = table[:, 0].clip(None, table[-1, 0] - short)
        self.follow([0, *(seconds(point.time_from_start) for point in points)], table, goal.key)
        self.report()
        if faults.get("lie"):
            self.path = None
            self.end(GoalStatus.STATUS_SUCCEEDED)

    def follow(self, times, table, mover):
        self.path, self.mover, self.elapsed_s, self.halts_at = (times, table), mover, 0.0, times[-1]

    def cancel(self, request, response):
        goal = self.goal
        self.journal.note("cancel", arm=self.name, goal=goal and goal.key)
        if goal and faults.get("ignore_cancel"):
            response.return_code = response.ERROR_REJECTED
        elif goal:
            response.goals_canceling = [GoalInfo(goal_id=goal.id)]
            if self.mover == goal.key:
                self.halts_at = min(self.halts_at, self.elapsed_s + faults.get("coast_s", 0))
            self.end(
                GoalStatus.STATUS_CANCELING if faults.get("stuck") else GoalStatus.STATUS_CANCELED
            )
        return response

    async def result(self, request, response):
        for goal in [goal for goal in self.goals if goal.id == request.goal_id]:
            await goal.ended
            response.status = goal.status
        return response

    def end(self, status):
        if goal := self.goal:
            goal.status, self.goal = status, None
            self.report()
            if status != GoalStatus.STATUS_CANCELING and not faults.get("no_result"):
                goal.ended.set_result(None)

    def report(self):
        found = [GoalStatus(goal_info=GoalInfo(goal_id=g.id), status=g.status) for g in self.goals]
        self.statuses.publish(GoalStatusArray(status_list=found))

    def advance(self, dt):
        if bool(faults.get("vanish")) == bool(self.services):
            self.vanish() if self.services else self.appear()
        for entry in [entry for entry in self.due if entry[0] <= time.monotonic()]:
            self.due.remove(entry)
            entry[1].set_result(None)
        if faults.get("deactivate"):
            self.path = None
            if faults["deactivate"] == "abort":
                self.end(GoalStatus.STATUS_ABORTED)
        if not self.path:
            return
        step_s = min(dt * faults.get("rate", {}).get(self.name, 1), self.halts_at - self.elapsed_s)
        self.elapsed_s += step_s
        if step_s > 0:
            times, table = self.path
            self.positions = np.array([np.interp(self.elapsed_s, times, q) for q in table.T])
            self.journal.note(
                "moved", arm=self.name, goal=self.mover, dt=dt, at=self.positions.tolist()
            )
        if self.elapsed_s >= self.halts_at - 1e-9:
            self.path = None
            self.end(GoalStatus.STATUS_SUCCEEDED)


class Robot:
    def __init__(self, node, config, folder):
        self.orders, journal = folder / "faults.json", Journal(folder, config.state_dir / "audit")
        self.arms = [Arm(node, name, arm, journal) for name, arm in config.arms.items()]
        # As some drivers have it: best effort, a message for each arm, and no velocities.
        self.publisher = node.create_publisher(JointState, "/joint_states", qos(10, reliable=False))
        node.create_subscription(
            Bool, "/estop", lambda m: journal.note("estop", pressed=m.data), 10
        )
        self.noise, self.last, self.clock_s = random.Random(1), time.monotonic(), 1000.0
        self.stamps, self.shown, self.delayed = deque([1000.0] * 2, 2), {}, deque()
        node.create_timer(TICK_S, self.tick)

    def tick(self):
        if self.orders.exists():
            faults.update(json.loads(self.orders.read_text()))
            self.orders.unlink()
        dt, self.last = time.monotonic() - self.last, time.monotonic()
        dt = min(dt, 5 * TICK_S) * faults.get("clock_rate", 1)  # held up, it does not leap
        self.clock_s += dt + faults.pop("clock_jump_s", 0)
        if faults.get("replay"):
            self.stamps.rotate(self.noise.randrange(2))
        elif not faults.get("old_stamp"):
            self.stamps.append(self.clock_s)
        if turn := faults.pop("hijack", None):
            arm = self.arms[0]
            arm.follow([0, 1], np.array([arm.positions, arm.positions + turn]), "topic")
        for arm in self.arms:
            arm.advance(dt)
            self.delayed.append((self.last + faults.get("state_lag_s", 0), self.state(arm)))
        while self.delayed and self.delayed[0][0] <= self.last:
            message = self.delayed.popleft()[1]
            if not faults.get("silent"):
                self.publisher.publish(message)

    def state(self, arm):
        if not faults.get("frozen"):
            self.shown[arm.name] = arm.positions
        seen = {
            joint: q
            + faults.get("push", {}).get(joint, 0)
            + self.noise.gauss(0, faults.get("noise_rad", 0))
            for joint, q in zip(arm.joints[::-1], self.shown[arm.name][::-1], strict=True)
            if joint != faults.get("omit")
        }
        positions = [np.nan if faults.get("nan") else q for q in seen.values()]
        message = JointState(name=[*seen, "extra"], position=[*positions, 0.0])
        message.header.stamp = Time(seconds=self.stamps[-1]).to_msg()
        return message


def main():
    path, ending = Path(sys.argv[1]), []
    signal.signal(signal.SIGTERM, lambda *_: ending.append(True))
    with ros_node("faulty") as node:
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        Robot(node, configs.load(path), path.parent)
        gc.freeze()  # a full collection is a gap in its joint states
        while not ending:
            executor.spin_once(0.05)


if __name__ == "__main__":
    main()
