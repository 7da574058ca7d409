"""Standstill from positions alone, on samples that come as unevenly as on a busy machine."""

import random

from hardware_guard_ros.ros.joint_history import Joint, Series


def seen_moving(position_at, seed):
    draw, joint, now, found = random.Random(seed), Joint(), 0.0, []
    series = Series([joint], 0.003, 0.02)
    while now < 3:
        now += draw.choice((0.001, 0.001, 0.01, 0.08))
        joint.position, joint.heard_at = position_at(now), now
        series.update()
        found.append((now, series.moving))
    return found


def test_an_arm_that_has_come_to_rest_is_not_seen_to_move_again():
    for seed in range(200):
        found = seen_moving(lambda t: -0.5 * max(1 - t, 0) ** 2 + 1e-6 * t, seed)
        after = [moving for at, moving in found if at > 1]
        assert after == sorted(after, reverse=True), seed
        assert not after[-1]


def test_slow_movement_from_rest_is_seen():
    for seed in range(200):
        found = seen_moving(lambda t: 0.1 * max(t - 1, 0), seed)
        assert not any(moving for at, moving in found if at < 1)
        assert any(moving for at, moving in found if at < 1.3), seed
