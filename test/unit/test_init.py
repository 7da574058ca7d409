"""`init` from files and `check` offline, on the makers' own files where they are at hand."""

import json

import numpy as np
import pytest
from typer.testing import CliRunner

from hardware_guard_ros import config as configs
from hardware_guard_ros.cli import app
from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.motion.robot import Posture
from support import files, stand_ins

PANDA = "moveit_resources_panda_description/urdf/panda.urdf"
TROSSEN = "trossen_arm_description/urdf/stationary_ai.urdf"
APART = ["--base-pose", "left=0,0.45,0", "--base-pose", "right=0,-0.45,0,0,0,3.1416"]
SHIPPED = files.ROOT / "config" / "two_arms.urdf"
JTC = "joint_trajectory_controller/JointTrajectoryController"


def run(*arguments):
    """Its output, and its error."""
    result = CliRunner().invoke(app, list(map(str, arguments)), obj=[])
    assert isinstance(result.exception, SetupError | None), result.output
    return result.stdout, str(result.exception or "")


@pytest.fixture
def init(tmp_path):
    def written(source, name):
        if not isinstance(source, str) or source.endswith((".urdf", ".yaml")):
            return files.real(source) if isinstance(source, str) else source
        (tmp_path / name).write_text(source)
        return tmp_path / name

    def make(urdf, controllers, *options):
        urdf, controllers = written(urdf, "robot.urdf"), written(controllers, "controllers.yaml")
        text, error = run("init", "--urdf", urdf, "--controllers", controllers, *options)
        (tmp_path / "guard.yaml").write_text(text)
        config = configs.load(tmp_path / "guard.yaml") if text else None
        assert not (config and config.allow_live)
        return config, error

    return make


def controllers(**joints):
    manager = {"ros__parameters": {name: {"type": JTC} for name in joints}}
    own = {name: {"ros__parameters": {"joints": names}} for name, names in joints.items()}
    return json.dumps({"controller_manager": manager, **own})


def six(prefix):
    return [f"{prefix}joint{i}" for i in range(1, 7)]


def test_two_pandas_get_a_copy_of_the_urdf_each_where_they_are_said_to_stand(init, tmp_path):
    assert "--base-pose left=X,Y,Z" in init(PANDA, "controllers/dual_panda.yaml")[1]
    config, error = init(PANDA, "controllers/dual_panda.yaml", *APART)
    assert not error
    assert config.arms["right"].action == "/right_arm_controller/follow_joint_trajectory"
    robot = files.robot(configs.read_yaml(tmp_path / "guard.yaml"))
    posture = Posture(robot).set(robot.configuration({}))
    hands = [posture.tool(arm).translation for arm in robot.arms.values()]
    assert np.array(hands) == pytest.approx(
        np.array([[0.088, 0.45, 0.926], [-0.088, -0.45, 0.926]]), abs=1e-3
    )


@pytest.mark.parametrize(
    ("right", "cause"),
    [("0,0.45,0", "where arm"), ("0,-450,0", "metres"), ("0,-0.45,0,0,0,180", "radians")],
)
def test_a_base_pose_that_cannot_be_right_is_refused(tmp_path, right, cause):
    given = [
        "--urdf",
        files.real(PANDA),
        "--controllers",
        files.real("controllers/dual_panda.yaml"),
    ]
    assert cause in run("init", *given, *APART[:3], f"right={right}")[1]


def test_which_trossen_namespace_is_which_arm_is_never_guessed(init):
    config, error = init(TROSSEN, "controllers/trossen_dual_arm.yaml")
    assert config is None
    assert (
        "--rename trossen_arm_2/=follower_left_ or --rename trossen_arm_2/=follower_right_" in error
    )
    renames = [
        "--rename",
        "trossen_arm_1/=follower_right_",
        "--rename",
        "trossen_arm_2/=follower_left_",
    ]
    config, error = init(TROSSEN, "controllers/trossen_dual_arm.yaml", *renames)
    twice = [each.replace("right", "left") for each in renames]
    assert "would both drive" in init(TROSSEN, "controllers/trossen_dual_arm.yaml", *twice)[1]
    right = config.arms["right"]
    assert right.joints["trossen_arm_1/joint_3"] == "follower_right_joint_3"
    assert right.joint_states == ["/trossen_arm_1/joint_states"]
    assert right.tool_frame == "follower_right_ee_gripper_link"
    assert right.gripper.action == "/trossen_arm_1/gripper_controller/gripper_cmd"
    assert right.gripper.joint == "follower_right_left_carriage_joint"
    assert right.gripper.reported == "trossen_arm_1/left_carriage_joint"
    assert sorted(config.sim.parallel_grippers) == ["left", "right"]
    assert "collision_override" in error
    assert "link frame_link" in error


def test_frankas_repeated_key_is_merged_and_its_missing_meshes_are_named(init):
    config, error = init("franka/fr3.urdf", "controllers/franka_fr3.yaml")
    assert list(config.arms["arm"].joints) == [f"fr3_joint{i}" for i in range(1, 8)]
    assert (config.stop_inputs[0].field, config.stop_inputs[0].ok_values) == ("robot_mode", [1, 2])
    assert "robot.packages" in error
    assert error.count("package://franka_description") == 8


def test_two_frankas_with_the_same_names_are_told_apart_by_their_topics(init):
    namespaces = ["--namespace", "left", "--namespace", "right"]
    config, _ = init(stand_ins.franka(), "controllers/franka_fr3.yaml", *namespaces, *APART)
    assert config.arms["right"].joints["fr3_joint2"] == "right_fr3_joint2"
    assert config.state_topics == {
        "/left/franka/joint_states": ["left"],
        "/right/franka/joint_states": ["right"],
    }


