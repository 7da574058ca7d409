"""What is refused for coming too close, and what close work is allowed."""

import math
from xml.etree import ElementTree

import coal
import numpy as np
import pytest

from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.motion import shapes
from support import files, robots
from support.cell import refused
from support.oracle import Oracle, drawn
from support.planning import DOWN, Desk, edited_urdf

SWING = {"left_joint1": 1.5}
INWARD = {"left": [-1.5708, 0.3, 1.3, 0, 1.5, 0], "right": [1.5708, 0.3, 1.3, 0, 1.5, 0]}
GRASP = {"arm": "left", "position": 0.012, "expect": [0.014, 0.016], "holding": 0.03}


def zone(center, size, name="zone"):
    return {"keep_out": [{"name": name, "center": center, "size": size}]}


@pytest.mark.parametrize("y", np.linspace(0.46, 0.56, 7).tolist())
def test_a_thin_obstacle_slips_between_no_samples(y):
    desk = Desk(limits={"clearance_m": 0.0005}, **zone([0.25, y, 0.35], [0.2, 1e-4, 1e-4], "wire"))
    with refused("collision", "keep-out zone wire", "% of the path", " mm"):
        desk.joints(left=SWING)


def test_the_elbow_is_checked_though_the_tool_is_far_away():
    with refused("collision", "left_elbow", "post"):
        Desk(**zone([-0.15, 0.35, 0.5], [0.02, 0.02, 0.02], "post")).joints(
            left={"left_joint2": -0.6}
        )


@pytest.mark.parametrize(
    ("changes", "targets", "words"),
    [
        ({}, INWARD, ("left_", "right_")),
        ({}, {"left": [0, 1.2, 1.57, 0, 0.4, 0]}, ("left_",)),
        ({}, {"left": [0, -0.3, 2.4, 0, 1.9, 0]}, ("left_",)),
        ({"robot": {"floor_z": 0.25}}, {"left": {"left_joint2": 0.5}}, ("the floor",)),
        ({"robot": {"floor_z": None}}, {"left": [0, 1.2, 1.57, 0, 0.4, 0]}, ("table",)),
        (
            {"workspace": {"min": [-1, -1, -1], "max": [1, 0.6, 1]}},
            {"left": SWING},
            ("max y wall",),
        ),
    ],
)
def test_each_kind_of_body_is_kept_clear_of(changes, targets, words):
    with refused("collision", *words):
        Desk(**changes).joints(**targets)


@pytest.mark.parametrize(("gap", "passes"), [(0.0205, True), (0.0195, False)])
def test_the_margin_is_exact_and_so_is_the_reported_clearance(gap, passes):
    top = 0.17 + 0.32 + 0.038  # of the elbow's cylinder, lying level
    desk = Desk(**zone([0, 0.52, top + gap + 0.05], [2, 0.2, 0.1]))
    if passes:
        assert desk.joints(left=SWING).closest.distance_m == pytest.approx(gap, abs=1e-4)
    else:
        with refused("collision", "19.5 mm apart", "0.5 mm inside"):
            desk.joints(left=SWING)


def test_two_arms_that_pass_close_are_slowed_until_skew_cannot_close_the_gap():
    desk = Desk(limits={"speed_scale": 1, "tool_speed_m_s": 3, "acceleration_rad_s2": 10})
    # The left hand backs away just ahead of the right one.
    desk.to("right", [0.3, -0.15, 0.2], DOWN)
    desk.to("left", [0.3, -0.02, 0.2], DOWN)
    start, offset = desk.scene, {"position": [0, 0.15, 0]}
    move = desk.do(
        "move_to_pose", targets={"left": offset, "right": offset}, relative=True, straight=True
    )
    oracle = Oracle(desk.robot.config)
    assert "slows down" in move.notes[0]
    for lag_s in (-0.05, 0.05):
        assert oracle.closer_than(oracle.rows(move, start, lag_s), 0.0195, roomy_only=True) is None


