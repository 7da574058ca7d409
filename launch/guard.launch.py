"""Starts the gateway, and with it the sentinel: `config:=FILE`."""

from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("config", description="The guard's config file"),
            Node(
                package="hardware_guard_ros",
                executable="hardware-guard",
                arguments=["run", LaunchConfiguration("config")],
                output="screen",
            ),
        ]
    )
