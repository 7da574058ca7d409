"""The recent past of some joints, and whether they move."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from hardware_guard_ros.rules.running import STANDSTILL_S

WINDOW_S = STANDSTILL_S
RESTARTS_S = 1.0  # stamps that fall back more often than this are a replay, not a new clock


@dataclass(slots=True)
class Joint:
    wraps: bool = False
    position: float = 0.0  # without the jumps of a joint that wraps
    reported: float = 0.0
    stamp_s: float = 0.0
    heard_at: float = -math.inf
    fell_back_at: float = -math.inf

    def hear(self, reported: float, stamp_s: float, now: float) -> None:
        """A driver that repeats old stamps has no news, however often it says so."""
        if not abs(reported) < 1e6:
            return
        if not stamp_s or stamp_s > self.stamp_s:
            if self.wraps:
                self.position += math.remainder(reported - self.position, math.tau)
            else:
                self.position = reported
            self.reported, self.stamp_s, self.heard_at = reported, stamp_s, now
        elif stamp_s < self.stamp_s:
            if now - self.fell_back_at > RESTARTS_S:
                self.stamp_s = stamp_s
            self.fell_back_at = now


class Sample(NamedTuple):
    heard_at: float
    stamp_s: float  # on the controller's clock, where it gives one
    positions: tuple[float, ...]


@dataclass
class Series:
    """The recent past of some joints. Movement is read from positions: velocities may be absent."""

    joints: list[Joint]
    drift: float  # more than this between the halves of the window is movement
    jitter: float  # and so is more than this between any two samples
    samples: deque[Sample] = field(default_factory=deque)
    moving: bool = False
    _rest: tuple[float, ...] | None = None  # where it was last found to stand

    @property
    def heard_at(self) -> float:
        return self.samples[-1].heard_at if len(self.samples) > 1 else -math.inf

    @property
    def positions(self) -> tuple[float, ...]:
        return self.samples[-1].positions if self.samples else ()

    @property
    def turns(self) -> list[float]:
        """What to add to `positions` to get the controller's own numbers."""
        return [joint.reported - joint.position for joint in self.joints]

    def speeds(self, over_s: float, noise: float = 0.0) -> list[float]:
        """Mean speeds over that long or, if the history is shorter, zeros.

        `noise` comes off the distance, since a slow clock would make it a high speed.
        """
        last = later = self.samples[-1]
        for past in reversed(self.samples):
            if past.stamp_s > later.stamp_s:
                break
            later = past
            if last.heard_at - past.heard_at >= over_s and last.stamp_s > past.stamp_s:
                span_s = last.stamp_s - past.stamp_s
                return [
                    max(abs(a - b) - noise, 0) / span_s
                    for a, b in zip(last.positions, past.positions, strict=True)
                ]
        return [0.0] * len(last.positions)

    def update(self) -> None:
        heard_at = min([joint.heard_at for joint in self.joints])
        samples = self.samples
        if heard_at == (samples[-1].heard_at if samples else -math.inf):
            return
        stamp_s = min([joint.stamp_s for joint in self.joints]) or heard_at
        positions = tuple([joint.position for joint in self.joints])
        samples.append(Sample(heard_at, stamp_s, positions))
        while len(samples) > 2 and heard_at - samples[1].heard_at >= WINDOW_S:
            samples.popleft()
        # Only new movement ends a standstill: uneven samples of the old could tip the means again.
        stays = (
            self._rest and not self.moving and math.dist(positions, self._rest) <= self.drift / 2
        )
        if len(samples) > 1 and not stays:
            table, half = np.array([sample.positions for sample in samples]), len(samples) // 2
            # Means, so that an encoder's noise is not movement.
            drift = np.abs(table[-half:].sum(axis=0) - table[:half].sum(axis=0)).max() / half
            self.moving = bool(drift > self.drift or np.ptp(table, axis=0).max() > self.jitter)
            self._rest = positions
