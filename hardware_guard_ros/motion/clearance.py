"""Proves that a path keeps its margins everywhere, not only at samples.

A distance changes no faster than the bodies move. So one measurement clears all of the path on
which they cannot move by more than it has to spare, and whatever it does not clear is halved.
"""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.motion.bodies import Bodies, Body
from hardware_guard_ros.motion.pairs import Gauge, Pairs
from hardware_guard_ros.motion.screening import Screen
from hardware_guard_ros.motion.sweep import Sweep

FINEST_M = 5e-5  # less than this to spare counts as none, which ends the halving
GIVE_M = 5e-4  # the slack of a pair that starts inside its margin
CLEAR_AGAIN = 1.5  # margins, from which such a pair has left it
RESTING_M = 0.01
OFF_CENTRE_M = 0.03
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


@dataclass(frozen=True)
class Findings:
    closest: Closest | None
    slow: list[Slow]
    resting: bool  # a pair is inside its margin at an end, and left out of `closest`


@dataclass(frozen=True)
class Leeway:
    """What one step may do that others may not."""

    before: Sequence[Body]  # as they are at its start
    posed: Collection[str] = ()  # the arms that end in a configured pose
    gripping: str | None = None  # the arm whose fingers move


class Clearance:
    """All that the checks of one robot share."""

    def __init__(self, bodies: Bodies) -> None:
        config = bodies.robot.config
        self.pairs, self.gauge = Pairs(bodies), Gauge()
        self.screen = Screen(bodies, self.pairs)
        self.skew_s = max(config.watch_of(arm).skew_s for arm in config.arms)
        self.clearance_m, self.budget_s = config.limits.clearance_m, config.limits.planning_s

    def check_held(self, sweep: Sweep, arm: str, absent: Collection[str]) -> None:
        """A thing that is picked up may rest on something. It cannot already be inside it."""
        for i, j in zip(self.pairs.a, self.pairs.b, strict=True):
            a, b = sweep.bodies[i], sweep.bodies[j]
            a, b = (a, b) if (a.kind, a.arm) == ("held", arm) else (b, a)
            if (a.kind, a.arm) == ("held", arm) and b.kind != "held" and b.arm not in absent:
                found = self.gauge.between(a, sweep.where(a, 0.0), b, sweep.where(b, 0.0))
                # The box is centred on the tool point, which the real thing need not be.
                gripped = b.kind in ("fixed", "floor") or (b.hand and b.arm != arm)
                if found < (-min(a.radius / 2, OFF_CENTRE_M) if gripped else 0):
                    cure = "Check holding: it is a size in metres, around the tool point."
                    raise too_close(a, b, found, 0.0, "when it is gripped", cure)

    def within_budget(self, deadline: float) -> None:
        if time.monotonic() > deadline:
            raise Refusal(
                "too_large",
                f"The plan could not be checked within planning_s, {self.budget_s:g} s. "
                "Split it, or keep further from things.",
            )


@dataclass(slots=True)
class _Pair:
    row: int
    a: Body
    b: Body
    margin: float
    least: float  # when moving slowly
    free: float  # with this much, any speed is safe
    lag: float
    care: float  # how exactly its closest approach is sought; 0 if it is not reported
    lows: list[float]  # by cell, as are the rates
    rates: list[float]


