"""Real processes on a ROS domain and a port of their own, driven as a user would."""

import contextlib
import json
import os
import random
import signal
import socket
import subprocess
import sys
import threading
import uuid

import psutil
import pytest

from hardware_guard_ros import config as configs
from hardware_guard_ros import credentials
from hardware_guard_ros.connection import Connection
from hardware_guard_ros.errors import Refusal, Unanswered
from support import files
from support.probe import Probe, until

COMMAND = [sys.executable, "-m", "hardware_guard_ros"]
PASSWORD = "correct horse"
LIVE = {"apply": True, "confirmed": True}
OUT = {"left": {"left_joint1": 1.5}, "right": {"right_joint1": -1.5}}


@contextlib.contextmanager
def refused(code, *words):
    with pytest.raises(Refusal) as caught:
        yield
    assert caught.value.code == code, caught.value
    for word in words:
        assert word in caught.value.detail


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _claim_domain():
    for domain in random.sample(range(10, 60), 50):
        claim = socket.socket(socket.AF_UNIX)
        with contextlib.suppress(OSError):
            claim.bind(f"\0hardware-guard-test-domain-{domain}")
            return domain, claim
        claim.close()
    raise RuntimeError("no ROS domain is free")


class Cell:
    own_variables = ("ROS_DOMAIN_ID", "ROS_LOG_DIR", "HARDWARE_GUARD_TEST")

    def __init__(self, folder, config):
        os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
        self.folder, self._mark = folder, uuid.uuid4().hex
        self.domain, self._claim = _claim_domain()
        self.env = {
            **os.environ,
            "ROS_DOMAIN_ID": str(self.domain),
            "ROS_LOG_DIR": str(folder),
            "PYTHONPATH": os.pathsep.join([str(files.ROOT / "test"), *sys.path[1:]]),
            "HARDWARE_GUARD_TEST": self._mark,
        }
        self.raw = files.merged({"http": {"port": free_port()}}, config)
        self.configure()
        self.audit = self.config.state_dir / "audit"
        credentials.add_operator(self.config.state_dir, "olga", PASSWORD)
        self.agent = self.add_agent("agent")
        self.operator = Connection(self.config.http.url)
        self.processes = []
        self.gateway = self.controller = self._probe = None

    def configure(self, **changes):
        self.path = files.write(self.folder, files.merged(self.raw, changes))
        self.config = configs.load(self.path)

    def add_agent(self, name, access="live"):
        token = credentials.add_agent(self.config.state_dir, name, access)
        return Connection(self.config.http.url, token)

    @property
    def probe(self):
        self._probe = self._probe or Probe(self.domain, self.config)
        return self._probe

    def spawn(self, *command):
        log = self.folder / f"{len(self.processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                command, env=self.env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        process.log, process.expected = log, 0
        self.processes.append(process)
        return process

    def cli(self, *arguments, stdin="", token=None):
        env = {**self.env, "HARDWARE_GUARD_CONFIG": str(self.path)}
        env["HARDWARE_GUARD_TOKEN"] = self.agent.token if token is None else token
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.run(
            command, env=env, input=stdin, capture_output=True, text=True, timeout=60
        )

    def start_sim(self):
        self.controller = self.spawn(*COMMAND, "sim", self.path)
        return self

    def start_faulty(self):
        self.controller = self.spawn(sys.executable, "-m", "support.faulty", self.path)
        return self

    def misbehave(self, **faults):
        """Takes effect within one tick of the faulty controller; returns once it has."""
        draft, orders = self.folder / "faults.draft", self.folder / "faults.json"
        draft.write_text(json.dumps(faults))
        draft.replace(orders)
        until(lambda: not orders.exists())

    def start_gateway(self, *options, ready=True):
        self.gateway = self.spawn(*COMMAND, "run", self.path, *options)
        return self.await_gateway(ready)

    def await_gateway(self, ready=True):
        def up():
            assert not self.gateway or self.gateway.poll() is None, self.gateway.log.read_text()
            with contextlib.suppress(Unanswered):
                return all(arm["ready"] for arm in self.status()["arms"].values()) or not ready

        until(up, 30)
        self.operator.sign_in("olga", PASSWORD)
        return self

    def end(self, process, number=signal.SIGTERM):
        process.send_signal(number)
        process.expected = -number if number == signal.SIGKILL else 0
        assert process.wait(15) == process.expected, process.log.read_text()

    def running(self):
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                ours = process.environ().get("HARDWARE_GUARD_TEST") == self._mark
                if ours and process.status() != psutil.STATUS_ZOMBIE:
                    process.info = {"cmdline": process.cmdline()}  # later it may have ended
                    found.append(process)
        return found

    def sentinels(self):
        return [process for process in self.running() if "sentinel" in process.info["cmdline"]]

    def close(self):
        """Every process must exit cleanly, and leave nothing running."""
        try:
            if self._probe:
                self._probe.close()
            for process in sorted(self.processes, key=lambda p: p is not self.gateway):
                if process.poll() is None:
                    process.send_signal(signal.SIGCONT)
                    process.terminate()
                code = process.wait(15)
                assert process.expected in (code, None), process.log.read_text()
                assert "Traceback" not in process.log.read_text(), process.log.read_text()
            until(lambda: not self.running(), 30, "every process to end")
        finally:
            for process in self.running():
                process.kill()
            self._claim.close()

    def status(self):
        return self.agent.tool("hardware_guard_status")

    def stop(self, confirmed=None):
        """Waits for a stop, and returns it."""

        def stopped():
            stop = self.status()["stop"]
            return stop if stop and confirmed in (None, stop["confirmed"]) else None

        return until(stopped)

    def reset(self):
        stop_id = self.stop()["stop_id"]
        return self.operator.request("POST", "/v1/operator/reset", json={"stop_id": stop_id})

    def approve(self, request):
        (shown,) = [r for r in self.operator.waiting() if r["request_id"] == request["request_id"]]
        return self.operator.answer(shown, True)

    def wait(self, request, timeout_s=50):
        return self.agent.tool(
            "wait_for_result", request_id=request["request_id"], timeout_s=timeout_s
        )

    def await_inputs(self):
        until(lambda: set(self.status()["stop_inputs"].values()) == {"clear"})
        return self

    def open(self, **arguments):
        request = self.approve(self.agent.tool("hardware_guard_open", reason="a test", **arguments))
        assert request["state"] == "succeeded", request
        return self

    @contextlib.contextmanager
    def approving(self):
        """An operator who approves whatever is asked."""
        ending, operator = threading.Event(), Connection(self.operator.url, self.operator.token)

        def approve():
            while not ending.wait(0.02):
                with contextlib.suppress(Refusal):
                    for request in operator.waiting():
                        operator.answer(request, request["agent_says"] != "deny me")

        (thread := threading.Thread(target=approve)).start()
        try:
            yield
        finally:
            ending.set()
            thread.join()

    def do(self, tool, **arguments):
        return self.wait(self.approve(self.agent.tool(tool, **arguments, **LIVE)))

    def in_mid_motion(self, targets=OUT, speed=0.5):
        first = [f"{arm}_joint1" for arm in targets]
        until(lambda: self.probe.joints.keys() >= set(first))
        before = self.probe.joints
        request = self.approve(self.agent.tool("move_joints", targets=targets, speed=speed, **LIVE))
        until(lambda: all(abs(self.probe.joints[j] - before[j]) > 0.05 for j in first))
        return request

    def halted(self):
        """Both arms stand, well short of where OUT would take them."""
        joints = self.probe.still()
        assert abs(joints["left_joint1"]) < 1.0
        assert abs(joints["right_joint1"]) < 1.0
        return joints

    def records(self, event=None):
        lines = (line for path in sorted(self.audit.glob("*.jsonl")) for line in path.open())
        found = [json.loads(line) for line in lines if line.endswith("\n")]
        return [record for record in found if event in (None, record["event"])]
