"""How fast a path may be taken: the limits of the joints, of the tool, and of a close hand."""

from collections.abc import Mapping, Sequence
from itertools import groupby, pairwise

import numpy as np
import pinocchio as pin

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.motion.bodies import Bodies
from hardware_guard_ros.motion.clearance import Slow
from hardware_guard_ros.motion.robot import Arm, past_limit
from hardware_guard_ros.motion.sweep import Sweep
from hardware_guard_ros.motion.trajectory import Array, Trajectory

OVERSHOOT = 1e-4
SAMPLE_M = 0.08  # of the fastest link's greatest travel
BETWEEN_SAMPLES = 1.01
LEVELS_PER_DOUBLING = 2


def check_positions(arm: Arm, curve: Trajectory) -> None:
    """A joint that starts past a limit may come back, and go no further."""
    low, high = curve.bounds(0)
    start = curve.positions[0]
    excess = np.maximum(np.minimum(arm.lower, start) - low, high - np.maximum(arm.upper, start))
    if excess.max() > OVERSHOOT:
        segment, i = np.unravel_index(excess.argmax(), excess.shape)
        value = high[segment, i] if high[segment, i] > arm.upper[i] else low[segment, i]
        raise Refusal(
            "out_of_limits",
            f"Arm {arm.name}, {curve.times[segment + 1]:.2f} s along the curve that the controller "
            f"would draw: {past_limit(arm.joints[i], float(value))}",
        )


def joint_excess(arm: Arm, curve: Trajectory) -> tuple[float, str]:
    """By what factor the curve must be slowed for the joints' limits, and where."""
    needs = np.array([curve.peaks(1) / arm.velocity, np.sqrt(curve.peaks(2) / arm.acceleration)])
    kind, segment, joint = np.unravel_index(needs.argmax(), needs.shape)
    what = ("speed", "acceleration")[kind]
    return float(needs.max()), f"the {what} of {arm.names[joint]} at {curve.times[segment]:.2f} s"


class Speeds:
    """Of each arm's tool point and hand, in metres for each unit of the path's knots."""

    def __init__(self, bodies: Bodies) -> None:
        self._robot, self._data = bodies.robot, bodies.robot.model.createData()

    def measure(self, arms: Sequence[Arm], qs: Array, rates: Array) -> tuple[Array, Array]:
        """[sample, arm]: the tool point's speed, and the hand's rate of turn."""
        model, data, rows = self._robot.model, self._data, []
        twists = data.v
        for q, rate in zip(qs, rates, strict=True):
            pin.forwardKinematics(model, data, q, rate)
            rows.append([arm.tool.actInv(twists[arm.tool_joint]).vector for arm in arms])
        sizes = (
            np.linalg.norm(np.reshape(rows, (len(qs), len(arms), 2, 3)), axis=3) * BETWEEN_SAMPLES
        )
        return sizes[..., 0], sizes[..., 1]


def hand_radius(arm: Arm, sweep: Sweep) -> float:
    """From the tool point to the furthest point of the hand."""
    tool = arm.tool.translation
    hand = (body for body in sweep.bodies if body.hand and body.arm == arm.name)
    return max(
        (float(np.linalg.norm(body.points - tool, axis=1).max()) for body in hand), default=0.0
    )


def slow_caps(
    slow: Sequence[Slow], places: Array, close_rates: Mapping[str, Array]
) -> list[tuple[float, float, float]]:
    """For each slow stretch, its start and end as places, and its most places a second.

    `close_rates` are the rates at `places` that keep each moving hand to the close speed.
    """
    caps = []
    for each in slow:
        cap = each.rate
        if each.arms:
            first, last = np.searchsorted(places, (each.start, each.end))
            near = slice(max(first - 1, 0), last + 1)
            own = (close_rates[arm][near].min() for arm in each.arms if arm in close_rates)
            cap = max(cap, min(each.hand_rate, *own))
        caps.append((max(each.start, 0.0), min(each.end, 1.0), float(cap)))
    return caps


def stretches(
    caps: Sequence[tuple[float, float, float]], end: float
) -> tuple[list[float], list[float]]:
    """Edges and speeds under all of these caps, in few levels so that the motion stays smooth."""
    table = np.array(caps)
    edges = np.unique(np.round(np.concatenate([[0, 1], table[:, :2].ravel() / end]), 9)) * end
    middles = (edges[:-1] + edges[1:]) / 2
    speeds = np.full(len(middles), np.inf)
    for (first, last), cap in zip(np.searchsorted(middles, table[:, :2]), table[:, 2], strict=True):
        np.minimum(speeds[first:last], cap, out=speeds[first:last])
    levels = np.floor(np.log2(speeds.max() / speeds) * LEVELS_PER_DOUBLING).tolist()
    cuts = [0, *np.cumsum([len(list(run)) for _, run in groupby(levels)]).tolist()]
    return edges[cuts].tolist(), [float(speeds[a:b].min()) for a, b in pairwise(cuts)]
