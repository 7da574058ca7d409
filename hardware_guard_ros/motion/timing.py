"""Jerk-limited timing along a path, from rest to rest, under a speed limit that may vary."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from ruckig import InputParameter, Ruckig
from ruckig import Trajectory as Profile

from hardware_guard_ros.motion.trajectory import Trajectory

RAMP_S = 0.1  # from no acceleration to full
SHORTEST_PHASE_S = 1e-6


def time_path(edges: Sequence[float], speeds: Sequence[float], acceleration: float) -> Trajectory:
    """Distance along the path against time. `speeds[i]` holds from `edges[i]` to `edges[i + 1]`.

    A point stands wherever the jerk changes, so a controller's quintic redraws the curve exactly.
    """
    lengths = [end - start for start, end in pairwise(edges)]
    passing = [0.0, *(min(pair) for pair in pairwise(speeds)), 0.0]
    for i in reversed(range(len(lengths))):
        passing[i] = min(passing[i], _reachable(passing[i + 1], lengths[i], acceleration))
    for i, length in enumerate(lengths):
        passing[i + 1] = min(passing[i + 1], _reachable(passing[i], length, acceleration))

    rows, now = [(0.0, edges[0], 0.0, 0.0)], 0.0
    planner, ask, answer = Ruckig(1), InputParameter(1), Profile(1)
    ask.max_acceleration, ask.max_jerk = [acceleration], [acceleration / RAMP_S]
    for i, speed in enumerate(speeds):
        ask.current_position, ask.target_position = [edges[i]], [edges[i + 1]]
        ask.current_velocity, ask.target_velocity = [passing[i]], [passing[i + 1]]
        ask.max_velocity = [speed]
        planner.calculate(ask, answer)
        phases = answer.profiles[0][0]
        for span, *state in zip(phases.t, phases.p[1:], phases.v[1:], phases.a[1:], strict=True):
            now += span
            if span > SHORTEST_PHASE_S:
                rows.append((now, state[0], state[1], state[2]))
    rows[-1] = (now, edges[-1], 0.0, 0.0)
    table = np.array(rows)
    return Trajectory(table[:, 0], table[:, 1:2], table[:, 2:3], table[:, 3:4])


def _reachable(speed: float, length: float, acceleration: float) -> float:
    """The highest speed that can surely be reached from `speed`, or shed to it, within `length`."""
    half = acceleration * RAMP_S / 2
    return max(speed, math.sqrt((speed - half) ** 2 + 2 * acceleration * length) - half)
