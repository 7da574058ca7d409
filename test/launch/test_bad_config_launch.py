"""A config that cannot be used ends the gateway with exit code 1."""

import unittest

import pytest

from support import launching


@pytest.mark.launch_test
def generate_test_description():
    cell = launching.new_cell()
    cell.path.write_text(cell.path.read_text().replace("allow_live", "allow_life"))
    return launching.launched(cell, "guard.launch.py")


class TestWhileItRuns(unittest.TestCase):
    def test_it_names_the_key(self, proc_output, proc_info):
        proc_output.assertWaitFor("did you mean 'allow_live'?", timeout=30)
        proc_info.assertWaitForShutdown("gateway", timeout=30)


@launching.post_shutdown_test()
class TestAfterItsEnd(unittest.TestCase):
    def test_the_exit_code_is_one_and_nothing_is_left(self, cell, proc_info):
        cell.close()
        assert launching.exit_codes(proc_info) == {"gateway": 1}
