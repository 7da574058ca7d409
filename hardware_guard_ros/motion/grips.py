"""Plans a gripper command: where the fingers may go, and what the hand holds afterwards."""

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.motion.asks import SetGripper
from hardware_guard_ros.motion.bodies import Span
from hardware_guard_ros.motion.plan import Grasp, Held, Scene
from hardware_guard_ros.motion.robot import ROUNDING, Arm

STALL_S = 1.0  # what a gripper controller takes to notice a stall
TOLERANCE = 0.05  # of the finger's range


def grasp(arm: Arm, ask: SetGripper, speed: float, scene: Scene) -> Grasp:
    finger, now, held = arm.finger, scene.fingers[arm.name], scene.holding.get(arm.name)
    if finger is None or now is None:
        raise Refusal("invalid_arguments", f"Arm {arm.name} has no gripper.")
    joint = finger.joint
    lower, upper = joint.soft_lower, joint.soft_upper
    if not lower - ROUNDING / 10 <= ask.position <= upper + ROUNDING / 10:
        raise Refusal(
            "out_of_limits",
            f"Gripper position {ask.position:g} is outside {joint.name}'s range "
            f"[{lower:g}, {upper:g}] {joint.unit}.",
        )
    effort = ask.max_effort or finger.default_effort
    if effort > finger.max_effort:
        raise Refusal(
            "out_of_limits", f"max_effort {effort:g} is above the limit, {finger.max_effort:g}."
        )
    position, tolerance = min(max(ask.position, lower), upper), TOLERANCE * (upper - lower)
    # The fingers may stall anywhere on their way.
    passes = (min(now[0], position), max(now[1], position))
    expect = (ask.expect[0], ask.expect[1]) if ask.expect else None
    if ask.holding:
        held = Held(ask.holding, held.opens if held else 1 if position <= sum(now) / 2 else -1)
    elif held and _lets_go(held, position, now, (lower, upper), tolerance):
        # Only fingers that really get there have let go.
        held, expect = None, expect or (position - tolerance, position + tolerance)
    ends = passes
    if expect:
        if expect[0] > passes[1] + tolerance or expect[1] < passes[0] - tolerance:
            raise Refusal(
                "invalid_arguments",
                f"expect {list(expect)} is not on the finger's way, from {passes[0]:.4f} to "
                f"{passes[1]:.4f}.",
            )
        low, high = (min(max(end, passes[0]), passes[1]) for end in expect)
        ends = (low, high)
    travel = max(position - now[0], now[1] - position, ROUNDING)
    velocity, notes = finger.velocity * speed, tuple[str, ...]()
    if arm.name in scene.speedless:
        velocity = joint.velocity
        notes = (
            f"Arm {arm.name}'s gripper cannot be slowed: it may move at its full "
            f"{velocity:.3g} {joint.unit}/s.",
        )
    duration_s = travel / velocity + STALL_S
    return Grasp(
        arm.name, position, effort, velocity, expect, duration_s, passes, ends, held, notes
    )


def _lets_go(held: Held, position: float, now: Span, limits: Span, tolerance: float) -> bool:
    closed, opened = sorted(end * held.opens for end in now)
    target, widest = position * held.opens, max(end * held.opens for end in limits)
    return target >= min(max(closed + tolerance, opened - tolerance), widest - tolerance)
