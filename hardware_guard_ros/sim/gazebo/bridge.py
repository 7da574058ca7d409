"""Gazebo's server, as a script for the Python of its conda environment.

It can import nothing of this package. Once in each control period it sends the world's state and
waits for the joints' commands, so no physics passes unseen, however busy the machine is.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
import traceback
from collections import deque
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

import gz.math
from gz.msgs.contacts_pb2 import Contacts
from gz.msgs.image_pb2 import Image
from gz.sim import Joint, Link, Model, TestFixture, World, world_entity
from gz.transport import Node

# Of its error in each step. Leader and follower close on an object together, so more would ring.
MIMIC_GAIN = 0.5


class Bridge:
    def __init__(self, connection: Connection, setup: dict[str, Any]) -> None:
        self._connection, self._setup = connection, setup
        self._joints: list[Any] = []
        self._objects: list[Any] = []
        self._velocities = [0.0] * len(setup["joints"])
        self._touches = deque[tuple[str, str]]()
        self._images = deque[tuple[float, int, int, bytes]](maxlen=1)
        self._node = Node()
        self._node.subscribe(Contacts, setup["contacts"], self._touched)
        # The renderer's start holds up the physics, so report nothing until it is over.
        self._starting = bool(setup["camera"])
        if setup["camera"]:
            self._node.subscribe(Image, setup["camera"], self._seen)

    def before_step(self, info: Any, ecm: Any) -> None:
        if info.paused:
            return
        if not self._joints or self._joints[0].position(ecm) is None:  # new, or reset in the window
            self._find(ecm)
        elif (info.iterations - 1) % self._setup["steps"] == 0 and not self._starting:
            self._exchange((info.sim_time - info.dt).total_seconds(), ecm)
        # DART has no mimic joints. These start at zero, so they need no offset.
        for follower, leader, multiplier in self._setup["mimics"]:
            error = multiplier * self._position(leader, ecm) - self._position(follower, ecm)
            self._velocities[follower] = MIMIC_GAIN * error / self._setup["step_s"]
        # A command lasts for one step.
        for joint, velocity in zip(self._joints, self._velocities, strict=True):
            joint.set_velocity(ecm, [velocity])

    def _find(self, ecm: Any) -> None:
        world = World(world_entity(ecm))
        robot = Model(world.model_by_name(ecm, self._setup["robot"]))
        self._joints = [Joint(robot.joint_by_name(ecm, name)) for name in self._setup["joints"]]
        if not all(joint.valid(ecm) for joint in self._joints):
            raise RuntimeError("Gazebo did not load the robot")
        for joint in self._joints:
            joint.enable_position_check(ecm, True)
        models = [Model(world.model_by_name(ecm, name)) for name in self._setup["objects"]]
        self._objects = [Link(model.canonical_link(ecm)) for model in models]

    def _position(self, index: int, ecm: Any) -> float:
        return float(next(iter(self._joints[index].position(ecm)), 0.0))

    def _exchange(self, time_s: float, ecm: Any) -> None:
        poses = [(pose.pos(), pose.rot()) for pose in (o.world_pose(ecm) for o in self._objects)]
        self._connection.send(
            {
                "time_s": time_s,
                "positions": [self._position(i, ecm) for i in range(len(self._joints))],
                "poses": [[p.x(), p.y(), p.z(), q.x(), q.y(), q.z(), q.w()] for p, q in poses],
                "touches": {self._touches.popleft() for _ in range(len(self._touches))},
                "image": self._images.pop() if self._images else None,
            }
        )
        self._velocities, efforts = self._connection.recv()
        for index, effort in efforts.items():
            self._joints[index].set_effort_limits(ecm, [gz.math.Vector2d(-effort, effort)])

    def _touched(self, message: Any) -> None:
        self._touches.extend({(c.collision1.name, c.collision2.name) for c in message.contact})

    def _seen(self, image: Any) -> None:
        time_s = image.header.stamp.sec + image.header.stamp.nsec * 1e-9
        self._images.append((time_s, image.width, image.height, image.data))
        self._starting = False


def end() -> NoReturn:
    """The whole process group, which is this process and the window."""
    os.killpg(os.getpid(), signal.SIGKILL)
    raise SystemExit


def outlive_nobody(folder: Path) -> None:
    """Nothing is ever written to stdin, and it closes however the sim ends."""
    os.read(0, 1)
    shutil.rmtree(folder, ignore_errors=True)
    end()


def main() -> None:
    connection, folder = Connection(int(sys.argv[1])), Path(sys.argv[2])
    (watcher := threading.Thread(target=outlive_nobody, args=[folder], daemon=True)).start()
    setup = connection.recv()
    bridge = Bridge(connection, setup)

    def before_step(info: Any, ecm: Any) -> None:
        try:
            bridge.before_step(info, ecm)
        except (EOFError, ConnectionError):
            watcher.join()
        except Exception:
            traceback.print_exc()
            end()

    fixture = TestFixture(setup["world"])
    fixture.on_pre_update(before_step)
    fixture.finalize()
    if setup["window"]:
        client = next(Path(sys.prefix).glob("libexec/gz/sim*/gz-sim-gui-client"))
        # Drawing in software must not starve the physics.
        subprocess.Popen(["nice", "-n", "19", client], stdin=subprocess.DEVNULL)
    fixture.server().run(True, 0, False)
    end()


if __name__ == "__main__":
    main()
