"""Any config is either usable, or refused with a message."""

import json
import os

import pytest
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from hardware_guard_ros import config as configs
from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.motion import assembly
from hardware_guard_ros.motion.planner import Planner
from hardware_guard_ros.motion.robot import Robot
from support import files
from support.damage import damaged

SEEDED = settings(
    max_examples=6 * int(os.environ.get("HARDWARE_GUARD_EXAMPLES", 25)),
    derandomize=True,
    deadline=None,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
BOX = {"center": [1.0, 1.0, 1.0], "size": [0.1, 0.1, 0.1], "rpy": [0.0, 0.0, 0.0]}
GOOD = files.shipped(
    http={"host": "127.0.0.1", "port": 8750, "names": ["guard"]},
    robot={"floor_z": 0.0, "packages": {"a": "."}, "collision_override": {"left_tool": [BOX]}},
    keep_out=[{"name": "post", **BOX}],
    workspace={"min": [-3.0, -3.0, -3.0], "max": [3.0, 3.0, 3.0]},
    stop_inputs=["/button", {"topic": "/door", "ok_values": [False], "timeout_s": 1.0}],
    limits={"max_session_s": 100.0, "speed_scale": 0.5, "clearance_m": 0.02},
    watch={"heartbeat_s": 0.25, "path_m": 0.02},
)
PIECES = [
    *(
        "arms",
        "a",
        "1",
        "2001-13-45",
        "0x",
        "0o9",
        "1_",
        ".inf",
        "=",
        "<<",
        "~",
        "\0",
        "\\U99999999",
    ),
    *(": ", "- ", "? ", ", ", "\n", "  ", "[", "]", "{", "}", '"', "&a ", "*a ", "|", "---\n"),
    *(f"!!{tag} " for tag in ("int", "float", "bool", "set", "omap", "binary", "timestamp", "x")),
    *("%YAML 1.1\n", "%YAML 1.3\n", "%YAML 2.0\n"),
]


def outcome(path):
    try:
        config = configs.load(path)
        if not config.robot.urdf:  # it would come from a topic
            return config
        return Planner(Robot(config, assembly.cell_urdf(config, {})))
    except SetupError as error:
        return str(error)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_good_config_with_any_part_damaged_loads_or_is_refused(tmp_path):
    assert isinstance(outcome(files.write(tmp_path, GOOD)), Planner)

    @SEEDED
    @given(damaged(GOOD))
    @example({**GOOD, "state_dir": "~nobody-at-all/state"})
    @example({**GOOD, "robot": {"urdf": "\0"}})
    @example({**GOOD, "robot": {"urdf": "\ud800"}})
    @example({**GOOD, "keep_out": [{**BOX, "name": "far", "center": [1.7e308, 0, 0]}]})
    def check(config):
        (tmp_path / "guard.yaml").write_text(json.dumps(config))
        assert outcome(tmp_path / "guard.yaml")

    check()


@pytest.mark.filterwarnings("ignore")
@settings(SEEDED, max_examples=5 * SEEDED.max_examples)
@given(pieces=st.lists(st.sampled_from(PIECES), max_size=10))
@example(pieces=["!!bool a"])
@example(pieces=["? [{a: 1}]\n: 1"])
def test_any_yaml_is_refused_with_a_message(tmp_path, pieces):
    (tmp_path / "guard.yaml").write_text("".join(pieces))
    with pytest.raises(SetupError, match=r"guard\.yaml"):
        configs.load(tmp_path / "guard.yaml")


def test_aliases_cannot_make_a_small_file_endless(tmp_path):
    lines = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 9)}]" for n in range(1, 14)]
    for text in ("\n".join(["k0: &k0 [1]", *lines]), "arms: &a {left: *a}"):
        (tmp_path / "guard.yaml").write_text(text)
        with pytest.raises(SetupError, match="aliases"):
            configs.load(tmp_path / "guard.yaml")


def test_a_file_with_no_end_is_refused(tmp_path):
    (tmp_path / "guard.yaml").symlink_to("/dev/zero")
    with pytest.raises(SetupError, match="larger than"):
        configs.load(tmp_path / "guard.yaml")
