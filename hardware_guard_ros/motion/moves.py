"""Turns the paths of some arms into checked, timed trajectories."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.motion import pacing
from hardware_guard_ros.motion.bodies import Bodies
from hardware_guard_ros.motion.clearance import Findings
from hardware_guard_ros.motion.plan import Move, Scene
from hardware_guard_ros.motion.robot import Arm
from hardware_guard_ros.motion.sweep import Path, Sweep
from hardware_guard_ros.motion.timing import time_path
from hardware_guard_ros.motion.trajectory import Array, Trajectory

POINT_S = 0.1
CURVED_POINT_S = 0.04
CHORD_M = 1e-4  # between a curve and its chords, which is what some drivers follow
MAX_POINTS = 50_000
CORNERING = 0.3  # the share of the acceleration that is kept for a path's bends

# Checks a path that is taken at no more than so many knots a second.
Checker = Callable[[Path, float], tuple[Sweep, Findings]]


@dataclass(frozen=True)
class Job:
    scene: Scene
    speed: float
    check: Checker


class Mover:
    def __init__(self, bodies: Bodies) -> None:
        self._robot, self._limits = bodies.robot, bodies.robot.config.limits
        self._speeds = pacing.Speeds(bodies)
        self._reach = {name: bodies.reach(arm) for name, arm in self._robot.arms.items()}

    def along(self, postures: Mapping[str, Array], job: Job) -> Move:
        """Through each arm's postures, evenly spaced. Two make a straight line."""
        arms = [self._robot.arms[name] for name in postures]
        table = np.hstack(list(postures.values()))
        length = max(float(np.abs(np.diff(table, axis=0)).max(axis=1).sum()), 1e-4)
        knots = np.linspace(0, length, len(table))
        curved, slope = len(table) > 2, (table[-1] - table[0]) / length
        shape = Trajectory(
            knots, table, np.gradient(table, knots[1], axis=0, edge_order=2) if curved else None
        )
        slopes = np.maximum(shape.peaks(1).max(axis=0) if curved else np.abs(slope), 1e-3)
        velocity = np.concatenate([arm.velocity for arm in arms])
        acceleration = np.concatenate([arm.acceleration for arm in arms])
        top, push = float((velocity / slopes).min()), float((acceleration / slopes).min())
        if curved:
            bend = float((shape.peaks(2).max(axis=0) / acceleration).max())
            top, push = min(top, (CORNERING / max(bend, 1e-9)) ** 0.5), push * (1 - CORNERING)
        self.fits(length / top / job.speed)

        travel_m = float(np.concatenate([self._reach[arm.name] for arm in arms]) @ slopes) * length
        samples = np.linspace(0, length, min(int(travel_m / len(arms) / pacing.SAMPLE_M) + 3, 400))
        if curved:
            qs, rates = shape.sample(samples, 2)
        else:
            qs, rates = (
                table[0] + samples[:, None] * slope,
                slope[None].repeat(len(samples), axis=0),
            )
        tools, turns = self._measure(arms, qs, rates, job.scene)
        top = min(top, self._limits.tool_speed_m_s / max(float(tools.max()), 1e-9))
        path = Path(knots, self._whole(arms, table, job.scene))
        sweep, findings = job.check(path, top)
        caps = [(0.0, length, top)]
        if findings.slow:
            scale = float(sweep.rates.max())
            places = np.interp(samples, knots, sweep.places)
            close = self._close_rates(arms, sweep, tools, turns, scale)
            for start, end, cap in pacing.slow_caps(findings.slow, places, close):
                caps.append((sweep.knot(start), sweep.knot(end), max(cap / scale, 1e-9)))
        edges, speeds = pacing.stretches(caps, length) if findings.slow else ([0.0, length], [top])
        self.fits(float((np.diff(edges) / speeds).sum()) / job.speed)
        timing = time_path(edges, speeds, push)
        self.fits(timing.duration_s / job.speed)
        timing = timing.slowed(1 / job.speed).at_most(CURVED_POINT_S if curved else POINT_S)
        assert timing.velocities is not None
        assert timing.accelerations is not None
        notes: tuple[str, ...] = (
            ("It slows down where it passes close to something.",) if min(speeds) < top else ()
        )
        notes += _resting(findings)
        if curved:
            qs, rates = shape.sample(timing.positions[:, 0].clip(0, length), 2)
            whole = Trajectory(timing.times, qs, rates * timing.velocities)
            return self._verified(_split(arms, whole), job, notes)
        whole = Trajectory(
            timing.times,
            table[0] + timing.positions * slope,
            timing.velocities * slope,
            timing.accelerations * slope,
        )
        peak = float(tools.max() * timing.velocities.max())
        return Move(_split(arms, whole), findings.closest, peak, notes)

    def follow(self, curves: Mapping[str, Trajectory], job: Job) -> Move:
        """Keeps the curves and their timing, but for slowing them all evenly."""
        duration_s = max(curve.duration_s for curve in curves.values())
        self.fits(duration_s / job.speed)
        curves = self._dense(curves)
        arms, path, tools, turns, times = self._traced(curves, job.scene)
        excess, why = self._excess(curves, tools)
        self.fits(duration_s * excess / job.speed, why)
        sweep, findings = job.check(path, 1 / excess)
        if findings.slow:
            places = np.interp(times, path.knots, sweep.places)
            local = np.interp(times, (path.knots[1:] + path.knots[:-1]) / 2, sweep.rates)
            close = self._close_rates(arms, sweep, tools, turns, local)
            for start, end, cap in pacing.slow_caps(findings.slow, places, close):
                first, last = np.searchsorted(sweep.places[1:-1], (start, end))
                needed = float(sweep.rates[first : last + 1].max()) / max(cap, 1e-9)
                if needed > excess:
                    excess, why = needed, f"passing close to something at {path.knots[first]:.2f} s"
        self.fits(duration_s * excess / job.speed, why)
        notes = _resting(findings)
        if excess > 1 + 1e-6:
            notes += (f"It was too fast, and is slowed evenly, {excess:.3g} times, for {why}.",)
        slowed = {name: each.slowed(excess / job.speed) for name, each in curves.items()}
        return Move(slowed, findings.closest, float(tools.max()) * job.speed / excess, notes)

    def fits(self, duration_s: float, slowed_for: str | None = None) -> None:
        if not duration_s <= self._limits.max_motion_s:
            cure = "Raise speed, move less far, or keep further from things, near which it slows."
            raise Refusal(
                "out_of_limits",
                f"The motion would take {duration_s:.4g} s or more; max_motion_s is "
                f"{self._limits.max_motion_s:g}. "
                + (f"It is slowed evenly for {slowed_for}: ease that." if slowed_for else cure),
            )

    def _excess(self, curves: Mapping[str, Trajectory], tools: Array) -> tuple[float, str | None]:
        """By what factor the curves must be slowed for the limits, and for which one."""
        found = [pacing.joint_excess(self._robot.arms[name], c) for name, c in curves.items()]
        worst = max(
            [*found, (float(tools.max()) / self._limits.tool_speed_m_s, "the tool's speed")]
        )
        return worst if worst[0] > 1 else (1.0, None)

    def _verified(self, curves: Mapping[str, Trajectory], job: Job, notes: tuple[str, ...]) -> Move:
        """What is sent for a curved path only nearly follows it, so it is checked for itself."""
        curves = self._dense(curves)
        _, path, tools, _, _ = self._traced(curves, job.scene)
        excess, _ = self._excess(curves, tools)
        _, findings = job.check(path, 0.0)
        slowed = {name: curve.slowed(excess) for name, curve in curves.items()}
        return Move(slowed, findings.closest, float(tools.max()) / excess, notes)

    def _dense(self, curves: Mapping[str, Trajectory]) -> dict[str, Trajectory]:
        """With points so close that the chords between them are as good as the curve."""
        result = {}
        for name, given in curves.items():
            pacing.check_positions(self._robot.arms[name], curve := given.at_most(POINT_S))
            sag_m = (curve.peaks(2) @ self._reach[name]) * np.diff(curve.times) ** 2 / 8
            pieces = np.ceil(np.sqrt(sag_m / CHORD_M)).clip(1)
            if pieces.sum() > MAX_POINTS:
                raise Refusal(
                    "too_large", f"Arm {name}'s trajectory is too jagged to check. Smooth it."
                )
            result[name] = curve.divided(pieces.astype(int))
        return result

    def _traced(
        self, curves: Mapping[str, Trajectory], scene: Scene
    ) -> tuple[list[Arm], Path, Array, Array, Array]:
        """The arms, their chords as one path in time, and their hands' speeds at some times."""
        arms = [self._robot.arms[name] for name in curves]
        knots = np.unique(np.concatenate([curve.times for curve in curves.values()]).round(7))
        table = np.column_stack(
            [np.interp(knots, c.times, column) for c in curves.values() for column in c.positions.T]
        )
        times = knots[:: len(knots) // 1000 + 1]
        times = np.unique(np.concatenate([times, (times[1:] + times[:-1]) / 2, knots[-1:]]))
        qs, rates = np.concatenate([curve.sample(times, 2) for curve in curves.values()], axis=2)
        tools, turns = self._measure(arms, qs, rates, scene)
        return arms, Path(knots, self._whole(arms, table, scene), CHORD_M), tools, turns, times

    def _whole(self, arms: Sequence[Arm], table: Array, scene: Scene) -> Array:
        rows = self._robot.configuration(scene.positions)[None].repeat(len(table), axis=0)
        rows[:, [i for arm in arms for i in arm.index]] = table
        return self._robot.couple(rows)

    def _measure(
        self, arms: Sequence[Arm], qs: Array, rates: Array, scene: Scene
    ) -> tuple[Array, Array]:
        drives = self._robot.coupling[:, [i for arm in arms for i in arm.index]]
        return self._speeds.measure(arms, self._whole(arms, qs, scene), rates @ drives.T)

    def _close_rates(
        self, arms: Sequence[Arm], sweep: Sweep, tools: Array, turns: Array, scale: Array | float
    ) -> dict[str, Array]:
        hands = tools + turns * [pacing.hand_radius(arm, sweep) for arm in arms]
        rates = self._limits.close_speed_m_s / np.maximum(hands, 1e-9)
        return {arm.name: rates[:, i] * scale for i, arm in enumerate(arms)}


def _split(arms: Sequence[Arm], whole: Trajectory) -> dict[str, Trajectory]:
    edges = np.cumsum([0, *(len(arm.joints) for arm in arms)])
    return {arm.name: whole.columns(slice(edges[i], edges[i + 1])) for i, arm in enumerate(arms)}


def _resting(findings: Findings) -> tuple[str, ...]:
    if not findings.resting:
        return ()
    return ("Closer still, and not counted: a folded arm's own links, or a thing on its table.",)