class Check:
    """One step's path, against the cell and the arms that stand or move with it."""

    def __init__(self, clearance: Clearance, sweep: Sweep, leeway: Leeway, deadline: float) -> None:
        self._clearance, self._pairs, self._gauge = clearance, clearance.pairs, clearance.gauge
        self._sweep, self._leeway, self._deadline = sweep, leeway, deadline
        self._slow: list[Slow] = []
        self._resting = False
        self._best: tuple[_Pair, float] | None = None  # and its place
        self._best_m = np.inf

    def run(self, absent: Collection[str], holding: Collection[str]) -> Findings:
        pairs, sweep = self._pairs, self._sweep
        found = self._clearance.screen.screen(sweep, absent, holding, self._leeway.gripping)
        # If two arms are out of step, it is as if the slower one were further along, or less far.
        skew_place = self._clearance.skew_s * sweep.top_rate
        frees = pairs.margin_m[found.rows] + found.lags * skew_place
        lowest = found.lows.min(axis=0)
        order = np.argsort(lowest, kind="stable").tolist()
        widest = frees.max(initial=0)
        for k in order:
            if lowest[k] >= max(widest, self._best_m):
                break
            row = found.rows[k]
            care = float(pairs.care[row])
            if lowest[k] < frees[k] or (care and lowest[k] < self._interesting(care)):
                pair = _Pair(
                    row,
                    sweep.bodies[pairs.a[row]],
                    sweep.bodies[pairs.b[row]],
                    float(pairs.margin_m[row]),
                    float(pairs.least_m[row]),
                    float(frees[k]),
                    float(found.lags[k]),
                    care,
                    found.lows[:, k].tolist(),
                    found.rates[:, k].tolist(),
                )
                self._prove(pair)
        return Findings(self._closest(), self._slow, self._resting)

    def _prove(self, pair: _Pair) -> None:
        best = self._best, self._best_m
        if self._clear(pair, pair.least, 0.5, 0.5):
            return
        floors = self._floors(pair)
        a, b = pair.a, pair.b
        if pair.care and (a.arm == b.arm or (a.kind == "held" and b.kind in ("fixed", "floor"))):
            # A folded arm, or a thing that is lifted off, would hide every real approach.
            self._best, self._best_m, pair.care = *best, 0.0
            self._resting = True
        for floor, middle in zip(floors, self._sweep.middles, strict=True):
            if not self._clear(pair, floor, middle, self._sweep.half):
                self._refuse(pair, floor < pair.least)

    def _clear(self, pair: _Pair, floor: float, place: float, half: float) -> bool:
        """Whether the pair stays above `floor` on that stretch. Notes where it must go slowly."""
        sweep, count = self._sweep, len(pair.lows)
        first = int((place - half) * count)
        cells = slice(first, max(int((place + half) * count), first + 1))
        enough = max(pair.free, self._interesting(pair.care)) if pair.care else pair.free
        if min(pair.lows[cells]) >= enough:
            return True
        moves = max(pair.rates[cells]) * half
        pad = sweep.path.pad_m * (2 if pair.lag else 1)
        found = self._distance(pair, place, enough + moves + pad) - pad
        if found < floor + FINEST_M:
            return False
        low = found - moves
        if low < _wanted(pair, floor, found) or (
            pair.care and low < self._interesting(pair.care) - pad
        ):
            self._clearance.within_budget(self._deadline)
            half /= 2
            return self._clear(pair, floor, place - half, half) and self._clear(
                pair, floor, place + half, half
            )
        if low < pair.free and (pair.lag or pair.margin > pair.least):
            self._slow.append(self._slowing(pair, floor, place - half, place + half, low))
        return True

    def _distance(self, pair: _Pair, place: float, enough_m: float = np.inf) -> float:
        a, b, joints = pair.a, pair.b, self._sweep.joints(place)
        at_a, at_b = joints[a.joint] * a.shape.placement, joints[b.joint] * b.shape.placement
        found = self._gauge.between(a, at_a, b, at_b, enough_m)
        if pair.care and found < self._best_m:
            self._best_m, self._best = found, (pair, place)
        return found

    def _interesting(self, care: float) -> float:
        """What is further than this cannot change the closest approach by much."""
        return min(self._best_m - 0.002, self._best_m * care)

    def _closest(self) -> Closest | None:
        if self._best is None:
            return None
        for end in (0.0, 1.0):
            self._distance(self._best[0], end)
        pair, place = self._best
        found = self._distance(pair, place)
        result = self._gauge.result
        points = result.getNearestPoint1().tolist(), result.getNearestPoint2().tolist()
        return Closest(found, (pair.a.name, pair.b.name), place, points)

    def _floors(self, pair: _Pair) -> list[float]:
        """A pair may leave a margin that it starts in, and enter one only for a configured pose."""
        sweep, least, posed = self._sweep, pair.least, self._leeway.posed
        a, b = (self._leeway.before[side[pair.row]] for side in (self._pairs.a, self._pairs.b))
        first = self._gauge.between(a, sweep.where(a, 0.0), b, sweep.where(b, 0.0))
        last = self._distance(pair, 1.0)
        clear_m = CLEAR_AGAIN * max(least, 0.002)
        out = [i for i, at in enumerate(sweep.middles) if self._distance(pair, at) > clear_m]
        floors = [least] * len(sweep.middles)
        if first < least + GIVE_M:
            leaving = out[0] + 1 if out else len(floors)
            floors[:leaving] = [min(least, first - GIVE_M)] * leaving
        built_in = "held" not in (a.kind, b.kind) and b.kind != "zone" and b.arm in (None, a.arm)
        # Hulls may overlap in a pose in which the links themselves just rest on each other.
        may_pose = a.arm in posed and b.arm in (None, *posed) and b.kind != "zone"
        if may_pose and last > (-RESTING_M if built_in else 2 * GIVE_M):
            for cell in range(out[-1] if out else 0, len(floors)):
                floors[cell] = min(floors[cell], last - GIVE_M)
        elif last < least and (out or last < first - GIVE_M / 2):
            self._refuse(pair, first < least)
        return floors

    def _slowing(self, pair: _Pair, floor: float, start: float, end: float, low: float) -> Slow:
        a, b, skew_s = pair.a, pair.b, self._clearance.skew_s
        hands = tuple(body.arm for body in (a, b) if body.arm) if pair.least < pair.margin else ()
        if not pair.lag:
            return Slow(start, end, 0.0, np.inf, hands)
        full, tight = (max(low - limit, 0) / pair.lag / skew_s for limit in (pair.margin, floor))
        # The limit must hold for as far as the arms can be apart in their progress.
        wider = min(tight, self._sweep.top_rate) * skew_s
        return Slow(start - wider, end + wider, *((full, tight, hands) if hands else (tight,)))

    def _refuse(self, pair: _Pair, inside: bool) -> NoReturn:
        places = [*np.linspace(0, 1, SCAN + 1).tolist(), *list(self._sweep.visited)[-SCAN:]]
        found, place = min((self._distance(pair, at), at) for at in places)
        cure = "Choose another target, or go round by way of another one."
        if pair.a.kind == "held" and pair.b.kind in ("fixed", "floor"):
            cure = (
                f"To put it down, stop {pair.least * 1000 + 1:.0f} mm above the surface and open."
            )
        if inside:
            cure = "They are already too close, and may only move apart."
        where = "as the fingers move" if self._leeway.gripping else f"at {place:.0%} of the path"
        raise too_close(pair.a, pair.b, found, pair.least, where, cure)


def _wanted(pair: _Pair, floor: float, found: float) -> float:
    """A bound that proves the pair clear, and is good enough not to slow it for nothing."""
    if not pair.lag:
        return pair.margin if found > 1.1 * pair.margin > 1.1 * pair.least else floor
    if found > 1.1 * abs(pair.free):
        return pair.free
    return (found + (pair.margin if found > 1.1 * pair.margin else floor)) / 2


def too_close(a: Body, b: Body, found: float, margin: float, where: str, cure: str) -> Refusal:
    how = (
        f"overlap by {-found * 1000:.1f} mm"
        if found < -FINEST_M
        else f"be {abs(found) * 1000:.1f} mm apart"
    )
    return Refusal(
        "collision",
        f"{a.name} and {b.name} would {how} {where}, {max(margin - found, 0) * 1000:.1f} mm inside "
        f"their margin of {margin * 1000:.1f} mm. {cure}",
    )
