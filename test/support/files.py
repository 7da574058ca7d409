"""Configs for the shipped robot, and where real robots' files are."""

import json
import os
from pathlib import Path

import pytest

from hardware_guard_ros import config as configs
from hardware_guard_ros.motion import assembly
from hardware_guard_ros.motion.robot import Robot

ROOT = Path(__file__).parents[2]
ROBOTS = Path(os.environ.get("HARDWARE_GUARD_ROBOTS", ROOT.parent / "shared" / "robots"))
HOME = [0.0, 0.0, 1.5708, 0.0, 1.5708, 0.0]


def merged(base, changes):
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        base[key] = merged(base[key], value) if both else value
    return base


def shipped(**changes):
    config = configs.read_yaml(ROOT / "config" / "two_arms.yaml")
    config["robot"]["urdf"] = str(ROOT / "config" / "two_arms.urdf")
    return merged(config, changes)


def write(folder, config, name="guard.yaml"):
    (folder / name).write_text(json.dumps(config, indent=1))
    return folder / name


def robot(config):
    loaded = configs.Config.model_validate(config)
    return Robot(loaded, assembly.cell_urdf(loaded, {}))


def real(name):
    if not (ROBOTS / name).exists():
        pytest.skip(f"needs {name} in the folder that HARDWARE_GUARD_ROBOTS names")
    return ROBOTS / name
