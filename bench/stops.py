"""From a stop to the cancel at the controller, in turns with a bare relay."""

import random
import time
from collections import defaultdict
from contextlib import nullcontext

from control_msgs.action import FollowJointTrajectory
from std_msgs.msg import Bool

from bench.armguard import Mcp
from bench.rig import Samples, rig
from support import files
from support.probe import answered, until


def measure(rounds: int) -> Samples:
    samples: Samples = defaultdict(list)
    with rig(files.shipped()) as cell:
        cell.actor("relay")
        cell.start_gateway()
        probe, http = cell.probe.deaf(), cell.client()
        estop, relay = probe.button(), probe.button(topic="/relay_stop", listeners=1)
        arms = [probe.action(arm.action) for arm in cell.config.arms.values()]
        mcp = Mcp(cell.config.http.port, http.headers)
        ways = {
            "bare relay: topic → cancel": lambda: relay.publish(Bool(data=True)),
            "stop: topic → cancel": lambda: estop.publish(Bool(data=True)),
            "stop: REST → cancel": lambda: http.post("/v1/stop", b""),
            "stop: MCP → cancel": lambda: mcp.call("trigger_emergency_stop", {}),
        }
        time.sleep(3.5)  # for the relay and the controller to find each other
        for load, context in (("", nullcontext()), (", flooded", cell.flooded())):
            with context:
                for way in (
                    way for _ in range(rounds) for way in random.sample(list(ways), len(ways))
                ):
                    goals = [arm.send_goal_async(FollowJointTrajectory.Goal()) for arm in arms]
                    assert all(answered(goal).accepted for goal in goals)
                    time.sleep(random.uniform(0.005, 0.02))
                    samples[f"{way}{load} (ms)"].append(
                        cell.until_controller_gets("cancel", ways[way])
                    )
                    if "relay" not in way:
                        estop.publish(Bool(data=False))
                        until(lambda: not cell.stop(confirmed=True)["reset_blockers"])
                        cell.reset()
                        time.sleep(0.01)
    return samples
