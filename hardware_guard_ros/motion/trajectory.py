"""A timed path, and the curve that a joint trajectory controller draws through its points."""

from dataclasses import dataclass
from functools import cache, cached_property
from math import comb, perm

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
_FACTORS = np.array([[perm(power, order) for power in range(6)] for order in range(3)])
_POWERS = (np.arange(6) - np.arange(3)[:, None]).clip(0)


def _hermite(orders: int) -> Array:
    """From the start, the rise, and each derivative at both ends, to the polynomial's powers."""
    size = 2 * orders
    conditions = [_FACTORS[k] * end ** _POWERS[k] for k in range(orders) for end in (0, 1)]
    conditions[1] = conditions[1] - conditions[0]
    return np.vstack(
        [np.linalg.inv(np.array(conditions)[:, :size]).round(9), np.zeros((6 - size, size))]
    )


_HERMITE = {2 * orders: _hermite(orders) for orders in (1, 2, 3)}


@dataclass(frozen=True)
class Trajectory:
    """One row for each point. The first is the start, at time zero."""

    times: Array
    positions: Array
    velocities: Array | None = None
    accelerations: Array | None = None

    @property
    def duration_s(self) -> float:
        return float(self.times[-1])

    @property
    def tables(self) -> list[Array]:
        return [t for t in (self.positions, self.velocities, self.accelerations) if t is not None]

    @cached_property
    def polynomials(self) -> Array:
        """[power, segment, joint], in the segment's own time from 0 to 1.

        As in ros2_control: linear for positions alone, cubic with velocities, quintic with both.
        """
        span = (self.times[1:] - self.times[:-1])[:, None]
        # From each segment's start, so that a short one far from zero loses no precision.
        start, rise = self.positions[:-1], self.positions[1:] - self.positions[:-1]
        ends = [start, rise]
        for order, table in enumerate(self.tables[1:], 1):
            ends += [table[:-1] * span**order, table[1:] * span**order]
        flat: Array = _HERMITE[len(ends)] @ np.reshape(ends, (len(ends), -1))
        return flat.reshape(6, *rise.shape)

    def at(self, times: Array, derivative: int = 0) -> Array:
        """Positions, or a derivative of them, at times within the trajectory."""
        values: Array = self.sample(times, derivative + 1)[derivative]
        return values

    def sample(self, times: Array, orders: int) -> Array:
        """[order, time, joint]: positions, and their derivatives below that order."""
        segment = self.times[1:-1].searchsorted(times, side="right")
        starts = self.times[segment]
        span = (self.times[segment + 1] - starts)[:, None]
        powers = ((times - starts)[:, None] / span) ** _POWERS[0]
        weights = (
            powers[:, _POWERS[:orders]]
            * _FACTORS[:orders]
            / (span ** _POWERS[0, :orders])[..., None]
        )
        values: Array = (weights @ self.polynomials[:, segment].transpose(1, 0, 2)).transpose(
            1, 0, 2
        )
        return values

    def slowed(self, factor: float) -> "Trajectory":
        """The same path, taking `factor` times as long."""
        tables = (table / factor**order for order, table in enumerate(self.tables))
        return Trajectory(self.times * factor, *tables)

    def divided(self, pieces: NDArray[np.int_]) -> "Trajectory":
        """The same curve, with each segment cut into that many."""
        if pieces.max() == 1:
            return self
        steps = np.repeat(1 / pieces, pieces)
        places = np.concatenate([[0], np.cumsum(steps)])
        times = np.interp(places, np.arange(len(self.times)), self.times)
        times[-1] = self.times[-1]
        tables = self.sample(times, len(self.tables))
        for table, given in zip(tables, self.tables, strict=True):
            table[-1] = given[-1]  # exactly: a last velocity of even 1e-6 is rejected
        return Trajectory(times, *tables)

    def at_most(self, spacing_s: float) -> "Trajectory":
        """The same curve, with its points no further apart than that."""
        return self.divided(np.ceil(np.diff(self.times) / spacing_s - 1e-6).clip(1).astype(int))

    def bounds(self, derivative: int) -> tuple[Array, Array]:
        """Below and above all values of each segment and joint, between the points too.

        A polynomial stays within its Bernstein coefficients.
        """
        corners = np.tensordot(_bernstein(derivative), self.polynomials, 1)
        scale = np.diff(self.times)[:, None] ** derivative
        return corners.min(axis=0) / scale, corners.max(axis=0) / scale

    def peaks(self, derivative: int) -> Array:
        low, high = self.bounds(derivative)
        return np.maximum(-low, high)

    def columns(self, which: slice) -> "Trajectory":
        return Trajectory(self.times, *(table[:, which] for table in self.tables))

    def rows(self, which: NDArray[np.bool_]) -> "Trajectory":
        return Trajectory(self.times[which], *(table[which] for table in self.tables))


@cache
def _bernstein(derivative: int) -> Array:
    """From a quintic's coefficients to its derivative's, on each half of the segment."""
    degree, rows = 5 - derivative, []
    for start in (0.0, 0.5):
        for i in range(degree + 1):
            row = np.zeros(6)
            for power in range(degree + 1):
                row[power + derivative] = perm(power + derivative, derivative) * sum(
                    comb(power, k) * start ** (power - k) / 2**k * comb(i, k) / comb(degree, k)
                    for k in range(power + 1)
                )
            rows.append(row)
    return np.array(rows)
