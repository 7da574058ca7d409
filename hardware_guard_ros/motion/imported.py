"""Takes in a trajectory planned elsewhere. A real controller checks almost none of this."""

import numpy as np

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.motion.asks import Points
from hardware_guard_ros.motion.robot import Arm
from hardware_guard_ros.motion.targets import columns
from hardware_guard_ros.motion.trajectory import Array, Trajectory

START_RAD = 0.01
AT_REST = 1.2e-7  # ros2_control's own test of the last velocity
SHORTEST_S = 1e-6
LARGEST = 1e6
SPACING_S = 0.05
FAITHFUL_RAD = 1e-3
STAY_S = 0.1


def adopt(arm: Arm, start: Array, given: Points) -> Trajectory:
    """In the arm's joint order, with velocities, from rest exactly where the arm is, to rest."""

    def bad(why: str) -> Refusal:
        return Refusal("invalid_arguments", f"Arm {arm.name}'s trajectory: {why}")

    order = columns(arm, given.joint_names)
    if left_out := [name for i, name in enumerate(arm.names) if i not in order]:
        raise bad(f"joint_names must have all of its joints, and lacks {', '.join(left_out)}.")

    def table(name: str, rows: list[list[float]], needed: bool) -> Array | None:
        if not (needed or any(rows)):
            return None
        for i, row in enumerate(rows):
            if len(row) != len(order):
                raise bad(f"point {i} has {len(row)} {name} for {len(order)} joints.")
        found: Array = np.array(rows, dtype=float)[:, np.argsort(order)]
        if np.abs(found).max() > LARGEST:
            raise bad(f"its {name} reach {np.abs(found).max():.3g}.")
        return found

    accelerations = table("accelerations", given.accelerations, False)
    velocities = table("velocities", given.velocities, accelerations is not None)
    positions, times = table("positions", given.positions, True), np.array(given.times, dtype=float)
    assert positions is not None
    if times[0] < 0 or 0 < times[0] < SHORTEST_S:
        raise bad(f"point 0 is at {times[0]:g} s; time_from_start begins at 0.")
    if len(late := np.flatnonzero(np.diff(times) < SHORTEST_S)):
        raise bad(f"time_from_start does not rise from point {late[0]} to point {late[0] + 1}.")
    if velocities is not None and np.abs(velocities[-1]).max() > AT_REST:
        raise bad("it must end at rest, with a last velocity of 0.")
    # A joint without limits may be given a whole turn away from where it is counted here.
    endless = np.isinf(arm.lower)
    positions += endless * np.round((start - positions[0]) / (2 * np.pi)) * 2 * np.pi
    if times[0] == 0:
        offset = start - positions[0]
        if np.abs(offset).max() > START_RAD:
            i = int(np.abs(offset).argmax())
            raise Refusal(
                "out_of_limits",
                f"Arm {arm.name}'s trajectory starts {abs(offset[i]):.3f} away from joint "
                f"{arm.names[i]}, which would jump. Plan again from read_state.",
            )
        if velocities is not None and np.abs(velocities[0]).max() > START_RAD:
            raise bad("it must start at rest, with a first velocity of 0.")
    tables = [positions, velocities, accelerations]
    if times[0] > 0 or len(times) == 1:
        times = np.concatenate([[0], np.maximum(times, STAY_S * (times[-1] == 0))])
        firsts = (start, 0 * start, 0 * start)
        tables = [
            t if t is None else np.vstack([f, t]) for f, t in zip(firsts, tables, strict=True)
        ]
    return _thinned(_from_rest(times, start, *tables))


def _thinned(whole: Trajectory) -> Trajectory:
    """Without the points that add nothing: a huge goal delays its own start."""
    keep = np.diff(whole.times // SPACING_S, prepend=-1) > 0
    keep[-1] = True
    if keep.all():
        return whole
    off = np.abs(whole.rows(keep).at(whole.times) - whole.positions).max(axis=1) > FAITHFUL_RAD
    stretch = np.cumsum(keep)
    return whole.rows(keep | np.isin(stretch, stretch[off]))


def _from_rest(times: Array, start: Array, *tables: Array | None) -> Trajectory:
    positions, velocities, accelerations = tables
    assert positions is not None
    if velocities is None:
        velocities = _fitted(times, positions)
    velocities[[0, -1]] = 0
    if accelerations is not None:
        accelerations[[0, -1]] = 0
    # What little the start is off fades out over the whole motion.
    zeros = np.zeros((2, len(start)))
    fade = Trajectory(times[[0, -1]], np.array([start - positions[0], 0 * start]), zeros, zeros)
    ends = positions[-1].copy()
    faded = fade.sample(times, 3)
    positions, velocities = positions + faded[0], velocities + faded[1]
    positions[-1], velocities[-1] = ends, 0
    return Trajectory(
        times,
        positions,
        velocities,
        None if accelerations is None else accelerations + faded[2],
    )


def _fitted(times: Array, positions: Array) -> Array:
    """For positions alone, whose corners no arm could turn: velocities that never overshoot one."""
    slopes = np.diff(positions, axis=0) / np.diff(times)[:, None]
    before, after = slopes[:-1], slopes[1:]
    velocities = np.zeros_like(positions)
    np.divide(2 * before * after, before + after, out=velocities[1:-1], where=before * after > 0)
    return velocities


def together(trajectories: dict[str, Trajectory]) -> dict[str, Trajectory]:
    """Those that end early hold their place, so that all end at once."""
    end_s, result = max(each.duration_s for each in trajectories.values()), {}
    for name, each in trajectories.items():
        held = [np.vstack([table, table[-1]]) for table in each.tables]
        early = end_s - each.duration_s > SHORTEST_S
        result[name] = Trajectory(np.append(each.times, end_s), *held) if early else each
    return result
