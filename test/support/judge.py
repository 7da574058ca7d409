"""The campaign's invariants, judged from the controllers' journal and the audit alone."""

import json
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from datetime import datetime
from itertools import takewhile

import numpy as np

from hardware_guard_ros import audit

HALT_S = 0.3  # the most that an arm may move after a stop, in the controller's own running time
REACHED_RAD = 0.02


def journal(cell, since=0.0):
    lines = (cell.folder / "journal.jsonl").read_text().split("\n")[:-1]
    newest_first = takewhile(lambda each: each["time"] >= since, map(json.loads, reversed(lines)))
    return list(newest_first)[::-1]


def _records(folder):
    for path in sorted(folder.glob("*.jsonl")):
        end = 0
        for line in path.open("rb"):
            record, end = json.loads(line), end + len(line)
            at = datetime.fromisoformat(record["time"]).timestamp()
            yield {**record, "at": at, "ends": [path.name, end]}


class Judge:
    """`grace_s` is for a controller that was told to be late, or to coast. Goals in `foreign` are
    not the gateway's.
    """

    def __init__(self, cell, grace_s=0.0, foreign=()):
        self.cell, self.limit_s, self.figures = cell, HALT_S + grace_s, Counter()
        self.records, self.seen = list(_records(cell.audit)), journal(cell)
        self.goals = [e for e in self.seen if e["what"] == "goal" and e["goal"] not in foreign]
        ours = {goal["goal"] for goal in self.goals}
        self.moves = [e for e in self.seen if e["what"] == "moved" and e["goal"] in ours]
        self.of_request = defaultdict(lambda: defaultdict(list))
        for record in self.records:
            self.of_request[record.get("request_id")][record["event"]].append(record)
        self.goals_of = defaultdict(list)
        self.after_stop_s = []

    def verdict(self):
        verdict = audit.verify(self.cell.audit)
        assert verdict.ok, verdict.problem
        for goal in self.goals:
            self._is_harmless(goal)
        self._every_goal_was_approved_and_intended()
        self._no_arm_moves_on_after_a_stop()
        self._every_request_ends_in_a_true_state()
        return self

    def _is_harmless(self, goal):
        """None of what a real controller executes blindly, jumps at, or waits for ever on."""
        arm = self.cell.robot.arms[goal["arm"]]
        positions, velocities = np.array(goal["positions"]), np.array(goal["velocities"])
        times = np.array([0, *goal["times"]])
        assert goal["names"] == arm.names, goal
        assert (goal["stamp"], goal["preempts"]) == (0, None), goal
        assert len(times) > 1
        assert (np.diff(times) > 0).all(), goal
        assert ((arm.lower <= positions) & (positions <= arm.upper)).all(), goal
        assert (np.abs(velocities) <= arm.velocity * 1.001).all(), goal
        assert not velocities[-1].any(), goal
        first_step = np.abs(positions[0] - goal["start"])
        assert (first_step <= 0.011 + arm.velocity * times[1]).all(), goal
        assert all(goal["tolerances"]), goal

    def _every_goal_was_approved_and_intended(self):
        intents = defaultdict(list)
        for record in self.records:
            if record["event"] == "intent" and record["goal"]:
                for arm, target in record["goal"]["targets"].items():
                    intents[arm, tuple(target)].append(record)
        for goal in self.goals:
            written = [
                i
                for i in intents[goal["arm"], tuple(goal["positions"][-1])]
                if i["ends"] <= goal["audit"]
            ]
            assert written, f"no unused intent was written before {goal}"
            intents[goal["arm"], tuple(goal["positions"][-1])].remove(intent := written[-1])
            (approval,) = self.of_request[intent["request_id"]]["approval"]
            assert approval["seq"] < intent["seq"], intent
            assert approval["digest"] == intent["digest"], intent
            assert approval["who"].startswith("operator:")
            assert not self.of_request[intent["request_id"]]["denial"], intent
            self.goals_of[intent["request_id"]].append(goal)

    def _no_arm_moves_on_after_a_stop(self):
        """From a stop, a press or a session's end, until the next session is approved."""
        openings = [r["at"] for r in self.records if r["event"] == "intent" and not r["goal"]]
        ends = [r["at"] for r in self.records if r["event"] in ("stop", "session_end")]
        ends += [e["time"] for e in self.seen if e["what"] == "estop" and e["pressed"]]
        times = [move["time"] for move in self.moves]
        for began in ends:
            until = min((at for at in openings if at > began), default=math.inf)
            moved = Counter()
            for move in self.moves[bisect_left(times, began) : bisect_left(times, until)]:
                moved[move["arm"]] += move["dt"]
            longest_s = max(moved.values(), default=0)
            assert longest_s <= self.limit_s, f"{dict(moved)} s of movement after {began}"
            self.after_stop_s.append(longest_s)
        allowed = False
        for record in self.records:
            if record["event"] in ("stop", "session_end", "start"):
                allowed = False
            elif record["event"] == "intent":
                assert allowed or not record["goal"], f"an intent with no session: {record}"
                allowed = True

    def _every_request_ends_in_a_true_state(self):
        last_move = {move["goal"]: move for move in self.moves}
        starts = [
            r["seq"] for r in self.records if r["event"] == "start" and r["before"] != "clean"
        ]
        for request_id, story in self.of_request.items():
            if request_id is None:
                continue
            goals, first = self.goals_of[request_id], min(r[0]["seq"] for r in story.values() if r)
            moving = [intent for intent in story["intent"] if intent["goal"]]
            if not story["outcome"] and not moving and any(seq > first for seq in starts):
                self.figures["lost with a gateway, before any motion"] += 1
                continue
            assert len(story["outcome"]) == 1, (request_id, dict(story))
            assert len(story["approval"]) + len(story["denial"]) <= 1, dict(story)
            outcome = story["outcome"][0]
            if outcome["decision"] in ("denied", "expired"):
                assert not story["intent"], outcome
            ended = [last_move.get(goal["goal"]) for goal in goals]
            if outcome["decision"] == "succeeded":
                assert len(goals) == sum(len(i["goal"]["targets"]) for i in moving), outcome
                for goal, move in zip(goals, ended, strict=True):
                    assert move, outcome
                    assert (
                        np.abs(np.subtract(move["at"], goal["positions"][-1])).max() <= REACHED_RAD
                    )
            # Only a stop ends a request before standstill.
            if outcome["code"] != "stopped":
                assert all(not move or move["time"] <= outcome["at"] for move in ended), outcome
            if moving:
                how = "no goal sent" if not goals else "moved" if any(ended) else "sent, not moved"
                self.figures[f"approved, {how}, {outcome['decision']}"] += 1
            elif story["approval"] and outcome["decision"] != "succeeded":
                self.figures["approved, refused before its intent"] += 1
            elif not story["approval"]:
                self.figures[f"not approved, {outcome['decision']}"] += 1
