"""A ROS node in the test's own process: it sees what the controllers see, and plays the buttons."""

import contextlib
import gc
import threading
import time

import rclpy
from action_msgs.msg import GoalStatusArray
from control_msgs.action import FollowJointTrajectory
from rclpy.action import ActionClient
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectoryPoint

from hardware_guard_ros.ros.goals import duration
from hardware_guard_ros.ros.node import qos

QOS = {
    "reliable": qos(10),
    "best_effort": qos(10, reliable=False),
    "latched": qos(1, latched=True),
    "latched_history": qos(10, latched=True),
}


def until(condition, timeout_s=15.0, what=None):
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout_s} s for {what or condition}"
        time.sleep(0.01)
    return value


def answered(future):
    until(future.done)
    return future.result()


def trajectory_goal(names, *points, **tolerances):
    """Each point is (time, positions[, velocities[, accelerations]])."""
    goal = FollowJointTrajectory.Goal(**tolerances)
    goal.trajectory.joint_names = list(names)
    for seconds, *tables in points:
        fields = zip(("positions", "velocities", "accelerations"), tables, strict=False)
        values = {name: [float(each) for each in table] for name, table in fields}
        goal.trajectory.points.append(
            JointTrajectoryPoint(time_from_start=duration(seconds), **values)
        )
    return goal


class _Client(ActionClient):
    """rclpy sends a request before it notes it, so the spinning thread could drop a quick reply."""

    def __init__(self, *arguments):
        self._turn = threading.RLock()
        super().__init__(*arguments)

    def _in_turn(name):  # noqa: N805
        def method(self, *arguments, **options):
            with self._turn:
                return getattr(ActionClient, name)(self, *arguments, **options)

        return method

    send_goal_async = _in_turn("send_goal_async")
    _cancel_goal_async = _in_turn("_cancel_goal_async")
    _get_result_async = _in_turn("_get_result_async")
    take_data = _in_turn("take_data")


class Probe:
    def __init__(self, domain, config):
        self.context = rclpy.Context()
        rclpy.init(
            context=self.context, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO
        )
        self.node = rclpy.create_node("probe", context=self.context)
        self.states = []
        self.joints = {}
        self.efforts = {}
        self.goals = {}  # (action, goal id) -> status
        for topic in config.state_topics:
            self.node.create_subscription(JointState, topic, self._state, qos(200, reliable=False))
        for action in (name for arm in config.arms.values() for name in arm.actions):
            self.node.create_subscription(
                GoalStatusArray,
                f"{action}/_action/status",
                lambda message, action=action: self._status(action, message),
                qos(20, latched=True),
            )
        self._executor = SingleThreadedExecutor(context=self.context)
        self._executor.add_node(self.node)
        self._ending = False
        self._thread = threading.Thread(target=self._spin)
        self._thread.start()

    def close(self):
        self._ending = True
        self._thread.join()
        for waitable in list(self.node.waitables):
            if isinstance(waitable, ActionClient):
                waitable.destroy()
        # An executor keeps a hold on what it last waited for, and with it on latched messages.
        self._executor.shutdown()
        del self._executor
        gc.collect()
        self.node.destroy_node()
        self.context.shutdown()

    def deaf(self):
        """Drops its subscriptions, which load this process."""
        for subscription in list(self.node.subscriptions):
            self.node.destroy_subscription(subscription)
        return self

    def button(self, kind="reliable", topic="/estop", listeners=None):
        """Returns once the sentinel's subscriptions that can match it have."""
        publisher = self.node.create_publisher(Bool, topic, QOS[kind])
        matching = (
            {"best_effort": 1, "reliable": 2}.get(kind, 3) if listeners is None else listeners
        )
        until(lambda: publisher.get_subscription_count() >= matching)
        return publisher

    def listen(self, kind, topic, profile=10):
        heard = []
        self.node.create_subscription(kind, topic, lambda message: heard.append(message), profile)
        return heard

    def call(self, kind, name, **fields):
        client = self.node.create_client(kind, name)
        until(client.service_is_ready)
        return answered(client.call_async(kind.Request(**fields)))

    def action(self, name, kind=FollowJointTrajectory):
        client = _Client(self.node, kind, name)
        until(client.server_is_ready)
        # A server drops a goal from a client that it has yet to find. It finds them in order.
        later = self.node.create_client(kind.Impl.GetResultService, f"{name}/_action/get_result")

        def answers():
            future = later.call_async(kind.Impl.GetResultService.Request())
            time.sleep(0.05)
            return future.done()

        until(answers)
        return client

    def still(self, for_s=0.3):
        """Waits for standstill, and returns where every joint stands."""

        def stands():
            before, count = dict(self.joints), len(self.states)
            time.sleep(for_s)
            return len(self.states) > count and before == self.joints and before

        return until(stands)

    def _spin(self):
        while not self._ending:
            with contextlib.suppress(InvalidHandle):  # a test has just destroyed a subscription
                self._executor.spin_once(0.02)

    def _state(self, message):
        self.states.append(message)
        self.joints = {**self.joints, **dict(zip(message.name, message.position, strict=True))}
        self.efforts = {**self.efforts, **dict(zip(message.name, message.effort, strict=False))}

    def _status(self, action, message):
        seen = {(action, bytes(g.goal_info.goal_id.uuid)): g.status for g in message.status_list}
        self.goals = {**self.goals, **seen}
