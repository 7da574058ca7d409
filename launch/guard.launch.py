"""The gateway and its sentinel, beside a robot's bringup.

The gateway starts the sentinel itself, so that it outlives both a killed gateway and this launch.
"""

from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    UnsetLaunchConfiguration,
)
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescription


def _bringup(context: LaunchContext) -> list[Action]:
    """The gateway's end does not end it: some arms fall without their driver."""
    if not (path := context.launch_configurations["bringup"]):
        return []
    # Its own arguments of these names must keep their defaults.
    ours = [UnsetLaunchConfiguration(name) for name in ("config", "namespace", "bringup")]
    return [GroupAction([*ours, IncludeLaunchDescription(AnyLaunchDescriptionSource(path))])]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("config", description="The guard's config file"),
            DeclareLaunchArgument(
                "namespace",
                default_value="",
                description="Of the guard's nodes, and of the config's relative names",
            ),
            DeclareLaunchArgument("use_sim_time", default_value="false", choices=["true", "false"]),
            DeclareLaunchArgument(
                "bringup",
                default_value="",
                description="A launch file to include, with use_sim_time and any other arguments",
            ),
            # First: launch leaves behind what it has started when an action fails.
            OpaqueFunction(function=_bringup),
            Node(
                package="hardware_guard_ros",
                executable="hardware-guard",
                exec_name="gateway",
                namespace=LaunchConfiguration("namespace"),
                arguments=["run", LaunchConfiguration("config")],
                # Not `parameters`: its temporary file may be gone when a sentinel is replaced.
                ros_arguments=["-p", ["use_sim_time:=", LaunchConfiguration("use_sim_time")]],
                output="screen",
                sigterm_timeout="15",  # it halts the arms and sees them stand before it leaves
            ),
        ]
    )
