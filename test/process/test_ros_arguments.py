"""Namespaces, remaps, parameters and signals, as a launch file would give them."""

import signal
import time

import psutil
import pytest
from std_msgs.msg import Bool

from support import scenarios
from support.cell import COMMAND
from support.probe import until


def test_a_namespace_and_remaps_reach_both_nodes(make_cell):
    cell = make_cell(joint_states=["states"])
    ros_args = ["--ros-args", "-r", "__ns:=/lab", "-r", "states:=/joint_states"]
    cell.spawn(*COMMAND, "sim", cell.path, *ros_args)
    cell.start_gateway(*ros_args, "-r", "hardware_guard:/estop:=/red", "-p", "use_sim_time:=true")
    scenarios.settings_are_read_only(cell, "/lab", use_sim_time=True)
    cell.open().probe.button(topic="/red").publish(Bool(data=True))
    assert "/red" in cell.stop(confirmed=True)["cause"]


def test_a_sentinel_that_hears_another_estop_is_not_adopted(make_cell):
    cell = make_cell().start_sim()
    other = cell.spawn(*COMMAND, "sentinel", cell.path, "--ros-args", "-r", "/estop:=/elsewhere")
    until(lambda: "hears" in other.log.read_text())
    cell.start_gateway()
    assert len(cell.sentinels()) == 2
    assert "/estop" in cell.status()["stop_inputs"]


@pytest.mark.parametrize(
    ("ros_args", "cause"),
    [
        (["-p", "limits.speed_scale:=1.0"], "set it in the config file"),
        (["-p", "allow_live:=yes please"], "set it in the config file"),
        (["-r", "nonsense"], "ROS cannot start"),
        (["--nonsense"], "ROS cannot start"),
    ],
)
def test_bad_ros_arguments_are_errors(make_cell, ros_args, cause):
    cell = make_cell()
    for node in ("run", "sentinel"):
        done = cell.cli(node, cell.path, "--ros-args", *ros_args)
        assert (done.returncode, cause in done.stderr) == (1, True), done.stderr
    assert not cell.audit.exists()


@pytest.mark.parametrize("node", ["run", "sentinel", "sim"])
@pytest.mark.parametrize("when", ["starting", "running"])
def test_repeated_sigints_are_a_clean_exit(make_cell, node, when):
    cell = make_cell()
    process = cell.spawn(*COMMAND, node, cell.path)
    if when == "starting":
        until(lambda: any("librcl" in m.path for m in psutil.Process(process.pid).memory_maps()))
    else:
        until(lambda: " INFO " in process.log.read_text(), 30)
    while process.poll() is None:
        process.send_signal(signal.SIGINT)
        time.sleep(0.02)
    assert process.returncode == 0, process.log.read_text()