def test_a_plan_keeps_clear_of_all_the_space_that_another_request_may_take():
    desk = Desk()
    through = {"tool": "move_joints", "arguments": {"targets": {"left": INWARD["left"]}}}
    back = {"tool": "move_joints", "arguments": {"targets": {"left": "home"}}}
    others = {"req-1": desk.plan("run_sequence", steps=[through, back])}
    assert desk.joints(right=INWARD["right"])
    with refused("collision", "req-1"):
        desk.plan("move_joints", others, targets={"right": INWARD["right"]})
    assert desk.plan("move_joints", others, targets={"right": {"right_joint1": -1}})
    with refused("arm_busy", "left_tool"):
        desk.plan(
            "move_to_pose", others, targets={"right": {"position": [0, 0, 0]}}, frame="left_tool"
        )


def test_an_arm_inside_a_margin_moves_out_and_never_further_in():
    desk = Desk(**zone([0.3, 0.35, 0.305 - 0.05], [0.3, 0.3, 0.1]))  # 10 mm under the fingers
    with refused("collision", "may only move apart"):
        desk.to("left", [0, 0, -0.003], relative=True)
    assert desk.plan(
        "move_to_pose", targets={"left": {"position": [0.02, 0, 0]}}, relative=True, straight=True
    )
    desk.to("left", [0, 0, 0.05], relative=True, straight=True)
    with refused("collision"):
        desk.to("left", [0, 0, -0.05], relative=True, straight=True)


def test_an_arm_past_a_limit_moves_back_and_never_further():
    desk = Desk().at(left=[2.95, *files.HOME[1:]])
    assert desk.joints(left={"left_joint1": 2.92})
    assert desk.joints(left={"left_joint6": 0.3})
    with refused("out_of_limits", "left_joint1"):
        desk.joints(left={"left_joint1": 2.96})


def test_a_configured_pose_is_reached_at_its_own_clearance_and_no_other_is():
    assert "folded" in Desk().joints(left="rest").notes[0]
    with refused("collision"):
        Desk().joints(left=[0, -1.0, 2.4, 0, 1.71, 0])
    with refused("collision", "zone"):
        Desk(**zone([0.0, 0.35, 0.5], [0.02, 0.02, 0.02])).at(left="rest").joints(left="home")


def test_a_hand_comes_close_to_the_table_slowly_and_never_to_a_keep_out_zone():
    desk = Desk()
    desk.to("left", [0.3, 0.35, 0.15], DOWN)
    with refused("collision", "margin of 2.0 mm"):
        desk.to("left", [0.3, 0.35, 0.006])
    trajectory = desk.to("left", [0.3, 0.35, 0.008], straight=True).trajectories["left"]
    times = np.arange(0, trajectory.duration_s, 0.01)
    heights = np.array(
        [desk.tool("left", q).translation[2] - 0.005 for q in drawn(trajectory, times)]
    )
    speeds = -np.diff(heights) / 0.01
    assert speeds[heights[1:] < 0.02].max() <= 0.05
    assert speeds.max() > 0.1
    with refused("collision", "margin of 20.0 mm"):
        Desk(**zone([0.3, 0.35, 0.1], [0.3, 0.3, 0.2])).to("left", [0.3, 0.35, 0.215])


def test_what_a_gripper_holds_is_checked_until_it_is_released():
    desk = Desk()
    desk.do("set_gripper", **{**GRASP, "holding": [0.03, 0.03, 0.16]})
    with refused("collision", "what arm left holds"):
        desk.to("left", [0.3, 0.35, 0.07])
    desk.do("set_gripper", arm="left", position=0.0)
    assert "left" in desk.scene.holding
    assert desk.do("set_gripper", arm="left", position=0.04).expect == pytest.approx((0.038, 0.042))
    assert desk.to("left", [0.3, 0.35, 0.07])


def test_later_steps_are_checked_over_the_fingers_whole_range():
    def between_walls(**grip):
        walls = [
            {"name": "wall", "center": [0.3, 0.35 + y, 0.1], "size": [0.2, 0.01, 0.2]}
            for y in (-0.06, 0.06)
        ]
        lower = {"targets": {"left": {"position": [0.3, 0.35, 0.18]}}, "straight": True}
        steps = [
            {"tool": "set_gripper", "arguments": {"arm": "left", "position": 0, **grip}},
            {"tool": "move_to_pose", "arguments": lower},
        ]
        return Desk(keep_out=walls).plan("run_sequence", steps=steps)

    with refused("collision", "Step 2", "finger"):
        between_walls()
    assert between_walls(expect=[0, 0.002])


