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
        pairs = self._pairs
        rows = self._rows(frozenset(absent), frozenset(holding), gripping)
        a, b, apart = pairs.a[rows], pairs.b[rows], pairs.apart[rows]
        rates_a, rates_b = (sweep.turns @ (sweep.reach[side] * apart).T for side in (a, b))
        rates = rates_a + rates_b
        lows = self._apart(sweep)[:, a, b]
        # A sphere whose center is inside a box may be any depth inside it.
        lows = np.where(lows > 0, lows, -np.inf) - (rates * sweep.half + 2 * sweep.path.pad_m)
        if not gripping:
            lows[:, rates.max(axis=0) < 1e-7] = np.inf
        lags = np.minimum(rates_a.max(axis=0), rates_b.max(axis=0)) * self._two_arms[rows]
        return Screened(rows, lows, rates, lags)

    def _apart(self, sweep: Sweep) -> Array:
        """[cell, body, body]: at most their distance at the cell's middle."""
        centers, radii = sweep.centers, sweep.radii
        squares = (centers**2).sum(axis=2)
        between = squares[:, :, None] + squares[:, None] - 2 * centers @ centers.transpose(0, 2, 1)
        found: Array = np.sqrt(np.abs(between)) - radii
        local = centers[:, None] @ self._turns - self._middles[:, None]
        outside = np.maximum(np.abs(local) - self._halves[:, None], 0)
        found[:, :, self._fixtures] = np.sqrt(np.einsum("cfbi,cfbi->cbf", outside, outside))
        found -= radii[:, None]
        return found

    def _relevant(
        self, absent: frozenset[str], holding: frozenset[str], gripping: str | None
    ) -> Rows:
        """`absent` are the arms that other requests have."""
        rows = []
        for row, (i, j) in enumerate(zip(self._pairs.a, self._pairs.b, strict=True)):
            both = self._every[i], self._every[j]
            # To close on what the other hand holds is a handover.
            there = holding if gripping is None else ()
            if any(b.arm in absent or (b.kind == "held" and b.arm not in there) for b in both):
                continue
            if gripping is None or any(b.kind == "finger" and b.arm == gripping for b in both):
                rows.append(row)
        return np.array(rows, dtype=np.intp)
