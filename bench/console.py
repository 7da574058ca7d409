"""The console in real Chromium: how soon it shows things, and what ten of them cost."""

import random
import signal
import time
from collections import defaultdict
from contextlib import ExitStack

import psutil
import pytest
from control_msgs.action import FollowJointTrajectory

from bench.rig import Rig, Samples, rig
from support import browser as browsers
from support import files
from support.cell import LIVE
from support.probe import answered, until

# Resolves, on the wall clock, at the first frame that is drawn once the selector matches.
WATCH = """selector => { window.seen = new Promise(done => {
  const look = () =>
    document.querySelector(selector) ? done(Date.now()) : requestAnimationFrame(look);
  look();
}); }"""


def measure(rounds: int) -> Samples:
    if not browsers.chromium():
        pytest.skip("needs Chromium")
    samples: Samples = defaultdict(list)
    with rig(files.shipped()) as cell, browsers.launched() as browser, ExitStack() as stack:
        cell.start_gateway().open()

        def console() -> object:
            context = stack.enter_context(browser.new_context(**browsers.SIZES["desktop"]))
            return browsers.sign_in(browsers.visit(context, cell.agent.url))

        page = console()

        def shown(selector: str, act: object) -> float:
            page.evaluate(WATCH, selector)
            began = time.time() * 1000
            act()
            return page.evaluate("window.seen") - began

        def ask() -> None:
            cell.agent.tool("move_joints", targets={"left": {"left_joint1": 0.4}}, **LIVE)

        for _ in range(rounds // 2):
            samples["console: a request is asked → shown (ms)"].append(shown(".answers", ask))
            cell.operator.answer(cell.operator.waiting()[0], False)
            page.wait_for_selector(".empty")
            page.wait_for_timeout(random.uniform(100, 200))
        cell.agent.tool("hardware_guard_close")
        samples |= _stops(cell, "one console", rounds // 2)
        others = [console() for _ in range(9)]
        debugger = others[0].context.new_cdp_session(others[0])
        debugger.send("Page.setWebLifecycleState", {"state": "frozen"})
        gateway = psutil.Process(cell.gateway.pid)
        before = gateway.memory_info().rss
        samples |= _stops(cell, "ten consoles, one frozen", rounds // 2)
        samples["console: memory grown meanwhile (MiB)"] = [
            (gateway.memory_info().rss - before) / 2**20
        ]
        for _ in range(5):
            page.wait_for_selector("[data-link=up]")
            lost_ms = shown("[data-link=lost]", lambda: cell.gateway.send_signal(signal.SIGSTOP))
            samples["console: the gateway hangs → shown (ms)"].append(lost_ms)
            cell.gateway.send_signal(signal.SIGCONT)
            page.wait_for_timeout(1000)
    return samples


def _stops(cell: Rig, when: str, rounds: int) -> Samples:
    arms = [cell.probe.action(arm.action) for arm in cell.config.arms.values()]
    cell.probe.deaf()
    http, samples = cell.client(), defaultdict(list)
    for _ in range(rounds):
        goals = [arm.send_goal_async(FollowJointTrajectory.Goal()) for arm in arms]
        assert all(answered(goal).accepted for goal in goals)
        time.sleep(random.uniform(0.15, 0.2))
        samples[f"console: a REST stop, {when} (ms)"].append(
            cell.until_controller_gets("cancel", lambda: http.post("/v1/stop", b""))
        )
        until(lambda: not cell.stop(confirmed=True)["reset_blockers"])
        cell.reset()
        time.sleep(0.01)
    return samples