def test_fingers_do_not_open_into_things():
    desk = Desk(**zone([0.3, 0.41, 0.31], [0.1, 0.01, 0.03])).at(finger=0.0)
    with refused("collision", "as the fingers move"):
        desk.plan("set_gripper", arm="left", position=0.04)
    assert desk.plan("set_gripper", arm="left", position=0.02)


def stl(path, *boxes):
    """Boxes, each as its lowest and its highest corner, in one mesh."""
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    lines = ["solid mesh"]
    for ends in boxes:
        corners = [
            f"vertex {ends[i >> 2][0]} {ends[i >> 1 & 1][1]} {ends[i & 1][2]}" for i in range(8)
        ]
        for a, b, c, d in faces:
            for triangle in ((a, b, c), (a, c, d)):
                lines += [
                    "facet normal 0 0 0",
                    "outer loop",
                    *(corners[i] for i in triangle),
                    "endloop",
                    "endfacet",
                ]
    path.write_text("\n".join([*lines, "endsolid mesh\n"]))


def with_fixture(folder, filename):
    shape = f'<geometry><mesh filename="{filename}"/></geometry>'
    link = f'<link name="frame"><collision>{shape}</collision></link>'
    joint = '<joint name="mount" type="fixed"><parent link="world"/><child link="frame"/></joint>'
    return edited_urdf(folder, lambda root: root.extend(map(ElementTree.fromstring, (link, joint))))


def test_a_concave_fixture_blocks_only_where_it_is(tmp_path):
    posts = [((x, y, 0), (x + 0.02, y + 0.02, 1)) for x in (-0.4, 0.7) for y in (-0.7, 0.7)]
    stl(tmp_path / "frame.stl", *posts, ((0.1, 0.6, 0), (0.12, 0.62, 1)))
    desk = Desk(with_fixture(tmp_path, "frame.stl"))
    assert desk.joints(left={"left_joint1": -0.5})
    with refused("collision", "frame"):
        desk.joints(left=SWING)


def test_a_missing_collision_mesh_is_an_error_with_its_cure(tmp_path):
    config = with_fixture(tmp_path, "package://cell/frame.stl")
    with pytest.raises(
        SetupError, match=r"(?s)collision_override.*frame: package://cell/frame.stl"
    ):
        Desk(config)
    (tmp_path / "frame.stl").write_text("not a mesh")
    with pytest.raises(SetupError, match="not a mesh"):
        Desk(config, robot={"packages": {"cell": str(tmp_path)}})
    post = {"center": [0.1, 0.6, 0.5], "size": [0.02, 0.02, 1]}
    with refused("collision", "frame"):
        Desk(config, robot={"collision_override": {"frame": [post]}}).joints(left=SWING)


def test_a_robot_whose_meshes_are_all_absent_names_them():
    joints = [f"fr3_joint{i}" for i in range(1, 8)]
    arms = {"arm": {"action": "/arm", "joints": joints, "tool_frame": "fr3_link8"}}
    with pytest.raises(SetupError, match=r"(?s)link fr3_link0.*link fr3_link7"):
        Desk({"robot": {"urdf": str(files.real("franka/fr3.urdf"))}, "arms": arms})


def test_links_that_no_arm_accounts_for_are_an_error_until_parked():
    config = files.shipped(sim={"parallel_grippers": []})
    del config["arms"]["right"]
    with pytest.raises(SetupError, match=r"robot\.parked"):
        Desk(config)
    parked = {f"right_joint{i}": q for i, q in enumerate(INWARD["right"], 1)}
    with refused("collision", "right_"):
        Desk(config, robot={"parked": parked}).joints(left=INWARD["left"])


