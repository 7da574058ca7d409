#!/bin/sh
# Exits with one line that names the first thing missing for `make install`.
python=$1
missing() {
  echo "Missing: $1" >&2
  exit 1
}
holds() { "$python" -c "$1" >/dev/null 2>&1; }

holds 'import sys; assert (3, 10) <= sys.version_info < (3, 14)' ||
  missing "Python 3.10 to 3.13 as $python (choose another with: make PYTHON=python3.12)"
holds 'import ensurepip, venv' || missing "Python's venv module (apt install python3-venv)"
if [ -n "$ROS_DISTRO" ]; then
  holds 'import rclpy' || missing "rclpy for $python (source /opt/ros/$ROS_DISTRO/setup.sh)"
  holds 'import control_msgs' || missing "control_msgs (apt install ros-$ROS_DISTRO-control-msgs)"
  exit 0
fi
[ "$(uname -sm)" = "Linux x86_64" ] ||
  missing "a sourced ROS 2 install; the ROS wheels are for x86_64 Linux alone"
command -v "${CXX:-c++}" >/dev/null || missing "a C++ compiler (apt install g++)"
holds 'import os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' ||
  missing "Python's headers (apt install python3-dev)"
