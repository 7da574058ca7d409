"""Things that end a motion, at random instants around its approval, its sending and its end."""

import contextlib
import json
import socket
import threading
import time
from collections import Counter

from std_msgs.msg import Bool

from hardware_guard_ros.errors import Refusal
from support.cell import LIVE
from support.probe import until

APPROVAL_S = 1.0
MCP_HEADERS = {"Accept": "application/json, text/event-stream"}
MCP_STOP = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "tools/call",
    "params": {"name": "trigger_emergency_stop"},
}


class Race:
    def __init__(self, stage):
        self.stage, self.random, self.told = stage, stage.random, {}
        self.button = stage.probe.deaf().button(listeners=3)
        self.rivals = [stage.add_agent(f"rival{i}") for i in range(3)]
        self.tally = Counter()

    def round(self):
        stage, random = self.stage, self.random
        ways = random.sample(list(self.ways(None, None)), random.choice((1, 1, 2)))
        late = random.choices(("", "approval", "session"), (18, 1, 1))[0]
        if late == "session":
            stage.agent.tool("hardware_guard_close")
        stage.recover(**({"duration_s": 0.6} if late == "session" else {}))
        delay_s, rate = random.choice((0, 0, 0.01, 0.03)), 0.3 if late == "session" else 1
        stage.misbehave(accept_after_s=delay_s, rate={"left": rate, "right": rate})
        arms = random.choice((["left"], ["right"], ["left", "right"], ["left", "right"]))
        ask = {
            "targets": stage.targets(0.06, arms),
            "idempotency_key": str(random.random()),
            **LIVE,
        }
        if random.random() < 0.2:
            self.lose_the_reply(ask)
        try:
            request = stage.agent.tool("move_joints", **ask)
            (shown,) = (r for r in stage.operator.waiting() if r["agent"] == "agent")
        except (Refusal, ValueError):
            return False  # the session ran out first
        approve_at = time.monotonic() + (
            request["expires_in_s"] + random.uniform(-0.05, 0.05) if late == "approval" else 0.02
        )
        acts = [(approve_at, self.ways(shown, ask)["second approval"])]
        for way in ways:
            acts.append((approve_at + self.instant(request), self.ways(shown, ask)[way]))
        threads = [threading.Thread(target=self.act, args=act) for act in acts]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.told[request["request_id"]] = stage.wait(request, 10)["state"]
        assert stage.agent.tool("move_joints", **ask)["request_id"] == request["request_id"]
        self.tidy("estop" in ways)
        self.tally.update([*ways, *([f"{late} expiry"] if late else [])])
        return True

    def instant(self, request):
        """Around the approval and the sync; the sending and the answer; on the way; at the end."""
        end_s = request["plan"]["duration_s"]
        spans = ((-0.002, 0.003), (0, 0.04), (0, end_s), (end_s - 0.02, end_s + 0.3))
        return self.random.uniform(*self.random.choice(spans))

    def ways(self, shown, ask):
        stage = self.stage
        agent, operator = stage.twin(stage.agent), stage.twin(stage.operator)
        return {
            "REST stop": lambda: agent.request("POST", "/v1/stop"),
            "MCP stop": lambda: agent.send(
                "POST", "/mcp", MCP_HEADERS, json=MCP_STOP
            ).raise_for_status(),
            "estop": lambda: self.button.publish(Bool(data=True)),
            "close": lambda: agent.tool("hardware_guard_close"),
            "cancel": lambda: agent.tool("cancel", request_id=shown["request_id"]),
            "second approval": lambda: operator.answer(shown, True),
            "denial": lambda: operator.answer(shown, False),
            "retry": lambda: agent.tool("move_joints", **ask),
            "rivals": lambda: self.crowd(ask),
        }

    def crowd(self, ask):
        """Other agents want the arms, and an operator says yes to all that they ask."""
        operator = self.stage.twin(self.stage.operator)
        for rival in self.rivals:
            with contextlib.suppress(Refusal):
                rival.tool("move_joints", **ask)
                self.told["a rival moved in another's session"] = True
            with contextlib.suppress(Refusal):
                rival.tool("hardware_guard_open", reason="mine", duration_s=0.05)
        for request in operator.waiting():
            if request["agent"] != "agent":
                with contextlib.suppress(Refusal):
                    operator.answer(request, True)

    def act(self, at, what):
        time.sleep(max(at - time.monotonic(), 0))
        try:
            what()
        except Refusal as refusal:
            self.tally[f"refused: {refusal.code}"] += 1
        except Exception as error:
            self.told[f"a call failed: {error!r}"] = True

    def lose_the_reply(self, ask):
        body = json.dumps(ask)
        head = "POST /v1/tools/move_joints HTTP/1.1\r\nHost: localhost\r\n"
        head += f"Authorization: Bearer {self.stage.agent.token}\r\nContent-Length: {len(body)}"
        with socket.create_connection(("127.0.0.1", self.stage.config.http.port)) as lost:
            lost.sendall(f"{head}\r\n\r\n{body}".encode())
            time.sleep(self.random.uniform(0, 0.01))
        self.tally["lost reply"] += 1

    def tidy(self, pressed):
        stage = self.stage
        if pressed:
            until(lambda: stage.status()["stop_inputs"]["/estop"] == "pressed")
            self.button.publish(Bool(data=False))
        until(lambda: (stage.status()["session"] or {"agent": "agent"})["agent"] == "agent")


def test_no_race_moves_an_arm_unapproved_or_after_a_stop(make_stage, lane, rounds, record_property):
    stage = make_stage(limits={"approval_s": APPROVAL_S}).start_faulty().start_gateway()
    race, left = Race(stage), rounds(2000, 40)
    while left:
        left -= race.round()
    judge = stage.judged()
    outcomes = {r["request_id"]: r["decision"] for r in stage.records("outcome")}
    assert race.told == {request_id: outcomes.get(request_id) for request_id in race.told}
    assert {r["who"] for r in stage.records("stop")} <= {"sentinel", "agent:agent"}
    assert judge.figures["approved, moved, succeeded"]
    assert judge.figures["approved, moved, cancelled"]
    record_property("races", {**race.tally, **judge.figures})
    record_property("movement after a stop (s)", judge.after_stop_s)
