"""Every decision of the gateway and the sentinel, as pure functions of state, event and time.

`permits` holds all that can allow a motion, and `sending` the only place that emits a goal.
"""

from hardware_guard_ros.rules.machine import step

__all__ = ["step"]
