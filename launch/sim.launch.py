"""The guard and its simulated controllers, on the built-in plant or in Gazebo."""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescription

HERE = Path(__file__).parent
_SWITCH = {"default_value": "false", "choices": ["true", "false"]}


def _actions(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    options = [f"--{name}" for name in ("gazebo", "window") if given[name] == "true"]
    return [
        Node(
            package="hardware_guard_ros",
            executable="hardware-guard",
            exec_name="sim",
            namespace=given["namespace"],
            arguments=["sim", given["config"], *options],
            output="screen",
        ),
        IncludeLaunchDescription(
            PythonLaunchDescriptionSource(str(HERE / "guard.launch.py")),
            launch_arguments={
                "config": given["config"],
                "use_sim_time": str(bool(options)).lower(),
            }.items(),
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("config", description="The guard's config file"),
            DeclareLaunchArgument("namespace", default_value="", description="Of all its nodes"),
            DeclareLaunchArgument("gazebo", description="With physics", **_SWITCH),
            DeclareLaunchArgument("window", description="Show Gazebo's window", **_SWITCH),
            OpaqueFunction(function=_actions),
        ]
    )
