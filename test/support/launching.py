"""The installed launch files on a cell's domain, for launch_testing."""

import tempfile
from pathlib import Path

import pytest

from support import files
from support.cell import Cell

pytest.importorskip("launch_testing", reason="needs ROS's launch_testing, which no wheel has")

from ament_index_python import PackageNotFoundError, get_package_share_path
from launch.actions import IncludeLaunchDescription, SetEnvironmentVariable
from launch_testing import post_shutdown_test as post_shutdown_test
from launch_testing.actions import ReadyToTest
from launch_testing.util import KeepAliveProc

from launch import LaunchDescription

try:
    LAUNCH = get_package_share_path("hardware_guard_ros") / "launch"
except PackageNotFoundError:
    pytest.skip("needs the package built by colcon, and sourced", allow_module_level=True)


def new_cell(**changes):
    folder = tempfile.TemporaryDirectory()
    cell = Cell(Path(folder.name), files.shipped(allow_live=True, **changes))
    cell.kept = folder
    return cell


def launched(cell, name, **arguments):
    environment = [SetEnvironmentVariable(key, cell.env[key]) for key in cell.own_variables]
    arguments = {"config": str(cell.path), **arguments}
    included = IncludeLaunchDescription(str(LAUNCH / name), launch_arguments=arguments.items())
    return LaunchDescription([*environment, included, KeepAliveProc(), ReadyToTest()]), {
        "cell": cell
    }


def exit_codes(proc_info):
    codes = {each.process_name.rpartition("-")[0]: each.returncode for each in proc_info}
    return {name: code for name, code in codes.items() if "python" not in name}
