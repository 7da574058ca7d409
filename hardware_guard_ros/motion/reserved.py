"""Checks a path against all the space that another request may take: it can halt anywhere."""

from collections.abc import Collection

import numpy as np

from hardware_guard_ros.motion.bodies import Body
from hardware_guard_ros.motion.clearance import FINEST_M, Clearance, too_close
from hardware_guard_ros.motion.sweep import Sweep


def check_beside(
    clearance: Clearance,
    mine: Sweep,
    own: Collection[int],
    theirs: Sweep,
    other: Collection[int],
    request: str,
    deadline: float,
) -> None:
    """`own` and `other` are the bodies of each. Neither slows, so hands get no allowance."""
    pairs = clearance.pairs
    rows = [
        (i, j) if i in own else (j, i)
        for i, j in zip(pairs.a.tolist(), pairs.b.tolist(), strict=True)
        if (i in own and j in other) or (j in own and i in other)
    ]
    if not rows:
        return
    a, b = np.array(rows).T
    margin = clearance.clearance_m + mine.path.pad_m + theirs.path.pad_m
    my_rates, their_rates = mine.turns @ mine.reach[a].T, theirs.turns @ theirs.reach[b].T
    their_radii = theirs.radii[b] + their_rates * theirs.half

    def prove(first: Body, second: Body, rates: tuple[float, float], *start: float) -> None:
        stack = [start]
        while stack:
            clearance.within_budget(deadline)
            here, half, there, their_half = stack.pop()
            moves = rates[0] * half, rates[1] * their_half
            found = clearance.gauge.between(
                first, mine.where(first, here), second, theirs.where(second, there)
            )
            if found < margin + FINEST_M:
                where = f"at {here:.0%} of the path"
                cure = f"Request {request} may take that space. Wait for its end, or cancel it."
                raise too_close(first, second, found, clearance.clearance_m, where, cure)
            if found - sum(moves) >= margin:
                continue
            for side in (-0.5, 0.5):
                if moves[0] > moves[1]:
                    stack.append((here + side * half, half / 2, there, their_half))
                else:
                    stack.append((here, half, there + side * their_half, their_half / 2))

    for cell, middle in enumerate(mine.middles):
        apart = np.linalg.norm(mine.centers[cell, a] - theirs.centers[:, b], axis=2)
        lows = apart - their_radii - mine.radii[a] - my_rates[cell] * mine.half
        for their_cell, k in np.argwhere(lows < margin).tolist():
            rates = float(my_rates[cell, k]), float(their_rates[their_cell, k])
            start = middle, mine.half, theirs.middles[their_cell], theirs.half
            prove(mine.bodies[a[k]], theirs.bodies[b[k]], rates, *start)
