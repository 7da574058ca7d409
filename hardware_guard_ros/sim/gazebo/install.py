"""Finds Gazebo's conda environment, and says how its programs must run."""

import os
import secrets
import sys
from pathlib import Path

from hardware_guard_ros.errors import SetupError

VARIABLE = "HARDWARE_GUARD_GAZEBO"
BINDINGS = ("sim", "math", "msgs", "transport")
# These would bring in ROS's libraries, its own Gazebo, or a way off this machine.
FOREIGN = ("GZ_", "IGN_", "LD_LIBRARY_PATH", "PYTHON", "QT_PLUGIN_PATH", "QML")


def find(window: bool) -> Path:
    prefix = Path(os.environ.get(VARIABLE) or Path(sys.prefix, "gazebo")).absolute()
    if not all(any(prefix.glob(f"lib/python3*/site-packages/gz/{name}*")) for name in BINDINGS):
        raise SetupError(
            f"Gazebo and its Python bindings are not in {prefix}: run `make install-gazebo`, "
            f"or set {VARIABLE} to a conda environment that has them"
        )
    if window and not os.environ.get("DISPLAY"):
        raise SetupError("Gazebo's window needs an X display: set DISPLAY, or leave out --window")
    return prefix


def environment(prefix: Path) -> dict[str, str]:
    """On loopback, and in a new partition, so that it hears no other Gazebo."""
    return {
        **{name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)},
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": f"hardware_guard_{secrets.token_hex(4)}",
        "GZ_TRANSPORT_IMPLEMENTATION": "zeromq",  # Zenoh does not read GZ_IP
        "CONDA_PREFIX": str(prefix),
        "OGRE2_RESOURCE_PATH": str(prefix / "lib" / "OGRE-Next"),
        "QT_QPA_PLATFORM": "xcb",  # Ogre cannot draw on Wayland
    }
