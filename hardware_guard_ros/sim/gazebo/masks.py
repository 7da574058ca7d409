"""Which bodies collide. Gazebo lets two shapes touch only if their bit masks share a bit."""

from itertools import combinations, product

import coal

from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.motion.robot import Robot
from hardware_guard_ros.sim.gazebo.bodies import Body

BITS = 16
EVERYTHING = (1 << BITS) - 1


def collision_masks(robot: Robot, bodies: list[Body]) -> list[int]:
    """All collide, but for those that overlap by design and would jam the arm."""
    pairs = set(combinations(range(len(bodies)), 2))
    # Gazebo itself never collides a body with its parent.
    pairs -= {(robot.model.parents[child], child) for child in range(len(bodies))}
    apart = {(a, b) for a, b in pairs if _by_design(robot, bodies, a, b)}
    wanted, masks = pairs - apart, [0] * len(bodies)
    # Each bit is a group in which all may touch.
    for bit in range(BITS):
        group = list(min(wanted, default=()))
        for body in sorted(range(len(bodies)), key=lambda b: -sum(b in pair for pair in wanted)):
            if body not in group and not any((min(body, b), max(body, b)) in apart for b in group):
                group.append(body)
        wanted -= set(combinations(sorted(group), 2))
        for body in group:
            masks[body] |= 1 << bit
    if wanted or not all(masks):
        raise SetupError(
            "too many links overlap at the start for Gazebo: choose another sim.start, "
            "or give them smaller boxes in robot.collision_override"
        )
    return masks


def _by_design(robot: Robot, bodies: list[Body], a: int, b: int) -> bool:
    """The fingers of one hand, and links of one chain that overlap at the start."""
    if a and (robot.coupling[a - 1] * robot.coupling[b - 1]).any():
        return True
    first, second = bodies[a], bodies[b]
    return a in robot.model.supports[b] and any(
        coal.collide(
            one.shape.solid,
            first.placement * one.shape.placement,
            other.shape.solid,
            second.placement * other.shape.placement,
            coal.CollisionRequest(),
            coal.CollisionResult(),
        )
        for one, other in product(first.parts, second.parts)
    )
