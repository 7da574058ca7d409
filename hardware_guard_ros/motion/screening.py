"""Rules out, all at once and cheaply, the pairs of bodies that are plainly far apart."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hardware_guard_ros.motion.bodies import Bodies
from hardware_guard_ros.motion.pairs import Pairs
from hardware_guard_ros.motion.sweep import Sweep
from hardware_guard_ros.motion.trajectory import Array

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Screened:
    """One column for each pair that the step can bring closer."""

    rows: Rows
    lows: Array  # [cell, pair]: they are at least this far apart throughout the cell
    rates: Array  # [cell, pair]: their distance changes no faster, for each unit of place
    lags: Array  # the same, if only the slower of two arms moves; 0 but for two moving arms


class Screen:
    def __init__(self, bodies: Bodies, pairs: Pairs) -> None:
        self._pairs, self._every = pairs, bodies.all
        self._arm_of = np.array([bodies.arm_of.get(i + 1) for i in range(bodies.robot.model.nq)])
        self._rows = lru_cache(64)(self._relevant)
        self._two_arms = np.array(
            [bodies.all[i].arm != bodies.all[j].arm for i, j in zip(pairs.a, pairs.b, strict=True)]
        )
        # A fixture is too large for a sphere to say anything, so it is bounded by a box instead.
        fixtures = [body for body in bodies.all if not body.joint]
        self._turns = np.array([body.shape.placement.rotation for body in fixtures]).reshape(
            -1, 3, 3
        )
        corners = np.array(
            [[b.shape.points.min(0), b.shape.points.max(0)] for b in fixtures]
        ).reshape(-1, 2, 3)
        origins = np.array([body.shape.placement.translation for body in fixtures]).reshape(-1, 3)
        self._middles = corners.mean(axis=1) + np.einsum("fi,fij->fj", origins, self._turns)
        self._halves = (corners[:, 1] - corners[:, 0]) / 2 + np.reshape(
            [b.shape.pad_m for b in fixtures], (-1, 1)
        )
        self._fixtures = np.flatnonzero([not body.joint for body in bodies.all])

    def screen(
        self, sweep: Sweep, absent: Collection[str], holding: Collection[str], gripping: str | None
    ) -> Screened:
        turning = np.flatnonzero(sweep.turns.max(axis=0) > 0)
        movers = frozenset(self._arm_of[turning].tolist())
        rows, own, first, second = self._rows(
            movers, frozenset(absent), frozenset(holding), gripping
        )
        pairs, turns, reach = self._pairs, sweep.turns[:, turning], sweep.reach[:, turning]
        apart = pairs.apart[rows][:, turning]
        rates_a, rates_b = (turns @ (reach[side[rows]] * apart).T for side in (pairs.a, pairs.b))
        rates = rates_a + rates_b
        lows = self._apart(sweep, own)[:, first, second]
        # A sphere whose center is inside a box may be any depth inside it.
        lows = np.where(lows > 0, lows, -np.inf) - (rates * sweep.half + 2 * sweep.path.pad_m)
        if not gripping:
            lows[:, rates.max(axis=0) < 1e-7] = np.inf
        lags = np.minimum(rates_a.max(axis=0), rates_b.max(axis=0)) * self._two_arms[rows]
        return Screened(rows, lows, rates, lags)

    def _apart(self, sweep: Sweep, own: Rows) -> Array:
        """[cell, one of these bodies, any body]: at most their distance at the cell's middle."""
        centers, moving, radii = sweep.centers, sweep.centers[:, own], sweep.radii
        squares = (centers**2).sum(axis=2)
        between = squares[:, own, None] + squares[:, None] - 2 * moving @ centers.transpose(0, 2, 1)
        found: Array = np.sqrt(np.abs(between)) - radii
        local = moving[:, None] @ self._turns - self._middles[:, None]
        outside = np.maximum(np.abs(local) - self._halves[:, None], 0)
        found[:, :, self._fixtures] = np.sqrt(np.einsum("cfbi,cfbi->cbf", outside, outside))
        found -= radii[own, None]
        return found

    def _relevant(
        self,
        movers: frozenset[str | None],
        absent: frozenset[str],
        holding: frozenset[str],
        gripping: str | None,
    ) -> tuple[Rows, Rows, Rows, Rows]:
        """The rows, the moving bodies, and for each row its place in `_apart`.

        `absent` are the arms that other requests have.
        """
        a, b, every = self._pairs.a, self._pairs.b, self._every
        # To close on what the other hand holds is a handover.
        held = holding if gripping is None else ()
        there = np.array(
            [x.arm not in absent and (x.kind != "held" or x.arm in held) for x in every]
        )
        moves = np.array([x.arm is not None and x.arm in movers for x in every])
        if gripping:
            moves = np.array([x.kind == "finger" and x.arm == gripping for x in every])
        rows = np.flatnonzero(there[a] & there[b] & (moves[a] | moves[b]))
        first, second = np.where(moves[a], (a, b), (b, a))[:, rows]
        own = np.flatnonzero(moves)
        return rows, own, np.searchsorted(own, first), second
