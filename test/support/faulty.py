"""A trajectory controller that shares no code with the sim, and misbehaves to order.

It takes its faults from `faults.json` beside the config:
  accept_after_s, reject, ignore_cancel, lie (success without moving), silent (no states),
  old_stamp, clock_rate (slow simulated time), nan, noise_rad,
  rate {arm: share of the commanded speed}, push {joint: radians}
"""

import json
import random
import signal
import sys
import threading
import time
from pathlib import Path

import numpy as np
from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import MultiThreadedExecutor
from rclpy.time import Time
from sensor_msgs.msg import JointState

from hardware_guard_ros import config as configs
from hardware_guard_ros.ros.node import qos, ros_node

faults = {}
ending = threading.Event()


class Arm:
    def __init__(self, node, name, arm):
        self.name, self.joints = name, list(arm.joints)
        self.positions = np.array(next(iter(arm.poses.values())))
        self.path = None
        self.server = ActionServer(
            node,
            FollowJointTrajectory,
            arm.action,
            self.execute,
            goal_callback=self.accept,
            cancel_callback=self.cancel,
            callback_group=ReentrantCallbackGroup(),
        )

    def accept(self, _):
        time.sleep(faults.get("accept_after_s", 0))
        return GoalResponse.REJECT if self.name in faults.get("reject", ()) else GoalResponse.ACCEPT

    def cancel(self, _):
        return CancelResponse.REJECT if faults.get("ignore_cancel") else CancelResponse.ACCEPT

    def execute(self, goal):
        points = goal.request.trajectory.points
        times = [0, *(p.time_from_start.sec + p.time_from_start.nanosec * 1e-9 for p in points)]
        table = np.array([self.positions, *(p.positions for p in points)])
        if not faults.get("lie"):
            self.elapsed_s, self.path = 0.0, (times, table)
        while self.path and not goal.is_cancel_requested and not ending.is_set():
            time.sleep(0.005)
        self.path = None
        goal.canceled() if goal.is_cancel_requested else goal.succeed()
        return FollowJointTrajectory.Result()

    def advance(self, dt):
        if path := self.path:
            self.elapsed_s += dt * faults.get("rate", {}).get(self.name, 1)
            self.positions = np.array([np.interp(self.elapsed_s, path[0], q) for q in path[1].T])
            if self.elapsed_s >= path[0][-1]:
                self.path = None


def main():
    path = Path(sys.argv[1])
    config, orders = configs.load(path), path.with_name("faults.json")
    signal.signal(signal.SIGTERM, lambda *_: ending.set())
    with ros_node("faulty") as node:
        arms = [Arm(node, name, arm) for name, arm in config.arms.items()]
        # As some drivers have it: best effort, a message for each arm, and no velocities.
        publisher = node.create_publisher(JointState, "/joint_states", qos(10, reliable=False))
        executor = MultiThreadedExecutor(8)
        executor.add_node(node)

        def spin():
            while not ending.is_set():
                executor.spin_once(0.05)

        (thread := threading.Thread(target=spin)).start()
        noise, last = random.Random(1), time.monotonic()
        clock_s = 1000.0
        while not ending.is_set():
            time.sleep(0.01)  # a signal within ending.wait() could deadlock on its lock
            if orders.exists():
                faults.update(json.loads(orders.read_text()))
                orders.unlink()
            dt, last = time.monotonic() - last, time.monotonic()
            dt *= faults.get("clock_rate", 1)
            clock_s += 0 if faults.get("old_stamp") else dt
            stamp = Time(seconds=clock_s).to_msg()
            for arm in arms:
                arm.advance(dt)
                pushed = [faults.get("push", {}).get(joint, 0) for joint in arm.joints]
                seen = [
                    q + noise.gauss(0, faults.get("noise_rad", 0)) for q in arm.positions + pushed
                ]
                seen = [np.nan] * len(seen) if faults.get("nan") else seen
                message = JointState(name=[*arm.joints[::-1], "extra"], position=[*seen[::-1], 0.0])
                message.header.stamp = stamp
                if not faults.get("silent"):
                    publisher.publish(message)
        thread.join()
        executor.shutdown()
        time.sleep(0.05)


if __name__ == "__main__":
    main()
