"""The sim's controllers, with goals sent straight to them."""

import math

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from control_msgs.action import GripperCommand
from control_msgs.msg import JointTolerance

from support import files
from support.probe import answered, trajectory_goal, until

NAMES = [f"left_joint{i}" for i in range(1, 7)]
ZEROS = [0.0] * 6


def at(first):
    return [first, *files.HOME[1:]]


@pytest.fixture
def sim(make_cell):
    cell = make_cell().start_sim()
    cell.arm = cell.probe.action(cell.config.arms["left"].action)
    cell.send = lambda goal: answered(cell.arm.send_goal_async(goal))
    cell.probe.still(0.05)
    return cell


def history(probe):
    """Times and positions, one row for each distinct stamp."""
    rows = {(m.header.stamp.sec, m.header.stamp.nanosec): m.position for m in list(probe.states)}
    first = next(iter(rows))[0]
    return np.array([sec - first + nano * 1e-9 for sec, nano in rows]), np.array(
        list(rows.values())
    )


def test_its_limits_hold_whatever_it_is_sent(sim):
    for points in (
        [(0.1, [50.0] * 6)],
        [(0.0, [-2.0] * 6)],
        [(0.3, at(1), [80.0] * 6), (0.6, at(0), ZEROS)],
        [(0.01 * i, [(-1) ** i * 3.0] * 6) for i in range(1, 40)],
        [(1e-9, [1e8] * 6, ZEROS, [-1e8] * 6)],
    ):
        assert answered(sim.send(trajectory_goal(NAMES, *points)).get_result_async())
    grip = GripperCommand.Goal()
    grip.command.position = -5.0
    gripper = sim.probe.action(sim.config.arms["left"].gripper.action, GripperCommand)
    assert answered(answered(gripper.send_goal_async(grip)).get_result_async()).result.stalled
    times, positions = history(sim.probe)
    joints = [files.robot(files.shipped()).joints[name] for name in sim.probe.states[0].name]
    velocities = np.diff(positions, axis=0) / np.diff(times)[:, None]
    accelerations = np.diff(velocities, axis=0) / ((times[2:] - times[:-2]) / 2)[:, None]
    assert np.all(positions >= [joint.lower for joint in joints])
    assert np.all(positions <= [joint.upper for joint in joints])
    assert np.all(np.abs(velocities) <= [joint.velocity * 1.001 for joint in joints])
    assert np.abs(accelerations).max() <= 15 * 1.01
    assert (positions[:, 0].max(), np.abs(velocities[:, 0]).max()) == pytest.approx(
        (2.9, 2.5), abs=0.01
    )


def test_it_rejects_what_cannot_be_followed(sim):
    for names, points in (
        (NAMES[:5], [(1, ZEROS[:5])]),
        ([*NAMES[:5], NAMES[0]], [(1, ZEROS)]),
        ([*NAMES[:5], "other"], [(1, ZEROS)]),
        (NAMES, []),
        (NAMES, [(1, at(math.nan))]),
        (NAMES, [(1, at(math.inf))]),
        (NAMES, [(-1, at(1))]),
        (NAMES, [(2, at(1)), (1, at(0))]),
        (NAMES, [(1, at(1), [1e-6] * 6)]),
        (NAMES, [(1, ZEROS[:5])]),
    ):
        assert not sim.send(trajectory_goal(names, *points)).accepted
    assert sim.probe.still()["left_joint1"] == 0


@pytest.mark.parametrize(("tables", "peak"), [(0, 1.0), (1, 1.5), (2, 1.875)])
def test_it_interpolates_as_ros2_control_does(sim, tables, peak):
    goal = sim.send(trajectory_goal(NAMES[::-1], (1.0, at(0.3)[::-1], *[ZEROS] * tables)))
    assert answered(goal.get_result_async()).status == GoalStatus.STATUS_SUCCEEDED
    assert sim.probe.still()["left_joint1"] == pytest.approx(0.3)
    halfway = min(sim.probe.states, key=lambda state: abs(state.position[0] - 0.15))
    assert halfway.velocity[0] / 0.3 == pytest.approx(peak, rel=0.02)


def test_a_second_goal_preempts_and_a_cancel_holds(sim):
    first = sim.send(trajectory_goal(NAMES, (5, at(2)))).get_result_async()
    second = sim.send(trajectory_goal(NAMES, (5, at(-2))))
    assert (answered(first).status, answered(first).result.error_code) == (
        GoalStatus.STATUS_ABORTED,
        -1,
    )
    until(lambda: sim.probe.joints["left_joint1"] < -0.1)
    second.cancel_goal_async()
    ended = answered(second.get_result_async())
    assert (ended.status, ended.result.error_code) == (GoalStatus.STATUS_CANCELED, 0)
    assert -1 < sim.probe.still()["left_joint1"] < -0.1


def test_it_checks_the_tolerances_that_it_is_given(sim):
    tolerance = [JointTolerance(name=NAMES[0], position=0.05)]
    goal = sim.send(trajectory_goal(NAMES, (0.2, at(2)), path_tolerance=tolerance))
    assert answered(goal.get_result_async()).result.error_code == -4
