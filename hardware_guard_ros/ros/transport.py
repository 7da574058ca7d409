"""Keeps the guard's nodes off Fast DDS's shared memory.

When any process joins the machine's ROS graph, Fast DDS probes its shared-memory ports, and can
hold up every publisher of the probing process for 333 ms (eProsima/Fast-DDS#6535). That would
delay a stop and fail a heartbeat. UDP has no such probe, and a killed peer leaves nothing behind.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rclpy.utilities import get_rmw_implementation_identifier

_PROFILE, _RANGE = "FASTRTPS_DEFAULT_PROFILES_FILE", "ROS_AUTOMATIC_DISCOVERY_RANGE"
_USERS_OWN = (
    _PROFILE,
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_BUILTIN_TRANSPORTS",
    "ROS_DISCOVERY_SERVER",
    "ROS_STATIC_PEERS",
)


def _settings() -> dict[str, str]:
    env, here = os.environ, Path(__file__).parent
    if (
        get_rmw_implementation_identifier() != "rmw_fastrtps_cpp"
        or any(env.get(name) for name in _USERS_OWN)
        or env.get("ROS_LOCALHOST_ONLY") == "1"
    ):
        return {}
    if env.get(_RANGE) != "LOCALHOST":
        return {_PROFILE: str((here / "udp.xml").resolve(strict=True))}
    # For LOCALHOST, ROS adds shared memory to any profile, so the profile takes over that job.
    # Only where it is known to load: a profile that did not would leave the range open.
    if env.get("ROS_DISTRO", "jazzy") != "jazzy":
        return {}
    profile = (here / "udp_loopback.xml").resolve(strict=True)
    return {_PROFILE: str(profile), _RANGE: "SYSTEM_DEFAULT"}


@contextmanager
def without_shared_memory() -> Iterator[None]:
    """For as long as it takes to make a context's first node. Child processes see no change."""
    settings = _settings()
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(before)