def test_openarms_forward_controllers_are_no_arms(init):
    config, error = init(stand_ins.openarm(), "controllers/openarm_bimanual.yaml")
    assert not error
    example = configs.load(files.ROOT / "config" / "examples" / "openarm.yaml")
    for name, arm in example.arms.items():
        for key in ("action", "joints", "tool_frame", "gripper"):
            assert getattr(config.arms[name], key) == getattr(arm, key)


@pytest.mark.parametrize("prefix", ["", "ur_"])
def test_urs_launch_variable_is_read_off_the_urdf(init, prefix):
    config, _ = init(stand_ins.ur(prefix), "controllers/ur.yaml")
    (arm,) = config.arms.values()
    assert (next(iter(arm.joints)), arm.tool_frame) == (
        f"{prefix}shoulder_pan_joint",
        f"{prefix}tool0",
    )
    assert config.stop_inputs[0].topic == "/io_and_status_controller/safety_mode"


def test_two_urs_each_get_the_urdf_that_is_theirs(init, tmp_path):
    (tmp_path / "other.urdf").write_text(stand_ins.ur("right_"))
    given = (stand_ins.ur("left_"), "controllers/ur.yaml", "--urdf", tmp_path / "other.urdf")
    assert "--var tf_prefix=VALUE" in init(*given)[1]
    assert "no controller drives the arm in" in init(*given, "--var", "tf_prefix=left_")[1]
    config, _ = init(*given, "--namespace", "left", "--namespace", "right", *APART)
    assert [arm.urdf.name for arm in config.arms.values()] == ["robot.urdf", "other.urdf"]
    assert {"left_world", "right_world"} < files.robot(
        configs.read_yaml(tmp_path / "guard.yaml")
    ).links.keys()


@pytest.mark.parametrize("urdf", [PANDA, TROSSEN, "franka/fr3.urdf"])
@pytest.mark.parametrize("yaml", ["ur", "openarm_bimanual"])
def test_another_robots_urdf_gives_no_config(init, urdf, yaml):
    config, error = init(urdf, f"controllers/{yaml}.yaml")
    assert config is None
    assert any(option in error for option in ("--rename", "--var"))


def test_rival_controllers_must_be_chosen_between(init):
    yaml = controllers(plain=six("left_"), scaled=six("left_"), other=six("right_"))
    assert "/plain and /scaled drive the same joints" in init(SHIPPED, yaml)[1]
    config, error = init(SHIPPED, yaml, "--controller", "scaled", "--controller", "other")
    assert (error, config.arms["left"].action) == ("", "/scaled/follow_joint_trajectory")


def test_a_trajectory_controller_on_a_finger_is_no_arm(init):
    config, error = init(SHIPPED, controllers(a=six("left_"), b=six("right_"), c=["left_finger"]))
    assert (error, list(config.arms)) == ("", ["left", "right"])


def test_an_arm_with_no_controller_is_not_left_out_in_silence(init):
    assert "belong to no arm" in init(SHIPPED, controllers(a=six("left_")))[1]


def test_names_from_files_stay_text_in_the_config(init):
    odd = ["true", "a: b", "x\nallow_live: true"]
    urdf = stand_ins.robot(stand_ins.column([n.replace("\n", "&#10;") for n in odd], "1e3"))
    (arm,) = init(urdf, controllers(a=odd))[0].arms.values()
    assert (list(arm.joints), arm.tool_frame) == (odd, "1e3")


@pytest.mark.parametrize(
    ("yaml", "cause"),
    [
        ("a: [", "not valid YAML"),
        ("\n", "names no JointTrajectoryController"),
        ("a: &a {b: *a, c: *a, d: *a}", "limit"),
        (controllers(a=[]), "no `joints` parameter"),
        (controllers(a=["left_joint1", "left_jiont2"]), "did you mean 'left_joint2'"),
    ],
)
def test_a_bad_controller_file_names_its_fault(init, yaml, cause):
    config, error = init(SHIPPED, yaml)
    assert config is None
    assert cause in error


def test_check_passes_the_shipped_config_and_names_every_problem_of_a_bad_one(tmp_path):
    assert run("check", files.ROOT / "config" / "two_arms.yaml")[0].startswith("OK")
    bad = files.shipped(
        arms={"left": {"tool_frame": "left_tol"}, "right": {"gripper": {"joint": "thumb"}}},
        stop_inputs=[{"topic": "/a", "field": "date"}],
        tools={"find_block": {"type": "geometry_msgs/Posed"}},
        http={"tls": {"cert": "none", "key": "none"}},
    )
    error = run("check", files.write(tmp_path, bad))[1]
    for key in ("arms.left.tool_frame", "arms.right.gripper", "stop_inputs", "tools.", "http.tls"):
        assert f"\n  {key}" in error


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"base_pose": None}, "base_pose is needed"),
        ({"prefix": "left_"}, "a prefix each"),
        ({"joint_states": None}, None),
        ({"joint_states": ["/left/franka/joint_states"]}, "its own joint_states"),
    ],
)
def test_arms_with_like_urdfs_cannot_be_mixed_up(tmp_path, changes, cause):
    config = configs.read_yaml(files.ROOT / "config" / "examples" / "two_frankas.yaml")
    config["stop_inputs"] = []
    path = files.write(tmp_path, files.merged(config, {"arms": {"right": changes}}))
    text, error = run("check", path)
    assert cause in error if cause else "use --online" in text
