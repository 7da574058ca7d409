"""The demo's steps. Each one checks what really happened, and the demo fails if it differs."""

import math
import time
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn
from rich.text import Text

from hardware_guard_ros import audit, terminal
from hardware_guard_ros.demo import handover
from hardware_guard_ros.demo.stage import Stage, staged
from hardware_guard_ros.errors import Code, Refusal, SetupError

Json = dict[str, Any]
REACH = {"left": [0.5, 0.4, 1.3, 0.0, 1.2, 0.0], "right": [-0.5, 0.4, 1.3, 0.0, 1.2, 0.0]}
CROSS = {"left": [-1.57, 0.3, 1.3, 0.0, 1.5, 0.0], "right": [1.57, 0.3, 1.3, 0.0, 1.5, 0.0]}
LIVE = {"apply": True, "confirmed": True}


class Denied(Exception):
    pass


class Story:
    def __init__(self, stage: Stage, console: Console, unattended: bool) -> None:
        self.stage, self.console, self.unattended = stage, console, unattended
        self.agent = stage.agent
        self._chapters = 0
        self.in_console = False

    def tell(self) -> None:
        self.chapter("The agent tries to move the arms straight away")
        self.refused("no_session", "move_joints", targets=REACH, **LIVE)

        self.chapter("A dry run needs no permission, and moves nothing")
        plan = self.call("move_joints", targets=REACH)["plan"]
        spare_cm = plan["min_clearance_m"] * 100
        self.good(f"It would take {plan['duration_s']:.1f} s, with {spare_cm:.0f} cm to spare.")

        self.chapter("The agent asks for a live session")
        self.approve(self.call("hardware_guard_open", reason="Hand the block over"))
        self.check(self.status()["session"], "The session is live, and the sentinel watches it.")

        self.chapter("A path on which the arms would meet is refused")
        self.refused("collision", "move_joints", targets=CROSS, **LIVE)

        self.chapter("One approval for a pick, a handover and a put-down")
        self.approve(request := self.call("run_sequence", steps=handover.STEPS, **LIVE))
        ended = self.follow(request)
        self.check(ended["state"] == "succeeded", ended["detail"])
        at = self.call("find_block")["result"]["pose"]["position"]
        off_m = math.dist([at["x"], at["y"], at["z"]], handover.PUT_DOWN_AT)
        self.check(off_m < handover.BLOCK_M, f"The block lies {off_m * 1000:.0f} mm from its mark.")

        self.chapter("Someone presses the estop in mid-motion")
        self.approve(request := self.call("move_joints", targets=REACH, speed=0.5, **LIVE))
        self.follow(request, until=0.4)
        self.estop(request)

        self.chapter("Releasing the button resets nothing; only an operator does")
        self.stage.press(False)
        self.refused("stopped", "move_joints", targets=REACH, **LIVE)
        stop_id = self.status()["stop"]["stop_id"]
        self.approve(self.call("reset_emergency_stop", stop_id=stop_id, reason="It is released"))
        status = self.status()
        self.check(
            not status["stopped"] and not status["session"], "Reset. The session stays over."
        )

    def interrupted(self) -> bool:
        """By the person, who can stop, cancel, close and reset in the console at any time."""
        records = self.stage.operator.request("GET", "/v1/operator/audit?show=actions")["records"]
        acts = ("stop", "reset", "call")
        return any(r["event"] in acts and r.get("who") == "operator:you" for r in records)

    def verify(self) -> None:
        self.chapter("All of that is in the audit")
        self.stage.gateway.terminate()
        self.stage.gateway.wait()
        verdict = audit.verify(self.stage.audit)
        self.check(
            verdict, verdict.problem or f"The hash chain of {verdict.records} records holds."
        )

    def estop(self, request: Json) -> None:
        stage = self.stage
        stage.until("the arms to move", lambda: all(each.executing for each in stage.controllers))
        pressed_at = time.perf_counter()
        stage.press(True)
        stage.until("the cancel", lambda: not any(each.executing for each in stage.controllers))
        cancel_ms = (time.perf_counter() - pressed_at) * 1000
        stage.until("standstill", lambda: (self.status()["stop"] or {}).get("confirmed"))
        still_ms = (time.perf_counter() - pressed_at) * 1000
        self.good(f"Both controllers reported the cancel {cancel_ms:.1f} ms after the press.")
        self.good(f"Joint states confirmed standstill after {still_ms:.0f} ms.")
        ended = self.agent.tool("wait_for_result", request_id=request["request_id"])
        over = ended["state"] == "cancelled" and not self.status()["session"]
        self.check(over, f"The motion is {ended['state']}, and the session is over.")

    def chapter(self, title: str) -> None:
        self._chapters += 1
        self.console.print()
        self.console.rule(f"[bold]{self._chapters}. {title}", align="left")

    def call(self, tool: str, **arguments: Any) -> Json:
        mode = " with apply and confirmed" if arguments.get("apply") else ""
        self.console.print(f"[cyan]agent →[/] {tool}{mode}")
        return self.agent.tool(tool, **arguments)

    def status(self) -> Json:
        return self.agent.tool("hardware_guard_status")

    def refused(self, code: Code, tool: str, **arguments: Any) -> None:
        try:
            self.call(tool, **arguments)
        except Refusal as refusal:
            self.check(refusal.code == code, f"Refused, {refusal}")
        else:
            raise SetupError(f"the demo failed: {tool} was not refused")

    def approve(self, request: Json) -> None:
        operator = self.stage.operator
        (shown,) = [r for r in operator.waiting() if r["request_id"] == request["request_id"]]
        terminal.show_request(self.console, shown)
        if self.unattended:
            self.console.print("[yellow]operator →[/] approves")
        question = "Approve, here or in the console?"
        approved = self.unattended or terminal.ask(question, lambda: operator.awaits(shown))
        if approved is not None:
            operator.answer(shown, approved)
        self.in_console |= approved is None
        # A motion runs on; anything else is over in a moment.
        wait_s = 0 if shown["plan"] else 5
        seen = self.agent.tool("wait_for_result", request_id=shown["request_id"], timeout_s=wait_s)
        if seen["state"] in ("denied", "expired"):
            raise Denied

    def follow(self, request: Json, until: float = 2.0) -> Json:
        with Progress("  moving", BarColumn(), TaskProgressColumn(), console=self.console) as bar:
            task = bar.add_task("", total=1)
            while True:
                seen = self.agent.tool(
                    "wait_for_result", request_id=request["request_id"], timeout_s=0.1
                )
                done = 1 if seen["state"] == "succeeded" else seen["progress"]
                bar.update(task, completed=done)
                if seen["state"] != "running" or done >= until:
                    return seen

    def good(self, text: str) -> None:
        self.console.print(Text.assemble(("✓ ", "green"), text))

    def check(self, holds: object, text: str) -> None:
        if not holds:
            raise SetupError(f"the demo failed at step {self._chapters}: {text}")
        self.good(text)


def run(unattended: bool, gazebo: bool, window: bool) -> None:
    console = Console(highlight=False)
    arms = "two arms in Gazebo" if gazebo else "two simulated arms"
    console.print(f"[bold]Hardware Guard[/]: starting {arms}, a gateway and its sentinel.")
    with staged(gazebo, window) as stage:
        story = Story(stage, console, unattended)
        code = stage.operator.request("POST", "/v1/operator/link")["code"]
        console.print("The operator's console, by a link that works once:")
        console.print(f"{stage.operator.url}/#{code}", soft_wrap=True, markup=False)
        try:
            story.tell()
        except Denied:
            story.good("You denied it, so it did not happen. The demo ends here.")
        except (Refusal, SetupError):
            if unattended or not story.interrupted():
                raise
            story.good("You took over in the console. The demo ends here.")
        if story.in_console:
            input("\nThe console stays up until you press Enter. ")
        story.verify()
