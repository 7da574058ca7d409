"""`init --online` and `check --online`, on a running robot."""

import re

from control_msgs.action import GripperCommand
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.action import ActionServer
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Bool, UInt8

from hardware_guard_ros import config as configs
from support import files
from support.probe import QOS, until

BARE = {"left": {"gripper": None}, "right": {"gripper": None}}


def test_a_config_from_the_graph_guards_that_robot(make_cell):
    cell = make_cell().start_sim()
    cell.probe.node.create_publisher(Bool, "/estop", QOS["latched"]).publish(Bool(data=False))
    made = cell.cli("init", "--online")
    assert made.returncode == 0, made.stderr
    (cell.folder / "made.yaml").write_text(made.stdout)
    written = configs.load(cell.folder / "made.yaml")
    assert not written.allow_live
    assert [each.topic for each in written.stop_inputs] == ["/estop"]
    for name, arm in cell.config.arms.items():
        for key in ("action", "joints", "tool_frame", "gripper"):
            assert getattr(written.arms[name], key) == getattr(arm, key)
        assert written.arms[name].poses["start"] == files.HOME

    cell.raw = {**configs.read_yaml(cell.folder / "made.yaml"), "http": cell.raw["http"]}
    cell.configure(allow_live=True)
    checked = cell.cli("check", cell.path, "--online")
    assert checked.returncode == 0, checked.stderr
    assert re.search(r"left_joint3 +\d+ Hz, .*noise 0.00000 \(still_rad 0.02\)", checked.stdout)
    assert "clear; from /probe (reliable, transient_local)" in checked.stdout
    assert "ParallelGripperCommand from /hardware_guard_sim" in checked.stdout
    assert not cell.probe.goals
    cell.start_gateway().await_inputs().open()
    done = cell.do("move_joints", targets={"left": {"left_joint1": 0.1}})
    assert done["state"] == "succeeded"


def test_check_names_every_problem_with_its_key(make_cell):
    cell = make_cell(arms=BARE).start_faulty()
    cell.misbehave(noise_rad=0.01)
    node = cell.probe.node
    node.create_publisher(UInt8, "/estop", 1)
    node.create_publisher(Bool, "/held", QOS["latched"]).publish(Bool(data=True))
    node.create_publisher(Clock, "/clock", 1)
    states = [KeyValue(key="left_arm.state", value="inactive")]
    report = DiagnosticStatus(name="controller_manager: Controllers Activity", values=states)
    manager = node.create_publisher(DiagnosticArray, "/diagnostics", 1)
    node.create_timer(0.2, lambda: manager.publish(DiagnosticArray(status=[report])))
    joints = {
        "mistyped": "right_joint1",
        **{f"right_joint{i}": f"right_joint{i}" for i in range(2, 7)},
    }
    gripper = {"action": "/no/gripper", "joint": "right_finger"}
    cell.configure(
        stop_inputs=["/held", "/absent"],
        on_stop=["/no/halt"],
        arms={"right": {"joints": joints, "gripper": gripper}},
    )
    checked = cell.cli("check", cell.path, "--online")
    assert checked.returncode == 1
    for pattern in (
        r"arms.left.action: .* is inactive",
        r"arms.right.gripper.action: nothing serves it",
        r"on_stop.*\(/no/halt\)",
        r"joint_states: no new.*\(right: right_finger\)",
        r"watch.still_rad: .*left_joint1",
        r"carries std_msgs/msg/UInt8.*\(/estop\)",
        r"says stop.*\(/held\)",
        r"Start its publisher \(/absent\)",
        r"/clock stands still",
    ):
        assert re.search(pattern, checked.stderr), checked.stderr
    assert not cell.probe.goals


def test_check_finds_swapped_grippers_and_a_urdf_that_is_not_the_robots(make_cell):
    cell = make_cell(arms=BARE).start_sim()
    node = cell.probe.node
    node.declare_parameter("joint", "right_finger")
    ActionServer(node, GripperCommand, "/a/gripper_cmd", lambda _: None)
    text = cell.config.robot.urdf.read_text().replace('xyz="0 0.35 0"', 'xyz="0 0.36 0"')
    (cell.folder / "old.urdf").write_text(text)
    gripper = {"action": "/a/gripper_cmd", "joint": "left_finger"}
    until(lambda: cell.probe.joints)
    cell.configure(robot={"urdf": "old.urdf"}, arms={"left": {"gripper": gripper}})
    checked = cell.cli("check", cell.path, "--online")
    assert "arms.left.gripper.action: it drives right_finger" in checked.stderr
    assert "joints left_mount stand elsewhere" in checked.stdout


def test_the_sim_leaves_a_domain_that_has_a_robot(make_cell):
    cell = make_cell(arms=BARE).start_faulty()
    until(lambda: cell.probe.joints)
    done = cell.cli("sim", cell.path)
    assert (done.returncode, "ROS_DOMAIN_ID of its own" in done.stderr) == (1, True)


def test_check_leaves_a_motion_under_way_alone(live):
    request = live.in_mid_motion(speed=0.25)
    assert "Let the arm rest" in live.cli("check", live.path, "--online").stderr
    assert live.wait(request)["state"] == "succeeded"


def test_with_no_robot_init_says_so(make_cell):
    done = make_cell().cli("init", "--online")
    assert (done.returncode, done.stdout) == (1, "")
    assert "ROS_DOMAIN_ID" in done.stderr
