<?xml version="1.0"?>
<package format="3">
  <name>franka_msgs</name>
  <version>0.1.0</version>
  <description>For tests: the field of the maker's stop signal that the guard reads.</description>
  <maintainer email="maintainers@hardware-guard.invalid">Hardware Guard maintainers</maintainer>
  <license>Apache-2.0</license>
  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>
  <depend>action_msgs</depend>
  <depend>builtin_interfaces</depend>
  <depend>sensor_msgs</depend>
  <depend>std_msgs</depend>
  <depend>trajectory_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
  <export><build_type>ament_cmake</build_type></export>
</package>
