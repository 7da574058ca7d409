"""The plant's time, as ROS writes it."""

from typing import Any

from builtin_interfaces.msg import Time


def stamp(time_s: float) -> Any:
    sec, nanosec = divmod(round(time_s * 1e6) * 1000, 10**9)
    return Time(sec=sec, nanosec=nanosec)
