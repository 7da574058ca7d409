"""The other processes of a benchmark, on plain rclpy: `python -m bench.actors ROLE CONFIG ...`."""

import http.client
import json
import random
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import rclpy
from action_msgs.srv import CancelGoal
from control_msgs.action import FollowJointTrajectory, GripperCommand
from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.action.server import ServerGoalHandle
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.executors import ExternalShutdownException, SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
from rclpy.node import Node
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from hardware_guard_ros import config as configs
from hardware_guard_ros.config import Config


def _node(name: str) -> Node:
    rclpy.init()
    return rclpy.create_node(name)


def states(config: Config, rate_hz: str) -> None:
    """Each arm at its first pose, in a message of its own, with an encoder's noise."""
    node = _node("states")
    publishers = {
        topic: node.create_publisher(JointState, topic, 10) for topic in config.state_topics
    }
    messages = []
    for arm in config.arms.values():
        at = [*next(iter(arm.poses.values())), *([0.03] if arm.gripper else [])]
        message = JointState(name=arm.reported, velocity=[0.0] * len(at), effort=[0.0] * len(at))
        messages.append((publishers[(arm.joint_states or config.joint_states)[0]], message, at))
    due = time.monotonic()
    while True:
        due = max(due + 1 / int(rate_hz), time.monotonic() - 0.1)
        time.sleep(max(due - time.monotonic(), 0))
        for publisher, message, at in messages:
            message.header.stamp = node.get_clock().now().to_msg()
            message.position = [value + random.uniform(-1e-5, 1e-5) for value in at]
            publisher.publish(message)


def controller(config: Config, port: str) -> None:
    """Reports when each goal and cancel reaches it. It keeps only empty goals, until cancelled."""
    node, report = _node("controller"), socket.socket(type=socket.SOCK_DGRAM)
    cancelled = {}

    def stamp(what: str, points: int = 0) -> None:
        report.sendto(f"{what} {time.monotonic()} {points}".encode(), ("127.0.0.1", int(port)))

    def goal(request: FollowJointTrajectory.Goal) -> GoalResponse:
        if request.trajectory.points:
            stamp("goal", len(request.trajectory.points))
        return GoalResponse.REJECT if request.trajectory.points else GoalResponse.ACCEPT

    def cancel(handle: object) -> CancelResponse:
        stamp("cancel")
        return CancelResponse.ACCEPT

    async def execute(handle: ServerGoalHandle) -> FollowJointTrajectory.Result:
        cancelled[id(handle)] = (handle, future := Future())
        await future
        handle.canceled()
        return FollowJointTrajectory.Result()

    def settle() -> None:
        for key, (handle, future) in list(cancelled.items()):
            if handle.is_cancel_requested:
                del cancelled[key]
                future.set_result(None)

    node.create_timer(0.05, settle)
    shared = {"callback_group": ReentrantCallbackGroup(), "result_timeout": 1}
    for arm in config.arms.values():
        callbacks = {"goal_callback": goal, "cancel_callback": cancel}
        ActionServer(node, FollowJointTrajectory, arm.action, execute, **callbacks, **shared)
        if arm.gripper:
            ActionServer(node, GripperCommand, arm.gripper.action, execute, **shared)
    rclpy.spin(node)


def relay(config: Config) -> None:
    """The floor: a stop topic straight to a cancel for each arm."""
    node = _node("relay")
    names = [f"{arm.action}/_action/cancel_goal" for arm in config.arms.values()]
    clients = [node.create_client(CancelGoal, name) for name in names]

    def stop(message: Bool) -> None:
        if message.data:
            for client in clients:
                client.call_async(CancelGoal.Request())

    node.create_subscription(Bool, "/relay_stop", stop, 10)
    rclpy.spin(node)


def http_gateway(_: Config, path: str) -> None:
    """At its best: its own executors hear nothing, or are several times slower, on these wheels."""
    from ros2_http_gateway import cli, runtime

    runtime.make_executor = lambda _, context: (SingleThreadedExecutor(context=context), "single")
    cli.main([path])


def flood(config: Config, token_file: str) -> None:
    """Eight clients, each asking for two-arm dry runs as fast as they are answered."""
    headers = {"Authorization": f"Bearer {Path(token_file).read_text()}"}

    def client() -> None:
        connection = http.client.HTTPConnection("127.0.0.1", config.http.port)
        while True:
            targets = {
                name: [q + random.uniform(-0.3, 0.3) for q in next(iter(arm.poses.values()))]
                for name, arm in config.arms.items()
            }
            body = json.dumps({"targets": targets}).encode()
            connection.request("POST", "/v1/tools/move_joints", body, headers)
            connection.getresponse().read()

    for _ in range(8):
        threading.Thread(target=client, daemon=True).start()
    signal.pause()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    role = {each.__name__: each for each in (states, controller, relay, http_gateway, flood)}[
        sys.argv[1]
    ]
    with suppress(ExternalShutdownException, rcl.RCLError):  # how rclpy takes a SIGTERM
        role(configs.load(Path(sys.argv[2])), *sys.argv[3:])
