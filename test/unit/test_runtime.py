"""The control_msgs that are installed are the real package's, on the wire."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import files

HASHES = {
    "FollowJointTrajectory": "738ebcb7a2d7cfa42f9f1001cc99ce3a4383d1cfe508015d9be8485e4b1c66f6",
    "GripperCommand": "e17c0e644eccf14bea84a0a93e0977182872c2eb7873ca6694900059b46dbc84",
    "ParallelGripperCommand": "adfd3c1ebe8abc38ebcc0e454b6423d291d4010dd5697d14eca5b9be4726ae18",
}


@pytest.mark.skipif("ROS_DISTRO" in os.environ, reason="control_msgs comes from the ROS install")
@pytest.mark.parametrize("name", HASHES)
def test_the_type_hashes_are_the_real_ones(name):
    described = json.loads(Path(sys.prefix, f"share/control_msgs/action/{name}.json").read_text())
    found = {each["type_name"]: each["hash_string"] for each in described["type_hashes"]}
    assert found[f"control_msgs/action/{name}"] == f"RIHS01_{HASHES[name]}"


@pytest.mark.parametrize(
    ("python", "cxx", "word"), [("false", "c++", "Python 3.10"), (sys.executable, "none", "C++")]
)
def test_a_missing_prerequisite_gets_one_line(python, cxx, word):
    script = files.ROOT / "runtime" / "prerequisites.sh"
    env = {**os.environ, "CXX": cxx, "ROS_DISTRO": ""}
    result = subprocess.run(["sh", script, python], env=env, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n"), word in result.stderr) == (1, 1, True)
