"""No false stops: motions without a pause, with every core kept busy by other work."""

import os
import sys
import time

import psutil
import pytest

from hardware_guard_ros import audit
from hardware_guard_ros.gateway.ledger import MAX_ENDED
from support.cell import LIVE, OUT

FULL_S, SHORT_S = 1800, 20
GROWTH_MIB = 5


@pytest.mark.alone
def test_a_saturated_machine_gives_no_stop_and_no_leak(make_cell, request, record_property):
    limits = {"motions_per_minute": 10**5, "calls_per_minute": 10**5, "session_s": 600}
    cell = make_cell(limits=limits).start_sim().start_gateway().open()
    for _ in range(MAX_ENDED if request.config.option.full else 0):  # all that it will remember
        cell.agent.tool("move_joints", targets=OUT, **LIVE)
        cell.operator.answer(cell.operator.waiting()[0], False)
    for _ in os.sched_getaffinity(0):
        cell.spawn(sys.executable, "-c", "while True: pass").expected = None
    guard = [psutil.Process(cell.gateway.pid), *cell.sentinels()]
    length_s = FULL_S if request.config.option.full else SHORT_S
    began, used = time.monotonic(), []
    while time.monotonic() - began < length_s:
        if cell.status()["session"]["remaining_s"] < 60:
            cell.open()
        way = (-1) ** len(used) * (0.1 + len(used) % 7 * 0.05)
        tool, arguments = [
            (
                "move_joints",
                {"targets": {"left": {"left_joint1": way}, "right": {"right_joint1": way}}},
            ),
            (
                "move_to_pose",
                {
                    "targets": {"left": {"position": [0, 0, way / 10]}},
                    "relative": True,
                    "straight": True,
                },
            ),
            ("set_gripper", {"arm": "right", "position": 0.02 + way / 25}),
            ("move_joints", {"targets": {"right": {"right_joint5": 1.2 + way}}}),
            ("move_joints", {"targets": {"left": "home", "right": "home"}}),
        ][len(used) % 5]
        ended = cell.do(tool, **arguments)
        assert ended["state"] == "succeeded", (len(used), ended)
        # Without mapped files, which the kernel may drop and so hide a leak.
        mib = sum((held := each.memory_info()).rss - held.shared for each in guard) / 2**20
        used.append((mib, sum(each.num_fds() for each in guard)))
    assert not cell.records("stop")
    assert audit.verify(cell.audit).ok
    (warm_mib, warm_fds), (mib, fds) = used[max(len(used) // 10, 5)], used[-1]
    assert (mib - warm_mib < GROWTH_MIB, fds - warm_fds <= 2) == (True, True), used[::20]
    figures = {"minutes": length_s // 60, "motions": len(used), "stops": len(cell.records("stop"))}
    growth = {
        "MiB when warm": round(warm_mib),
        "MiB at the end": round(mib),
        "more descriptors": fds - warm_fds,
    }
    record_property("soak", figures | growth)
