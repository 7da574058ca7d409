"""Proves that a path keeps its margins everywhere, not only at samples.

A distance changes no faster than the bodies move. So one measurement clears all of the path on
which they cannot move by more than it has to spare, and whatever it does not clear is halved.
"""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.motion.bodies import Bodies, Body
from hardware_guard_ros.motion.pairs import Gauge, Pairs
from hardware_guard_ros.motion.sweep import Sweep
from hardware_guard_ros.motion.trajectory import Array

FINEST_M = 5e-5  # less than this to spare counts as none, which ends the halving
GIVE_M = 5e-4  # the slack of a pair that starts inside its margin
CLEAR_AGAIN = 1.5  # margins, from which such a pair has left it
SCAN = 64


@dataclass(frozen=True)
class Closest:
    distance_m: float
    bodies: tuple[str, str]
    share: float  # of the path
    points: tuple[list[float], list[float]]


@dataclass(frozen=True)
class Slow:
    """On this stretch, go no faster than `rate`, or else no faster than a close hand may."""

    start: float
    end: float
    rate: float  # in places a second
    hand_rate: float = 0.0  # the most, even for a slow hand; 0 where a hand gets no allowance
    arms: tuple[str, ...] = ()


@dataclass
class Findings:
    closest: Closest | None = None
    slow: list[Slow] = field(default_factory=list)


@dataclass(frozen=True)
class Leeway:
    """What one step may do that others may not."""

    before: Sequence[Body]  # as they are at its start
    posed: Collection[str] = ()  # the arms that end in a configured pose
    gripping: str | None = None  # the arm whose fingers move


class Clearance:
    def __init__(self, bodies: Bodies) -> None:
        self.pairs = pairs = Pairs(bodies)
        self.gauge = Gauge()
        self.every = every = bodies.all
        config = bodies.robot.config
        self.skew_s = max(config.watch_of(arm).skew_s for arm in config.arms)
        self.clearance_m = config.limits.clearance_m
        self.budget_s = config.limits.planning_s
        self.arm_a, self.arm_b = (
            np.array([every[i].arm or "" for i in side]) for side in (pairs.a, pairs.b)
        )
        self.kind_a, self.kind_b = (
            np.array([every[i].kind for i in side]) for side in (pairs.a, pairs.b)
        )
        # A fixture is too large for a sphere to say anything, so it is bounded by a box instead.
        self.still = np.array([body.joint == 0 for body in every])
        self._turn = np.array([body.shape.placement.rotation for body in every])
        self._box_center = np.array(
            [
                b.shape.placement.act((b.shape.points.min(0) + b.shape.points.max(0)) / 2)
                for b in every
            ]
        )
        self._box_half = np.array([np.ptp(b.shape.points, axis=0) / 2 + b.pad_m for b in every])

    def rough(self, sweep: Sweep, rows: NDArray[np.intp]) -> Array:
        """[cell, pair]: at most the distance at the cell's middle."""
        a, b = self.pairs.a[rows], self.pairs.b[rows]
        still = self.still[b]
        offsets = sweep.centers[:, a] - np.where(
            still[:, None], self._box_center[b], sweep.centers[:, b]
        )
        local = np.abs(offsets[:, :, None] @ self._turn[b])[:, :, 0]
        outside = np.maximum(local - self._box_half[b] * still[:, None], 0)
        found: Array = np.sqrt((outside**2).sum(axis=2)) - sweep.radii[a] - sweep.radii[b] * ~still
        # A sphere whose center is inside a box may be any depth inside it.
        return np.where(found > 0, found, -np.inf)

    def over_budget(self, deadline: float) -> None:
        if time.monotonic() > deadline:
            raise Refusal(
                "too_large",
                f"The plan could not be checked within planning_s, {self.budget_s:g} s. "
                "Split it, or keep further from things.",
            )


