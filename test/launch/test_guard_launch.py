"""guard.launch.py in a namespace, with a bringup that has arguments of the same names."""

import unittest

import pytest

from support import launching, scenarios

BRINGUP = """<launch>
  <arg name="config" default="{config}"/>
  <arg name="namespace" default="robot"/>
  <node pkg="hardware_guard_ros" exec="hardware-guard" exec_name="$(var namespace)"
        args="sim $(var config)"/>
</launch>"""


@pytest.mark.launch_test
def generate_test_description():
    cell = launching.new_cell()
    (bringup := cell.folder / "bringup.launch.xml").write_text(BRINGUP.format(config=cell.path))
    arguments = {"bringup": str(bringup), "namespace": "lab", "use_sim_time": "true"}
    return launching.launched(cell, "guard.launch.py", **arguments)


class TestWhileItRuns(unittest.TestCase):
    def test_both_nodes_are_in_the_namespace_and_guard_the_bringup(self, cell):
        scenarios.settings_are_read_only(cell.await_gateway(), "/lab", use_sim_time=True)
        scenarios.estop(cell.open())


@launching.post_shutdown_test()
class TestAfterSigint(unittest.TestCase):
    def test_every_process_exits_cleanly(self, cell, proc_info):
        cell.close()
        assert launching.exit_codes(proc_info) == {"gateway": 0, "robot": 0}
        assert cell.records()[-1]["event"] == "shutdown"
