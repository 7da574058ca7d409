"""The Python client."""

import re
import subprocess
import sys

import httpx
import numpy as np
import pytest

from hardware_guard_ros.client import Guard, GuardError, Refusal, RequestFailed, Unanswered
from support import files
from support.cell import OUT, free_port


def test_the_script_in_the_manual_works(cell):
    (script,) = re.findall(
        r"```python\n(.*?)```", (files.ROOT / "docs" / "agents.md").read_text(), re.S
    )
    no_ros = "import sys; sys.modules['rclpy'] = sys.modules['pinocchio'] = None\n"
    env = {
        **cell.env,
        "HARDWARE_GUARD_URL": cell.agent.url,
        "HARDWARE_GUARD_TOKEN": cell.agent.token,
    }
    with cell.approving():
        output = subprocess.check_output(
            [sys.executable, "-c", no_ros + script], env=env, text=True
        )
    position = [float(each) for each in output.splitlines()[-1].strip("[]").split(",")]
    assert position == pytest.approx([0.3, 0.2, 0.1], abs=1e-3)
    assert cell.status()["session"] is None


def test_a_trajectory_and_a_sequence_are_planned_and_run(cell):
    names, end = list(cell.config.arms["left"].joints), [0.1, *files.HOME[1:]]
    path = {"left": {"joint_names": names, "points": [{"positions": end, "time_from_start": 1}]}}
    back = [{"tool": "move_joints", "arguments": {"targets": {"left": files.HOME}}}]
    with cell.approving(), Guard(cell.agent.url, cell.agent.token) as guard:
        assert guard.plan.follow_trajectory(path, speed=0.5).duration_s == pytest.approx(2)
        with guard.session("there and back") as live:
            live.follow_trajectory(path)
            assert guard.state().arms["left"].positions[names[0]] == pytest.approx(0.1, abs=1e-3)
            live.run_sequence(back)
        assert guard.state().arms["left"].positions[names[0]] == pytest.approx(0, abs=1e-3)


def test_a_retry_after_a_lost_reply_never_moves_twice(cell, monkeypatch):
    send, lost = httpx.Client.send, []

    def lossy(client, request, **options):
        response = send(client, request, **options)
        if request.url.path.endswith("move_to_pose") and len(lost) < 3:
            lost.append(cell.wait(response.json())["state"])
            raise httpx.ReadError("the reply was lost")
        return response

    monkeypatch.setattr(httpx.Client, "send", lossy)
    assert cell.probe.still()
    with (
        cell.approving(),
        Guard(cell.agent.url, cell.agent.token) as guard,
        guard.session("once") as live,
    ):
        live.move_to_pose({"left": {"position": np.array([0, 0, -0.05])}}, relative=True)
        assert guard.state().arms["left"].tool_pose.position[2] == pytest.approx(0.27, abs=1e-3)
    assert (lost, len(cell.probe.goals)) == (["succeeded"] * 3, 1)


def test_every_error_carries_its_code_and_an_error_in_the_block_closes_the_session(cell):
    guard = Guard(cell.agent.url, cell.agent.token)

    def denied():
        with guard.session("deny me"):
            pass

    def abandoned():
        with guard.session("go") as live:
            guard.ask("move_joints", targets=OUT, apply=True, confirmed=True)
            live.set_gripper("left", 0)

    with cell.approving():
        for attempt, kind, code in (
            (lambda: guard.plan.move_joints({"left": [np.nan] * 6}), Refusal, "invalid_arguments"),
            (Guard(cell.agent.url, "wrong").status, Refusal, "unauthorized"),
            (Guard(f"http://127.0.0.1:{free_port()}", "any").status, Unanswered, "unanswered"),
            (denied, RequestFailed, "denied"),
            (abandoned, Refusal, "arm_busy"),
        ):
            with pytest.raises(GuardError) as caught:
                attempt()
            assert (type(caught.value), caught.value.code) == (kind, code)
        assert guard.status().session is None
        cell.halted()
        guard.reset(guard.stop("enough"), "all is well")
    assert not guard.status().stopped
