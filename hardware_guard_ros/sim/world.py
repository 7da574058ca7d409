"""What the controllers act on: the built-in world, or Gazebo's."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from hardware_guard_ros.motion.trajectory import Array
from hardware_guard_ros.sim.plant import Plant


class Command(NamedTuple):
    """For every joint, and for one period of the control loop."""

    velocities: Array
    efforts: Array  # the most that it may push with; 0 leaves that to the URDF


class World(Protocol):
    plant: Plant

    @property
    def poses(self) -> Sequence[Sequence[float]]:
        """Of each of `sim.objects`: x, y, z, then a quaternion. Empty until the world runs."""

    def advance(self, control: Callable[[], Command]) -> bool:
        """Calls `control` once for each period that is due. False if time stood still."""
