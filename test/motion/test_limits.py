"""The curve that a controller draws through the points keeps every limit."""

import numpy as np
import pytest

from hardware_guard_ros.errors import Refusal, SetupError
from hardware_guard_ros.motion.timing import time_path
from support import files
from support.cell import refused
from support.oracle import drawn
from support.planning import DOWN, Desk

NAMES = [f"left_joint{i}" for i in range(1, 7)]
ZEROS = [0.0] * 6
DT = 0.002


def assert_within_limits(desk, move, speed=1.0):
    for name, trajectory in move.trajectories.items():
        arm = desk.robot.arms[name]
        q = drawn(trajectory, np.arange(-DT, trajectory.duration_s + 3 * DT, DT))
        assert np.all((q >= arm.lower - 1e-4) & (q <= arm.upper + 1e-4))
        assert np.all(np.abs(np.diff(q, axis=0)) / DT <= arm.velocity * speed * 1.001)
        assert np.all(np.abs(np.diff(q, 2, axis=0)) / DT**2 <= arm.acceleration * 1.001)
        tool = np.array([desk.tool(name, each).translation for each in q[::5]])
        assert np.linalg.norm(np.diff(tool, axis=0), axis=1).max() / (5 * DT) <= 0.5 * speed * 1.001
        assert not trajectory.velocities[-1].any()
        assert np.diff(trajectory.times).min() > 1e-7


def test_random_motions_keep_every_limit():
    random, planned = np.random.default_rng(0), 0
    for scale in (0.25, 1.0):
        desk = Desk(limits={"speed_scale": scale})
        for _ in range(12):
            size, speed = 10 ** random.uniform(-4, 0.2), random.choice([1.0, 0.6])
            joints = {
                arm: (files.HOME + size * random.uniform(-1, 0.3, 6)).tolist()
                for arm in ("left", "right")
            }
            offset = {"left": {"position": (size * random.uniform(-0.1, 0.1, 3)).tolist()}}
            for tool, arguments in (
                ("move_joints", {"targets": joints}),
                ("move_to_pose", {"targets": offset, "relative": True, "straight": True}),
            ):
                try:
                    (move,) = desk.plan(tool, speed=float(speed), **arguments).steps
                except Refusal:
                    continue
                planned += 1
                assert_within_limits(desk, move, speed)
    assert planned > 40


def test_timing_never_turns_back_or_passes_a_cap():
    random = np.random.default_rng(0)
    for _ in range(300):
        count = random.integers(1, 8)
        edges = np.cumsum([0, *10 ** random.uniform(-4, 0, count)]).tolist()
        speeds = (10 ** random.uniform(-2, 0.5, count)).tolist()
        timing = time_path(edges, speeds, 2.0)
        times = np.linspace(0, timing.duration_s, 400)
        at, speed = timing.at(times)[:, 0], timing.at(times, 1)[:, 0]
        assert speed.min() > -1e-6
        assert np.all(speed <= np.array(speeds)[np.searchsorted(edges[1:-1], at)] + 1e-5)
        assert at[-1] == pytest.approx(edges[-1])


def test_a_motion_to_where_the_arm_is_stays_there():
    trajectory = Desk().joints(left="home").trajectories["left"]
    assert np.allclose(trajectory.positions, files.HOME)
    assert trajectory.duration_s > 0


def test_moveits_joint_limits_tighten_the_urdfs(tmp_path):
    path = tmp_path / "joint_limits.yaml"
    path.write_text("""
default_velocity_scaling_factor: 0.1
joint_limits:
  left_joint1:
    {has_velocity_limits: true, max_velocity: 1, has_acceleration_limits: true,
     max_acceleration: 5e-1, has_position_limits: true, min_position: -1, max_position: 1}
  left_joint2:
    {has_velocity_limits: true, max_velocity: 99,
     has_acceleration_limits: false, max_acceleration: 0}
""")
    desk = Desk(robot={"joint_limits": str(path)})
    arm = desk.robot.arms["left"]
    assert [*arm.velocity[:2], *arm.acceleration[:2]] == [0.25, 0.625, 0.5, 2.0]
    assert_within_limits(desk, desk.joints(left={"left_joint1": 0.9}))
    with refused("out_of_limits"):
        desk.joints(left={"left_joint1": 1.1})
    path.write_text("joint_limits: {joint1: {max_velocity: 1}}")
    with pytest.raises(SetupError, match="no joint 'joint1'"):
        Desk(robot={"joint_limits": str(path)})


def at(first):
    return [first, *files.HOME[1:]]


def point(seconds, positions, velocities=(), accelerations=()):
    tables = {"positions": positions, "velocities": velocities, "accelerations": accelerations}
    return {"time_from_start": seconds, **{name: list(row) for name, row in tables.items()}}


def follow(desk, *points, names=NAMES, **more):
    given = {"joint_names": names, "points": list(points), **more}
    return desk.plan("follow_trajectory", trajectories={"left": given}).steps[0]


