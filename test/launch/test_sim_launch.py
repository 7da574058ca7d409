"""sim.launch.py: the main flow and the estop, then a Ctrl-C in mid-motion."""

import unittest

import pytest

from hardware_guard_ros import audit
from support import launching, scenarios


@pytest.mark.launch_test
def generate_test_description():
    return launching.launched(launching.new_cell(), "sim.launch.py")


class TestWhileItRuns(unittest.TestCase):
    def test_the_main_flow_and_the_estop(self, cell):
        scenarios.main_flow(cell.await_gateway())
        scenarios.estop(cell)
        assert len(cell.sentinels()) == 1
        assert cell.do("move_joints", targets={"right": "home"})["state"] == "succeeded"
        cell.in_mid_motion(speed=0.2)


@launching.post_shutdown_test()
class TestAfterSigint(unittest.TestCase):
    def test_every_process_exits_cleanly_and_the_motion_is_a_stop(self, cell, proc_info):
        cell.close()
        assert launching.exit_codes(proc_info) == {"gateway": 0, "sim": 0}
        assert audit.verify(cell.audit).ok
        assert (cell.records()[-1]["event"], cell.records()[-1]["mode"]) == ("shutdown", "stopped")