def test_an_srdf_adds_pairs_that_are_not_checked(tmp_path):
    links = ("shoulder", "upper_arm")
    pairs = "".join(
        f'<disable_collisions link1="left_{a}" link2="left_finger_{b}"/>'
        for a in links
        for b in "ab"
    )
    (tmp_path / "robot.srdf").write_text(f"<robot>{pairs}</robot>")
    assert Desk(robot={"srdf": str(tmp_path / "robot.srdf")}).joints(
        left=[0, -1.0, 2.4, 0, 1.71, 0]
    )


def test_the_pandas_close_wrist_blocks_only_real_contact(tmp_path):
    desk = Desk(robots.pandas(tmp_path))
    assert desk.joints(left={"left_joint7": -2, "left_joint6": 2.5, "left_joint5": 1})
    with refused("collision", "left_link5"):
        desk.joints(left={"left_joint6": 0.0, "left_joint7": 2.3})
    with refused("out_of_limits", "2.8973"):
        desk.joints(left={"left_joint1": 2.93})


def test_prismatic_and_continuous_joints(tmp_path):
    def edit(root):
        root.find("joint[@name='left_joint6']").set("type", "continuous")
        rail = root.find("joint[@name='left_joint1']")
        rail.set("type", "prismatic")
        rail.find("axis").set("xyz", "1 0 0")

    desk = Desk(edited_urdf(tmp_path, edit), **zone([0.7, 0.35, 0.4], [0.001, 0.1, 0.1]))
    desk.at(left=[*files.HOME[:5], 3.0])
    end = (
        desk.joints(left={"left_joint6": -3.0, "left_joint1": 0.1})
        .trajectories["left"]
        .positions[-1]
    )
    assert (end[0], end[5]) == pytest.approx((0.1, math.tau - 3))
    with refused("collision"):
        desk.joints(left={"left_joint1": 1.0})
    with refused("out_of_limits", "radians"):
        desk.joints(left={"left_joint6": 90})


def test_a_plan_over_its_time_budget_is_refused():
    with refused("too_large", "planning_s"):
        Desk(limits={"planning_s": 1e-9}).joints(left=SWING)


def test_a_finely_drawn_cone_still_gets_a_hull_that_holds_it():
    angles = np.linspace(0, math.tau, 600, endpoint=False)
    rim = np.stack([0.05 * np.cos(angles), 0.05 * np.sin(angles), 0 * angles], axis=1)
    here = shapes.placed((0, 0, 0))
    cone = shapes.hull(np.vstack([rim, [0, 0, 0.1]]), here)
    assert 0 < cone.pad_m < 0.001
    for point in rim[::7]:
        probe = (
            coal.Sphere(1e-6),
            shapes.placed(point),
            coal.DistanceRequest(),
            coal.DistanceResult(),
        )
        assert coal.distance(cone.solid, here, *probe) <= cone.pad_m


def test_a_held_thing_cannot_begin_inside_something():
    desk = Desk(**zone([0.3, 0.55, 0.3], [0.3, 0.004, 0.6], "wall"))
    for size, word in (([0.02, 0.5, 0.02], "wall"), (5, "holding")):
        with refused("collision", word, "when it is gripped"):
            desk.plan("set_gripper", **{**GRASP, "holding": size})


def test_lifting_a_thing_off_the_table_does_not_hide_the_closest_approach():
    desk = Desk()
    desk.to("left", [0.3, 0.35, 0.015], DOWN)
    desk.do("set_gripper", **GRASP)
    assert desk.to("left", [0, 0, 0.05], relative=True).closest.distance_m == pytest.approx(
        0.01, abs=1e-3
    )
    with refused("collision", "stop 3 mm above"):
        desk.to("left", [0, 0, -0.05], relative=True)


def test_what_a_waiting_grasp_will_hold_is_part_of_its_space():
    desk = Desk()
    rod = {"req-1": desk.plan("set_gripper", **{**GRASP, "holding": [0.02, 1.2, 0.02]})}
    inward = {"right": {"right_joint1": 1.0}}
    assert desk.plan("move_joints", targets=inward)
    with refused("collision", "what arm left holds", "req-1"):
        desk.plan("move_joints", rod, targets=inward)