class Check:
    """One step's path, against the cell and the arms that stand or move with it."""

    def __init__(self, clearance: Clearance, sweep: Sweep, leeway: Leeway, deadline: float) -> None:
        self._clearance, self._pairs, self._gauge = clearance, clearance.pairs, clearance.gauge
        self._sweep, self._leeway, self._deadline = sweep, leeway, deadline
        self._findings = Findings()
        self._best_m = np.inf

    def run(self, absent: Collection[str], holding: Collection[str]) -> Findings:
        """`absent` are the arms that other requests have."""
        clearance, pairs, sweep = self._clearance, self._pairs, self._sweep
        # [cell, pair]: how fast each body may move against the other, for each unit of place.
        rates_a = sweep.turns @ (sweep.reach[pairs.a] * pairs.apart).T
        rates_b = sweep.turns @ (sweep.reach[pairs.b] * pairs.apart).T
        rates = rates_a + rates_b
        chosen = rates.max(axis=0) * sweep.length > 1e-7
        if arm := self._leeway.gripping:
            chosen = ((clearance.arm_a == arm) & (clearance.kind_a == "finger")) | (
                (clearance.arm_b == arm) & (clearance.kind_b == "finger")
            )
            # To close on what the other hand holds is a handover.
            chosen &= (clearance.kind_a != "held") & (clearance.kind_b != "held")
        for arms, kinds in (
            (clearance.arm_a, clearance.kind_a),
            (clearance.arm_b, clearance.kind_b),
        ):
            for name in absent:
                chosen &= arms != name
            empty = kinds == "held"
            for name in holding:
                empty &= arms != name
            chosen &= ~empty
        rows = np.flatnonzero(chosen)
        if not len(rows):
            return self._findings
        # If two arms are out of step, it is as if the slower one were further along, or less far.
        two_arms = (clearance.arm_a != clearance.arm_b)[rows]
        lags = np.minimum(rates_a.max(axis=0), rates_b.max(axis=0))[rows] * two_arms
        lows = clearance.rough(sweep, rows) - rates[:, rows] * sweep.half - 2 * sweep.path.pad_m
        lowest = lows.min(axis=0)
        needs = pairs.margin_m[rows] + lags * self._skew_place()
        order = np.argsort(lowest, kind="stable")
        columns = (
            each[order].tolist() for each in (rows, lowest, needs, lags, pairs.reported[rows])
        )
        for k, row, low, need, lag, reported in zip(order.tolist(), *columns, strict=True):
            if low < need or (reported and low < self._interesting_m()):
                self._pair(row, lows[:, k].tolist(), rates[:, row].tolist(), lag, reported)
        return self._findings

    def _skew_place(self) -> float:
        return self._clearance.skew_s * self._sweep.top_rate

    def _interesting_m(self) -> float:
        """What is further than this cannot change the closest approach by much."""
        return min(self._best_m - 0.002, self._best_m * 0.9)

    def _pair(
        self, row: int, lows: list[float], rates: list[float], lag: float, reported: bool
    ) -> None:
        sweep, pairs, between = self._sweep, self._pairs, self._gauge.between
        a, b = sweep.bodies[pairs.a[row]], sweep.bodies[pairs.b[row]]
        margin, least = float(pairs.margin_m[row]), float(pairs.least_m[row])
        free = margin + lag * self._skew_place()  # with this much, any speed is safe
        pad = sweep.path.pad_m * (2 if lag else 1)

        def distance(place: float) -> float:
            enough = max(free, self._best_m if reported else 0) + max(rates) * sweep.half
            found = between(a, sweep.where(a, place), b, sweep.where(b, place), enough)
            if reported and found < self._best_m:
                self._note(found, a, b, place)
            return found

        first, last = distance(0.0), distance(sweep.length)
        floors = [least] * len(lows)
        if min(first, last) < least + GIVE_M:
            floors = self._floors(row, least, last, [distance(at) for at in sweep.middles])
        for cell, middle in enumerate(sweep.middles):
            if lows[cell] >= free and not (reported and lows[cell] < self._interesting_m()):
                continue
            floor, rate, stack = floors[cell], rates[cell], [(middle, sweep.half)]
            while stack:
                place, half = stack.pop()
                found = distance(place) - pad
                if found < floor + FINEST_M:
                    self._refuse(row, least, floor < least)
                low = found - rate * half
                # Clear, and known well enough not to be slowed for nothing.
                wanted = (
                    free
                    if found > 1.1 * free
                    else (found + max(floor, margin * (found > 1.1 * margin))) / 2
                )
                if not lag and (margin == least or found <= 1.1 * margin):
                    wanted = floor
                if low < wanted or (reported and low < self._interesting_m()):
                    self._clearance.over_budget(self._deadline)
                    stack += [(place + half / 2, half / 2), (place - half / 2, half / 2)]
                elif low < free and (lag or margin > least):
                    self._slow(a, b, (place - half, place + half), low, (floor, margin), lag)

    def _floors(self, row: int, least: float, last: float, middles: list[float]) -> list[float]:
        """A pair may leave a margin that it starts in, and enter one only for a configured pose."""
        sweep, i, j = self._sweep, self._pairs.a[row], self._pairs.b[row]
        a, b = self._leeway.before[i], self._leeway.before[j]
        first = self._gauge.between(a, sweep.where(a, 0.0), b, sweep.where(b, 0.0))
        out = [
            cell for cell, found in enumerate(middles) if found > CLEAR_AGAIN * max(least, 0.002)
        ]
        floors = [least] * len(middles)
        if first < least + GIVE_M:
            leaving = out[0] + 1 if out else len(floors)
            floors[:leaving] = [min(least, first - GIVE_M)] * leaving
        posed = a.arm in self._leeway.posed and b.arm in (None, *self._leeway.posed)
        built_in = "held" not in (a.kind, b.kind) and b.kind != "zone" and b.arm in (None, a.arm)
        # A hull may overlap in a pose in which the links themselves just rest on each other.
        if posed and last > (-10 * GIVE_M if built_in else 2 * GIVE_M):
            for cell in range(out[-1] if out else 0, len(floors)):
                floors[cell] = min(floors[cell], last - GIVE_M)
        elif last < least and (out or last < first - GIVE_M / 2):
            self._refuse(row, least, first < least)
        return floors

    def _slow(
        self,
        a: Body,
        b: Body,
        span: tuple[float, float],
        low: float,
        margins: tuple[float, float],
        lag: float,
    ) -> None:
        floor, margin = margins
        skew_s = self._clearance.skew_s
        arms = (
            tuple(body.arm for body in (a, b) if body.arm)
            if a.hand and (b.hand or not b.arm)
            else ()
        )
        if not lag:
            self._findings.slow.append(Slow(*span, 0.0, np.inf, arms))
            return
        full, tight = (max(low - limit, 0) / lag / skew_s for limit in (margin, floor))
        # The limit must hold for as far as the arms can be apart in their progress.
        wider = min(tight, self._sweep.top_rate) * skew_s
        rates = (full, tight, arms) if arms and floor < margin else (tight, 0.0, ())
        self._findings.slow.append(Slow(span[0] - wider, span[1] + wider, *rates))

    def _note(self, found: float, a: Body, b: Body, place: float) -> None:
        result, self._best_m = self._gauge.result, found
        points = result.getNearestPoint1().tolist(), result.getNearestPoint2().tolist()
        self._findings.closest = Closest(
            found, (a.name, b.name), place / self._sweep.length, points
        )

    def _refuse(self, row: int, least: float, inside: bool) -> NoReturn:
        sweep = self._sweep
        a, b = sweep.bodies[self._pairs.a[row]], sweep.bodies[self._pairs.b[row]]
        places = [*np.linspace(0, sweep.length, SCAN + 1).tolist(), *sweep.visited]
        found, place = min(
            (self._gauge.between(a, sweep.where(a, at), b, sweep.where(b, at)), at) for at in places
        )
        cure = (
            "They are already too close, and may only move apart."
            if inside
            else "Choose another target, or go round by way of another one."
        )
        where = (
            "as the fingers move"
            if self._leeway.gripping
            else f"at {place / sweep.length:.0%} of the path"
        )
        raise too_close(a, b, found, least, where, cure)


def too_close(a: Body, b: Body, found: float, margin: float, where: str, cure: str) -> Refusal:
    how = f"overlap by {-found * 1000:.1f} mm" if found < 0 else f"be {found * 1000:.1f} mm apart"
    return Refusal(
        "collision",
        f"{a.name} and {b.name} would {how} {where}, {max(margin - found, 0) * 1000:.1f} mm inside "
        f"their margin of {margin * 1000:.1f} mm. {cure}",
    )