@pytest.mark.parametrize(
    ("points", "more", "code", "word"),
    [
        ([point(9, at(3.0))], {}, "out_of_limits", "left_joint1"),
        ([point(1, at(np.nan))], {}, "invalid_arguments", "finite"),
        ([point(1, at(np.inf))], {}, "invalid_arguments", "finite"),
        ([point(1, at(0.1), [np.nan] * 6)], {}, "invalid_arguments", "finite"),
        ([point(1, at(0.1))], {"names": [NAMES[0], *NAMES[:5]]}, "invalid_arguments", "twice"),
        ([point(1, at(0.1))], {"names": [*NAMES[:5], "elbow"]}, "invalid_arguments", "elbow"),
        ([point(1, at(0.1)[:5])], {"names": NAMES[:5]}, "invalid_arguments", "left_joint6"),
        ([point(1, at(0.1)[:5])], {}, "invalid_arguments", "5 positions"),
        ([point(1, at(0.1), [1e-6] * 6)], {}, "invalid_arguments", "at rest"),
        (
            [point(0, at(0), [0.5] * 6), point(1, at(0.1), ZEROS)],
            {},
            "invalid_arguments",
            "start at rest",
        ),
        ([point(0, at(0.3)), point(1, at(0.4))], {}, "out_of_limits", "jump"),
        (
            [point(1, at(0.1))],
            {"header": {"stamp": {"sec": 5, "nanosec": 0}}},
            "invalid_arguments",
            "stamp",
        ),
        ([point(-1, at(0.1))], {}, "invalid_arguments", "begins at 0"),
        ([point({"sec": -1, "nanosec": 0}, at(0.1))], {}, "invalid_arguments", "begins at 0"),
        ([point(1, at(0.1)), point(1, at(0.2))], {}, "invalid_arguments", "does not rise"),
        ([point(1, at(0.1), ZEROS), point(2, at(0.2))], {}, "invalid_arguments", "0 velocities"),
        ([], {}, "invalid_arguments", "points"),
        ([point(1e12, at(0.1))], {}, "out_of_limits", "max_motion_s"),
        ([point(1e-5, at(0.1), [1e5] * 6), point(50, at(0), ZEROS)], {}, "out_of_limits", "joint"),
        # Both points are within the limit of 2.9, and the cubic between them is not.
        (
            [point(4, at(2.7), [1.2, *ZEROS[1:]]), point(8, at(2.7), ZEROS)],
            {},
            "out_of_limits",
            "curve",
        ),
    ],
)
def test_every_bad_trajectory_is_refused(points, more, code, word):
    with refused(code, word):
        follow(Desk(), *points, **more)


def test_the_curve_is_checked_and_not_only_its_points():
    desk = Desk(keep_out=[{"name": "post", "center": [0.05, 0.66, 0.4], "size": [0.02, 0.02, 0.2]}])
    assert follow(desk, point(3, at(0.9), ZEROS), point(6, at(0.9), ZEROS))
    with refused("collision", "post"):
        follow(desk, point(3, at(0.9), [1.0, *ZEROS[1:]]), point(6, at(0.9), ZEROS))


@pytest.mark.parametrize("tables", [0, 1, 2])
def test_a_trajectory_keeps_its_timing_or_is_slowed_evenly_and_says_so(tables):
    desk, rest = Desk(), [ZEROS] * tables

    def run(seconds):
        first = point({"sec": 0, "nanosec": 0}, at(0.004)[::-1], *rest)
        return follow(
            desk,
            first,
            point(seconds, at(0.8)[::-1], *rest),
            names=NAMES[::-1],
            header={"stamp": {"sec": 0}},
        )

    easy, hasty = run(5), run(0.2)
    assert (easy.duration_s, easy.notes) == (5, ())
    assert "slowed evenly" in hasty.notes[0]
    assert hasty.duration_s < 3
    for move in (easy, hasty):
        assert_within_limits(desk, move)
        assert move.trajectories["left"].positions[[0, -1], 0].tolist() == pytest.approx([0, 0.8])


def test_positions_alone_are_followed_without_overshoot_and_arms_end_together():
    desk = Desk()
    left = {
        "joint_names": NAMES,
        "points": [point(1, at(0.5)), point(1.2, at(0.52)), point(3, at(0.1))],
    }
    right = {
        "joint_names": [name.replace("left", "right") for name in NAMES],
        "points": [point(1, at(-0.1))],
    }
    (move,) = desk.plan("follow_trajectory", trajectories={"left": left, "right": right}).steps
    assert_within_limits(desk, move)
    assert move.trajectories["left"].positions[:, 0].max() == pytest.approx(0.52)
    assert move.trajectories["left"].duration_s == pytest.approx(
        move.trajectories["right"].duration_s
    )


def test_a_trajectory_that_ends_near_the_table_is_slowed_for_it():
    desk = Desk()
    start = desk.scene
    desk.to("left", [0.3, 0.35, 0.012], DOWN)
    end, desk.scene = desk.scene.positions["left"].tolist(), start
    trajectory = follow(desk, point(2, end, ZEROS)).trajectories["left"]
    times = np.arange(0, trajectory.duration_s, 0.01)
    heights = np.array(
        [desk.tool("left", q).translation[2] - 0.005 for q in drawn(trajectory, times)]
    )
    assert (-np.diff(heights) / 0.01)[heights[1:] < 0.02].max() <= 0.05


def test_a_dense_trajectory_loses_only_the_points_that_add_nothing():
    desk, times = Desk(), np.linspace(0, 4, 4001)
    sway = 0.1 * (1 - np.cos(times * np.pi / 2))
    points = [point(t, at(q)) for t, q in zip(times.tolist(), sway.tolist(), strict=True)]
    trajectory = follow(desk, *points).trajectories["left"]
    assert len(trajectory.times) < 200
    assert drawn(trajectory, times)[:, 0] == pytest.approx(sway, abs=1e-5)
    points[2017]["positions"][0] = 3.0
    with refused("out_of_limits", "left_joint1"):
        follow(desk, *points)
    points[2017]["positions"][0] = 1.5
    with refused("out_of_limits", "of left_joint1 at 2.0"):
        follow(desk, *points)
