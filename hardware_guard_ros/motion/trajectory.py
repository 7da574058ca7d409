"""A timed path, and the curve that a joint trajectory controller draws through its points."""

from dataclasses import dataclass
from functools import cache, cached_property
from math import comb, perm

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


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

    @cached_property
    def polynomials(self) -> Array:
        """[power, segment, joint], in the segment's own time from 0 to 1.

        As in ros2_control: linear for positions alone, cubic with velocities, quintic with both.
        """
        span = np.diff(self.times)[:, None]
        start, rise = self.positions[:-1], np.diff(self.positions, axis=0)
        zero = np.zeros_like(rise)
        if self.velocities is None:
            return np.stack([start, rise, zero, zero, zero, zero])
        v0, v1 = self.velocities[:-1] * span, self.velocities[1:] * span
        if self.accelerations is None:
            return np.stack([start, v0, 3 * rise - 2 * v0 - v1, v0 + v1 - 2 * rise, zero, zero])
        a0, a1 = self.accelerations[:-1] * span**2, self.accelerations[1:] * span**2
        return np.stack(
            [
                start,
                v0,
                a0 / 2,
                10 * rise - 6 * v0 - 4 * v1 - 1.5 * a0 + 0.5 * a1,
                -15 * rise + 8 * v0 + 7 * v1 + 1.5 * a0 - a1,
                6 * rise - 3 * v0 - 3 * v1 - 0.5 * a0 + 0.5 * a1,
            ]
        )

    def at(self, times: Array, derivative: int = 0) -> Array:
        """Positions, or a derivative of them, at times within the trajectory."""
        segment = np.searchsorted(self.times[1:-1], times, side="right")
        span = (self.times[segment + 1] - self.times[segment])[:, None]
        share = (times - self.times[segment])[:, None] / span
        value: Array = np.zeros((len(times), self.positions.shape[1]))
        for power in range(5, derivative - 1, -1):
            value = value * share + perm(power, derivative) * self.polynomials[power, segment]
        return value / span**derivative

    def slowed(self, factor: float) -> "Trajectory":
        """The same path, taking `factor` times as long."""
        return Trajectory(
            self.times * factor,
            self.positions,
            None if self.velocities is None else self.velocities / factor,
            None if self.accelerations is None else self.accelerations / factor**2,
        )

    def divided(self, pieces: NDArray[np.int_]) -> "Trajectory":
        """The same curve, with each segment cut into that many."""
        if pieces.max() == 1:
            return self
        steps = np.repeat(1 / pieces, pieces)
        places = np.concatenate([[0], np.cumsum(steps)])
        times = np.interp(places, np.arange(len(self.times)), self.times)
        times[-1] = self.times[-1]
        tables = []
        for order, given in enumerate((self.positions, self.velocities, self.accelerations)):
            if given is not None:
                tables.append(self.at(times, order))
                tables[-1][-1] = given[-1]  # exactly: a last velocity of even 1e-6 is rejected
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
        return Trajectory(
            self.times,
            self.positions[:, which],
            None if self.velocities is None else self.velocities[:, which],
            None if self.accelerations is None else self.accelerations[:, which],
        )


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
