cmake_minimum_required(VERSION 3.20)
get_filename_component(name ${CMAKE_CURRENT_SOURCE_DIR} NAME)
project(${name})

set(uses action_msgs builtin_interfaces sensor_msgs std_msgs trajectory_msgs)
foreach(package ament_cmake rosidl_default_generators ${uses})
  find_package(${package} REQUIRED)
endforeach()

# The wheels' Python targets name include folders that the wheels do not ship.
get_directory_property(imported IMPORTED_TARGETS)
list(FILTER imported INCLUDE REGEX "__rosidl_generator_py$")
set_target_properties(${imported} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "")

file(GLOB interfaces RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*.msg action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${uses})
ament_package()
