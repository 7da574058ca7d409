"""`check --online`: the robot as the guard would see it. It sends no goal and no cancel."""

import math
import time
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from hardware_guard_ros.config import ESTOP_TOPIC, Config
from hardware_guard_ros.motion import urdf
from hardware_guard_ros.onboarding.graph import PATIENCE_S, Activity, driven_joints
from hardware_guard_ros.ros.actions import SURVEY_S, ActionServer, action_servers
from hardware_guard_ros.ros.controllers import Controller
from hardware_guard_ros.ros.joint_states import DRIFT_SHARE
from hardware_guard_ros.ros.node import publishers, qos
from hardware_guard_ros.ros.pump import Pump
from hardware_guard_ros.ros.stop_inputs import stop_topics
from hardware_guard_ros.ros.wrench import WrenchWatch

MEASURE_S = 2.0
BUSIEST_HZ = 300
MODEL_M = 0.005  # a calibration moves a joint by less


class Line(NamedTuple):
    section: str
    subject: str
    seen: str
    problem: str | None = None  # with its key and its cure


class _Sample(NamedTuple):
    heard_at: float
    stamp_s: float
    position: float


class Inspection:
    def __init__(self, node: Any, config: Config, description: str) -> None:
        self._config, self._node, self._pump = config, node, (pump := Pump(node))
        self._controllers = [
            Controller(pump, server, lambda _: None)
            for server in action_servers(pump, config)
            if server.arm in config.arms
        ]
        self._activity = Activity(pump)
        self._inputs = stop_topics(pump, config, lambda _: None)
        self._services = [pump.client(Trigger, name) for name in config.halts]
        arms = config.arms.items()
        self._wrenches = {name: WrenchWatch(node, arm.wrench) for name, arm in arms if arm.wrench}
        self._joints = {(n, joint): list[_Sample]() for n, arm in arms for joint in arm.reported}
        for topic, carried in config.state_topics.items():
            pump.subscribe(
                JointState, topic, qos(100, reliable=False), partial(self._state, carried)
            )
        self._description, self._published = description, list[str]()
        if config.robot.urdf:
            pump.subscribe(
                String,
                config.robot.urdf_topic,
                qos(1, latched=True),
                lambda message, _: self._published.append(message.data),
            )
        self._clock: list[tuple[float, float]] = []
        pump.subscribe(Clock, "/clock", qos(1, reliable=False), self._tick)

    def report(self) -> list[Line]:
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline and not self._all_there():
            self._listen(SURVEY_S)
        for samples in self._joints.values():
            samples.clear()
        began, counts = time.monotonic(), [each.messages for each in self._inputs]
        while time.monotonic() < began + MEASURE_S:
            self._listen(SURVEY_S)
        ended = time.monotonic()
        measured = [
            *self._joint_lines(began, ended),
            *self._input_lines(counts, ended - began),
            *self._clock_lines(),
        ]
        return [*self._controller_lines(), *self._model_lines(), *measured]

    def _all_there(self) -> bool:
        return (
            all(each.ready for each in self._controllers)
            and all(self._joints.values())
            and all(each.state != "absent" for each in self._inputs)
            and all(each.service_is_ready() for each in self._services)
        )

    def _listen(self, for_s: float) -> None:
        until = time.monotonic() + for_s
        while (now := time.monotonic()) < until:
            self._pump.turn(until - now)
        for controller in self._controllers:
            controller.survey()
        for each in self._inputs:
            each.survey(now)
        stale_s = self._config.watch.stale_s
        self._faults = {arm: each.fault(now, stale_s) for arm, each in self._wrenches.items()}

    def _state(self, arms: list[str], message: Any, _: object) -> None:
        stamp_s = message.header.stamp.sec + message.header.stamp.nanosec * 1e-9
        positions: dict[str, float] = dict(zip(message.name, message.position, strict=False))
        for name in arms:
            arm = self._config.arms[name]
            in_urdf = [*arm.joints.values(), *([arm.gripper.joint] if arm.gripper else [])]
            for joint, alias in zip(arm.reported, in_urdf, strict=True):
                position = positions.get(joint, positions.get(alias, math.nan))
                samples = self._joints[name, joint]
                repeated = samples and 0 != stamp_s == samples[-1].stamp_s
                if math.isfinite(position) and not repeated:
                    samples.append(_Sample(time.monotonic(), stamp_s, position))

    def _tick(self, message: Any, _: object) -> None:
        self._clock.append((time.monotonic(), message.clock.sec + message.clock.nanosec * 1e-9))

    def _controller_lines(self) -> Iterator[Line]:
        for controller in self._controllers:
            server, problem = controller.server, None
            key = f"arms.{server.arm}{'.gripper' if server.gripper else ''}.action"
            found = publishers(self._node, f"{server.name}/_action/feedback")
            kind = server.type_name.rpartition("/")[2].removesuffix("_FeedbackMessage")
            seen = f"{kind} from {_nodes(found)}" if found else "not there"
            if not found:
                problem = f"{key}: nothing serves it. Load its controller; see `ros2 action list`"
            elif controller.kind is None:
                problem = f"{key}: the guard does not speak {kind}. Name another action"
            elif len(found) > 1:
                problem = f"{key}: {len(found)} servers have this name. End all but one"
            elif theirs := self._other_joints(server):
                problem = f"{key}: it drives {', '.join(theirs)}. Name this arm's own controller"
            elif idle := self._activity.states(server.name) - {"active"}:
                problem = f"{key}: a controller of this name is {idle.pop()}. Activate it"
            elif not controller.ready:
                problem = f"{key}: it does not answer. Check the network between the two"
            yield Line("Controllers", server.name, seen, problem)
        for client in self._services:
            there = client.service_is_ready()
            problem = None if there else "on_stop or halt: no such Trigger service. Start its node"
            yield Line("Controllers", client.srv_name, "there" if there else "not there", problem)

    def _other_joints(self, server: ActionServer) -> tuple[str, ...]:
        """A gripper goal names no joint, so the wrong controller would carry it out."""
        arm = self._config.arms[server.arm]
        ours = arm.reported[-1:] if server.gripper else arm.joints
        theirs = driven_joints(self._pump, server.name, server.gripper)
        return () if set(theirs) == set(ours) else theirs

    def _model_lines(self) -> Iterator[Line]:
        for text in self._published[-1:]:
            ours, theirs = _origins(self._description), _origins(text)
            moved = [j for j in ours if math.dist(ours[j], theirs.get(j, ours[j])) > MODEL_M]
            problem = "robot.urdf: it is not the robot's own model. Export that again"
            seen = (
                f"joints {', '.join(moved)} stand elsewhere" if moved else "agrees with the model"
            )
            yield Line("Model", self._config.robot.urdf_topic, seen, problem if moved else None)

    def _joint_lines(self, began: float, ended: float) -> Iterator[Line]:
        for (arm, joint), samples in self._joints.items():
            watch, subject = self._config.watch_of(arm), f"{arm}: {joint}"
            if not samples:
                topics = [t for t, arms in self._config.state_topics.items() if arm in arms]
                problem = (
                    f"joint_states: no new, finite position comes on {' or '.join(topics)}. "
                    "Start the driver, or mend the topic or the joint's name"
                )
                yield Line("Joint states", subject, "not heard", problem)
                continue
            heard_at, _, positions = np.array(samples).T
            gap_s, noise = np.diff([began, *heard_at, ended]).max(), np.ptp(positions)
            seen = f"{len(samples) / (ended - began):.0f} Hz, gap {gap_s:.3f} s"
            seen += f" (stale_s {watch.stale_s:g}), noise {noise:.5f}"
            cure = None
            if joint in self._config.arms[arm].joints:
                seen += f" (still_rad {watch.still_rad:g})"
                if noise > watch.still_rad / 2 or positions.std() > DRIFT_SHARE * watch.still_rad:
                    cure = (
                        "watch.still_rad: this would pass for movement. Let the arm rest; "
                        f"if it does, set {max(2.5 * noise, positions.std() / DRIFT_SHARE):.2g}"
                    )
            if gap_s > watch.stale_s:
                cure = "watch.stale_s: this gap would be a stop. Publish more often, or raise it"
            yield Line("Joint states", subject, seen, cure)
        for arm, fault in self._faults.items():
            cure = fault and f"arms.{arm}.wrench: check its topic, and zero the sensor"
            yield Line("Joint states", f"{arm}: force sensor", fault or "within limits", cure)

    def _input_lines(self, counts: list[int], span_s: float) -> Iterator[Line]:
        for each, before in zip(self._inputs, counts, strict=True):
            found, problem = publishers(self._node, each.topic), None
            offers = [
                f"{_nodes({key: offer})} ({offer.qos_profile.reliability.name.lower()}, "
                f"{offer.qos_profile.durability.name.lower()})"
                for key, offer in found.items()
            ]
            seen = f"{each.state}; from {', '.join(offers)}" if found else "no publisher"
            wanted = each.spec.type.replace("/msg/", "/").replace("/", "/msg/")
            if wrong := {offer.topic_type for offer in found.values()} - {wanted}:
                problem = (
                    f"stop_inputs: it carries {wrong.pop()}, which is not heard. Give its type"
                )
            elif each.state == "absent":
                cure = "It must latch or repeat its state" if found else "Start its publisher"
                problem = f"stop_inputs: it has not said that it is clear. {cure}"
            elif each.state != "clear":
                problem = "stop_inputs: it says stop. Release it, or mend ok_values"
            elif (each.messages - before) / span_s > 3 * BUSIEST_HZ:  # heard up to three times
                problem = "stop_inputs: reading so many would delay other stops. Set sampled: true"
            elif not found and each.spec.topic == ESTOP_TOPIC:
                seen += "; it is heard once it has one"
            yield Line("Stop inputs", each.topic, seen, problem)

    def _clock_lines(self) -> Iterator[Line]:
        if found := publishers(self._node, "/clock"):
            rate = _rate(self._clock)
            problem = None if rate else "/clock stands still, so nothing can move. Run the world"
            seen = f"from {_nodes(found)}, at {rate:.2f} of real time"
            yield Line("Clock", "/clock", seen, problem)
        for arm in self._config.arms:
            samples = self._joints[arm, next(iter(self._config.arms[arm].joints))]
            if samples and samples[-1].stamp_s:
                last = samples[-1]
                behind_s = time.time() - (time.monotonic() - last.heard_at) - last.stamp_s
                seen = f"{_rate([sample[:2] for sample in samples]):.2f} of real time, "
                seen += "simulated" if found else f"{behind_s:.3f} s behind this machine's clock"
                yield Line("Clock", f"{arm}'s stamps", seen)
            elif samples:
                yield Line("Clock", f"{arm}'s stamps", "none, so a frozen driver cannot be seen")


def _origins(text: str) -> dict[str, tuple[float, ...]]:
    joints = {each.get("name", ""): each for each in urdf.parse(text).findall("joint")}
    return {n: urdf.numbers(j.find("origin"), "xyz", (0, 0, 0), n) for n, j in joints.items()}


def _rate(ticks: list[tuple[float, float]]) -> float:
    return (ticks[-1][1] - ticks[0][1]) / (ticks[-1][0] - ticks[0][0]) if len(ticks) > 1 else 0.0


def _nodes(found: dict[bytes, Any]) -> str:
    return ", ".join(f"{e.node_namespace.rstrip('/')}/{e.node_name}" for e in found.values())
