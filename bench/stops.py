"""From a stop to the cancels at the controller, in turns with a bare relay and a peer."""

import random
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from control_msgs.action import FollowJointTrajectory
from std_msgs.msg import Bool

from bench import http_gateway
from bench.armguard import Mcp
from bench.rig import Rig, Samples, rig
from support import browser as browsers
from support import files
from support.probe import answered, until

# When the browser got the key, on the wall clock, so that Playwright's way in is not counted.
NOTE_KEYS = """() => addEventListener("keydown", (event) => {
  performance.clearResourceTimings();
  window.pressedAt = (performance.timeOrigin + event.timeStamp) / 1000;
}, {capture: true})"""
UNTIL_SENT = """() => performance.timeOrigin - 1000 * window.pressedAt
  + performance.getEntriesByName(`${location.origin}/v1/stop`)[0]?.requestStart"""
PEER, PEER_ONE = "ros2-http-gateway", "ros2-http-gateway, one arm"


class Stops:
    def __init__(self, cell: Rig) -> None:
        cell.actor("relay")
        self.cell, self.peer = cell.start_gateway(), http_gateway.start(cell)
        probe = cell.probe.deaf()
        self.estop, self.relay = probe.button(), probe.button(topic="/relay_stop", listeners=1)
        self.arms = [probe.action(arm.action) for arm in cell.config.arms.values()]
        self.page: Any = None
        time.sleep(3.5)  # for the relay, the peer and the controller to find each other

    def run(self, ways: dict[str, Callable[[], object]], rounds: int, beside: str = "") -> Samples:
        samples: Samples = defaultdict(list)
        names = [*ways, PEER, PEER_ONE]
        for load, context in (("", nullcontext()), (", flooded", self.cell.flooded())):
            with context:
                for way in (way for _ in range(rounds) for way in random.sample(names, len(names))):
                    samples[f"stop: {way}{beside}{load} (ms)"] += (
                        self.ours(way, ways[way]) if way in ways else self.theirs(way == PEER)
                    )
                    if way == "console" and (sent_ms := self.page.evaluate(UNTIL_SENT)) > 0:
                        samples[f"stop: console, until Chromium sends{load} (ms)"].append(sent_ms)
                    if way in ("topic", "REST", "MCP", "relay"):
                        samples[f"stop: {way}, first arm{beside}{load} (ms)"].append(
                            self.cell.first_ms
                        )
        return samples

    def ours(self, way: str, act: Callable[[], object]) -> list[float]:
        goals = [arm.send_goal_async(FollowJointTrajectory.Goal()) for arm in self.arms]
        assert all(answered(goal).accepted for goal in goals)
        self.pause()
        began = time.time()
        spent_ms = self.cell.until_controller_gets("cancel", act)
        if way == "console":
            spent_ms -= (self.page.evaluate("window.pressedAt") - began) * 1000
            self.page.keyboard.up("Escape")  # only now, as a finger would
        if way != "relay":
            self.estop.publish(Bool(data=False))
            until(lambda: not self.cell.stop(confirmed=True)["reset_blockers"])
            self.cell.reset()
            time.sleep(0.01)
        return [spent_ms]

    def theirs(self, both: bool) -> list[float]:
        if not (peer := self.peer):
            return []
        arms = list(self.cell.config.arms)[: 2 if both else 1]
        peer.goals({arm: {} for arm in arms})
        ids = {arm: answer["goal_id"] for arm, answer in peer.answers().items()}
        if len(ids) < len(arms):
            self.cell.until_controller_gets("cancel", self.press_relay, len(arms))
            return []
        self.pause()
        spent_ms = self.cell.until_controller_gets("cancel", lambda: peer.cancel(ids), len(arms))
        peer.answers()
        return [spent_ms]

    def press_relay(self) -> None:
        self.relay.publish(Bool(data=True))

    def pause(self) -> None:
        """With a console, until it has drawn the last reset."""
        time.sleep(random.uniform(0.005, 0.02) + (0.1 if self.page else 0))


def measure(rounds: int) -> Samples:
    with rig(files.shipped()) as cell:
        stops, http = Stops(cell), cell.client()
        mcp = Mcp(cell.config.http.port, http.headers)
        relay = {"relay": stops.press_relay}
        own = {
            "topic": lambda: stops.estop.publish(Bool(data=True)),
            "REST": lambda: http.post("/v1/stop", b""),
            "MCP": lambda: mcp.call("trigger_emergency_stop", {}),
        }
        samples = stops.run(relay | own, rounds)
        if browsers.chromium():
            with browsers.launched() as browser:
                context = browser.new_context(**browsers.SIZES["desktop"])
                stops.page = page = browsers.sign_in(browsers.visit(context, cell.agent.url))
                page.evaluate(NOTE_KEYS)
                console = {"console": lambda: page.keyboard.down("Escape")}
                samples |= stops.run(relay | console, rounds // 2, ", beside Chromium")
    return samples
