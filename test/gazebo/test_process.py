"""Gazebo's life beside the sim's, its camera, and the demo."""

import ipaddress
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from sensor_msgs.msg import Image

from support.cell import COMMAND
from support.probe import until


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_gazebo_ends_with_the_sim_even_when_paused(make_world, number):
    world = make_world().start_sim("setsid")
    folder = Path(world.server.cmdline()[-1])
    assert (folder / "world.sdf").exists()
    world.control("pause: true")
    world.controller.expected = -number if number == signal.SIGKILL else 0
    os.killpg(world.controller.pid, number)
    assert world.controller.wait(30) == world.controller.expected
    until(lambda: not world.running())
    assert not folder.exists()


def test_it_keeps_to_itself_and_its_death_ends_the_sim(make_world):
    world = make_world()
    world.env["GZ_PARTITION"] = "another_simulation"
    settings = world.start_sim().server.environ()
    assert settings["GZ_IP"] == "127.0.0.1"
    assert settings["GZ_PARTITION"].startswith("hardware_guard_")
    listening = [each.laddr.ip for each in world.server.net_connections("tcp")]
    assert {ipaddress.ip_address(address).is_loopback for address in listening} == {True}

    world.server.kill()
    world.controller.expected = 1
    assert world.controller.wait(30) == 1
    assert "error: Gazebo has ended" in world.controller.log.read_text()


@pytest.mark.parametrize("command", ["sim", "demo"])
def test_a_missing_gazebo_is_one_error_with_its_cure(make_world, command):
    world = make_world()
    world.env["HARDWARE_GUARD_GAZEBO"] = str(world.folder)
    ended = world.cli(command, *[world.path] * (command == "sim"), "--gazebo")
    (line,) = ended.stderr.splitlines()
    assert ended.returncode == 1
    assert "make install-gazebo" in line


def test_the_camera_sees_the_block(make_world):
    world = make_world(sim={"camera": "/camera/image"}).start_sim()
    images = world.probe.listen(Image, "/camera/image")
    image = until(lambda: images, 60)[-1]
    pixels = np.reshape(image.data, (image.height, image.width, 3)).astype(int)
    red = pixels[..., 0] > 2 * pixels[..., 1:].max(axis=2) + 20
    assert 50 < red.sum() < 2000
    assert np.argwhere(red)[:, 1].min() > image.width / 2  # the arms' left is the camera's right


def test_the_demo_runs_in_gazebo(make_world):
    world = make_world()
    demo = world.spawn(*COMMAND, "demo", "--unattended", "--gazebo")
    assert demo.wait(300) == 0, demo.log.read_text()
    assert "from its mark" in demo.log.read_text()
