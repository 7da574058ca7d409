"""Sets up the demo's processes where no real robot can hear them, and clears them away."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from std_msgs.msg import Bool

from hardware_guard_ros import config as configs
from hardware_guard_ros import credentials
from hardware_guard_ros.connection import Connection
from hardware_guard_ros.errors import SetupError, Unanswered
from hardware_guard_ros.ros.actions import ActionServer, action_servers
from hardware_guard_ros.ros.node import ros_node
from hardware_guard_ros.ros.pump import Pump
from hardware_guard_ros.sim.gazebo import install

HERE = Path(__file__).parent
PATIENCE_S = 30


@dataclass
class Stage:
    agent: Connection
    operator: Connection
    audit: Path
    sim: subprocess.Popen[bytes]
    gateway: subprocess.Popen[bytes]
    pump: Pump
    controllers: list[ActionServer]
    button: Any

    def press(self, pressed: bool) -> None:
        self.button.publish(Bool(data=pressed))

    def until(self, what: str, condition: Callable[[], object], every_s: float = 0.02) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            ended = any(each.poll() is not None for each in (self.sim, self.gateway))
            if ended or time.monotonic() > deadline:
                raise SetupError(f"the demo waited in vain for {what}")
            self.pump.turn(every_s)

    def ready(self) -> bool:
        with suppress(Unanswered):
            arms = self.agent.tool("hardware_guard_status")["arms"].values()
            return all(arm["ready"] for arm in arms) and self.button.get_subscription_count() > 0
        return False


@contextmanager
def staged(gazebo: bool, window: bool) -> Iterator[Stage]:
    if gazebo:
        install.find(window)
    flags = ["--gazebo"] * gazebo + ["--window"] * window
    namespace = f"/demo_{secrets.token_hex(4)}"
    _leave_the_network()
    ros_args = ["--ros-args", "-r", f"__ns:={namespace}"]
    for topic in (configs.ESTOP_TOPIC, "/diagnostics", "/clock"):
        ros_args += ["-r", f"{topic}:={namespace}{topic}"]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="hardware-guard-")))
        path = _write_config(folder, namespace)
        config, password = configs.load(path), secrets.token_urlsafe()
        credentials.add_operator(config.state_dir, "you", password)
        token = credentials.add_agent(config.state_dir, "demo-agent", "live")
        sim = stack.enter_context(_process("sim", path, [*flags, *ros_args]))
        gateway = stack.enter_context(_process("run", path, ros_args))
        node = stack.enter_context(ros_node("button", ros_args))
        pump = Pump(node)
        stage = Stage(
            Connection(config.http.url, token),
            Connection(config.http.url),
            config.state_dir / "audit",
            sim,
            gateway,
            pump,
            [server for server in action_servers(pump, config) if not server.gripper],
            node.create_publisher(Bool, configs.ESTOP_TOPIC, 10),
        )
        stage.until("the sim and the gateway", stage.ready, 0.1)
        stage.operator.sign_in("you", password)
        yield stage


def _leave_the_network() -> None:
    taken = os.environ.get("ROS_DOMAIN_ID")
    os.environ["ROS_DOMAIN_ID"] = secrets.choice(
        [str(n) for n in range(60, 100) if str(n) != taken]
    )
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)


def _write_config(folder: Path, namespace: str) -> Path:
    config: Any = configs.read_yaml(HERE / "two_arms.yaml")
    config["allow_live"] = True
    config["robot"]["urdf"] = str(HERE / "two_arms.urdf")
    config["joint_states"] = [f"{namespace}/joint_states"]
    for detector in (config["tools"]["find_block"], config["sim"]["objects"][0]):
        detector["topic"] = namespace + detector["topic"]
    config["sim"]["start"] = dict.fromkeys(config["arms"], "rest")
    config["limits"] = {"approval_s": 600, "session_s": 1800}  # time to read
    for arm in config["arms"].values():
        for part in (arm, arm["gripper"]):
            part["action"] = namespace + part["action"]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        config["http"] = {"port": probe.getsockname()[1]}
    path = folder / "demo.yaml"
    path.write_text(json.dumps(config))
    return path


@contextmanager
def _process(command: str, config: Path, options: list[str]) -> Iterator[subprocess.Popen[bytes]]:
    log = config.with_name(f"{command}.log")
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "hardware_guard_ros", command, str(config), *options],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        yield process
    finally:
        process.terminate()
        if process.wait() > 0:
            raise SetupError(f"`hardware-guard {command}` failed:\n{log.read_text()}")
