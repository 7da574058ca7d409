"""A cell whose sim runs in Gazebo, and what Gazebo's world shows."""

import contextlib
import subprocess

import numpy as np
import psutil
from geometry_msgs.msg import PoseStamped
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool, String

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.ros.node import qos
from hardware_guard_ros.sim.gazebo import install
from support.cell import COMMAND, Cell
from support.probe import until


def seconds(stamp):
    return stamp.sec + stamp.nanosec * 1e-9


class GazeboCell(Cell):
    def start_sim(self, *before):
        self.prefix = install.find(window=False)
        self.controller = self.spawn(*before, *COMMAND, "sim", self.path, "--gazebo")
        self.clock = self.probe.listen(Clock, "/clock")
        self._poses = self.probe.listen(PoseStamped, "/detector/block")
        topic = "/hardware_guard_sim/contacts"
        self._contacts = self.probe.listen(String, topic, qos(100, latched=True))

        def up():
            assert self.controller.poll() is None, self.controller.log.read_text()
            return self.probe.joints and self.clock

        until(up, 90, "Gazebo to start")
        (self.server,) = psutil.Process(self.controller.pid).children()
        return self

    @property
    def now_s(self):
        return seconds(self.clock[-1].clock)

    def let_pass(self, span_s):
        """In the world's own time."""
        end_s = self.now_s + span_s
        until(lambda: self.now_s >= end_s, 60)

    def contacts(self):
        return [set(message.data.split()) for message in list(self._contacts)]

    def track(self):
        """Everywhere that the block has been, up to this moment."""
        now_s = self.now_s
        until(lambda: self._poses and seconds(self._poses[-1].header.stamp) >= now_s)
        return np.array([[(p := m.pose.position).x, p.y, p.z] for m in list(self._poses)])

    def release(self, button):
        """Lets go of the estop, and resets as soon as the gateway has heard that."""
        button.publish(Bool(data=False))

        def reset():
            with contextlib.suppress(Refusal):
                self.reset()
                return True

        until(reset)

    def control(self, request):
        """By Gazebo's own service, as its window does. Its tool can miss a reply, so ask again."""
        (tool,) = self.prefix.glob("libexec/gz/transport*/gz-transport-service")
        command = [tool, "-s", "/world/cell/control", "--req", request]
        command += ["--reqtype", "gz.msgs.WorldControl", "--reptype", "gz.msgs.Boolean"]
        options = {"env": self.server.environ(), "capture_output": True, "text": True}
        until(lambda: "true" in subprocess.run([*command, "--timeout", "2000"], **options).stdout)
