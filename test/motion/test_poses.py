"""move_to_pose, and the tracking of an arm along its path."""

import numpy as np
import pinocchio as pin
import pytest

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.motion.tracking import Straying, Tracker
from hardware_guard_ros.motion.trajectory import Trajectory
from support import files, robots
from support.cell import refused
from support.oracle import drawn
from support.planning import Desk

QUARTER_ABOUT_Z = [0, 0, 0.7071, 0.7071]


@pytest.mark.parametrize(
    ("position", "more", "expected"),
    [
        ([0.35, 0.3, 0.2], {}, [0.35, 0.3, 0.2]),
        ([0.35, 0.6, 0.2], {"frame": "right_base"}, [0.35, 0.25, 0.2]),
        ([0.02, 0, 0.05], {"relative": True}, [0.32, 0.35, 0.37]),
        ([0.02, 0, 0.05], {"relative": True, "frame": "left_tool"}, [0.28, 0.35, 0.27]),
    ],
)
def test_a_position_is_read_in_its_frame_and_the_orientation_kept(position, more, expected):
    desk = Desk()
    before = desk.tool("left").rotation.copy()
    desk.to("left", position, **more)
    assert desk.tool("left").translation == pytest.approx(expected, abs=1e-5)
    assert desk.tool("left").rotation == pytest.approx(before, abs=1e-5)


@pytest.mark.parametrize(("frame", "turn"), [(None, -np.pi / 2), ("left_tool", np.pi / 2)])
def test_a_relative_orientation_turns_about_the_frames_axes(frame, turn):
    desk = Desk()
    desk.to("left", None, QUARTER_ABOUT_Z, relative=True, frame=frame)
    assert desk.scene.positions["left"] == pytest.approx([*files.HOME[:5], turn], abs=1e-3)


def test_a_straight_move_keeps_the_tool_on_its_line():
    desk = Desk()
    start, end = desk.tool("left").translation.copy(), np.array([0.45, 0.05, 0.15])
    trajectory = desk.to("left", end.tolist(), straight=True).trajectories["left"]
    points = [
        desk.tool("left", q).translation
        for q in drawn(trajectory, np.arange(0, trajectory.duration_s, 0.01))
    ]
    along = (end - start) / np.linalg.norm(end - start)
    assert np.linalg.norm(np.cross(points - start, along), axis=1).max() < 1e-4


@pytest.mark.parametrize("make", [robots.shipped, robots.pandas, robots.trossen])
def test_a_nearby_pose_is_reached_in_a_nearby_posture(make, tmp_path):
    desk, random, solved = Desk(make(tmp_path)), np.random.default_rng(0), 0
    arm, solver, start = (
        desk.robot.arms["left"],
        desk.planner.solvers["left"],
        desk.scene.positions["left"],
    )
    for _ in range(100):
        known = (start + random.uniform(-0.5, 0.5, len(start))).clip(arm.lower, arm.upper)
        try:
            found = solver.reach(start, target := solver.pose(known))
        except Refusal:
            continue
        solved += 1
        assert np.linalg.norm(pin.log6(solver.pose(found).actInv(target)).vector) < 2e-3
        assert np.abs(found - start).max() < 0.9
    assert solved >= 98


def test_a_pose_out_of_reach_or_behind_a_flip_is_refused():
    with refused("unreachable", "misses by"):
        Desk().to("left", [1.5, 0.35, 0.3])
    desk = Desk().at(left=[0, 0.3, 1.2, 0, 0.02, 0])
    aside = pin.SE3ToXYZQUAT(desk.tool("left", np.array([0, 0.3, 1.2, 1.5, 0.05, -1.5]))).tolist()
    for straight in (False, True):
        with refused("unreachable", "flip"):
            desk.to("left", aside[:3], aside[3:], straight=straight)


@pytest.mark.parametrize(
    ("target", "more", "word"),
    [
        ({"position": [0.3, 0.3]}, {}, "position"),
        ({"position": [300, 350, 200]}, {}, "100"),
        ({"orientation": [0, 0, 0, 0]}, {}, "unit quaternion"),
        ({}, {}, "give a position"),
        ({"position": [0, 0, 0]}, {"frame": "left_tol"}, "left_tool"),
    ],
)
def test_a_bad_pose_names_its_cause(target, more, word):
    with refused("invalid_arguments", word):
        Desk().plan("move_to_pose", targets={"left": target}, **more)


def test_a_step_of_a_sequence_takes_no_apply_and_no_sequence():
    for step, word in (
        (
            {"tool": "move_joints", "arguments": {"targets": {"left": "home"}, "apply": True}},
            "apply",
        ),
        ({"tool": "run_sequence", "arguments": {}}, "move_joints"),
    ):
        with refused("invalid_arguments", "steps.0", word):
            Desk().plan("run_sequence", steps=[step])


def tracker(desk, trajectory):
    return Tracker(
        trajectory,
        Straying(desk.planner.bodies, desk.robot.arms["left"], desk.planner.posture),
        0.02,
        None,
    )


def test_lag_along_the_path_is_no_distance_from_it_and_a_step_aside_is():
    desk = Desk()
    trajectory = desk.joints(left={"left_joint1": 1.0}).trajectories["left"]
    follower, times = tracker(desk, trajectory), np.arange(0, 1, 0.004)
    for time, q in zip(times, drawn(trajectory, times), strict=True):
        place = follower.locate(q, [0.0] * 6)
        assert place.earliest_s <= time <= place.latest_s
        assert place.off_path_m < 1e-9
    q[2] += 0.05  # at the elbow, 0.35 m from the fingers
    assert follower.locate(q, [0.0] * 6).off_path_m == pytest.approx(0.018, abs=0.003)


def test_a_path_that_comes_back_on_itself_is_followed_to_its_end():
    desk, zeros = Desk(), np.zeros((3, 6))
    corners = np.array([files.HOME, [1.0, *files.HOME[1:]], files.HOME])
    trajectory = Trajectory(np.array([0.0, 3, 6]), corners, zeros, zeros).at_most(0.1)
    follower, times = tracker(desk, trajectory), np.arange(0, 6, 0.01)
    for time, q in zip(times, drawn(trajectory, times), strict=True):
        place = follower.locate(q, [0.0] * 6)
        assert place.earliest_s - 0.03 <= time <= place.latest_s + 0.03
    assert place.earliest_s > 5
