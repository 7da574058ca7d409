"""The tree of a harness's agents, and what each is doing.

The model may be able to write these logs, so only the audit is evidence.
"""

import re
import time
from collections import deque
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from hardware_guard_ros.audit.reader import record_at
from hardware_guard_ros.audit.redact import scrub
from hardware_guard_ros.harness.logs import Log

STALLED_S = 300  # a thinking model is silent for up to a minute
KEPT_CALLS = 50
MAX_SESSIONS = 200
SLACK_S = 5.0
_WAITS = ("wait_for_result", "subagent", "subagent_fork")
_AUDIT_SEQ = re.compile(r'"audit_seq":(\d{1,18})')
_JOINED = ("seq", "who", "tool", "risk", "decision", "code", "request_id")


class ToolCall(BaseModel):
    tool: str
    arguments: str
    began: float
    ended: float | None = None
    error: str | None = None
    audit_seq: int | None = None
    audit: dict[str, Any] | None = None  # the record, if it is this call's
    looked_up: bool = Field(False, exclude=True)


class Agent(BaseModel):
    id: str
    parent: str | None
    depth: int
    label: str
    state: Literal["working", "waiting", "done", "stalled"]
    doing: str
    last_active: float
    tool_calls: int
    errors: int
    input_tokens: int
    output_tokens: int
    calls: list[ToolCall]  # the latest


class Tree(BaseModel):
    agents: list[Agent]  # each followed by its subagents; the most recent first


class _Session:
    def __init__(self, path: Path) -> None:
        self.log = Log(path)
        self.id, self.parent, self.label = path.parent.name, "", ""
        self.created = self.last_active = 0.0
        self.in_turn, self.outcome = False, "started"
        self.tool_calls = self.errors = self.input_tokens = self.output_tokens = 0
        self.calls: deque[ToolCall] = deque(maxlen=KEPT_CALLS)
        self.running: dict[str, ToolCall] = {}

    def read(self) -> None:
        for event in self.log.news():
            with suppress(LookupError, TypeError, ValueError, AttributeError):  # not of this format
                self._take(event)

    def _take(self, event: dict[str, Any]) -> None:
        if event["type"] == "session":
            self.id, self.parent = str(event["id"]), str(event.get("parentSession", ""))
            self.created = self.last_active = event["createdAt"] / 1000
            return
        at, data = event["time"] / 1000, event["data"]
        if at < self.created:  # a fork begins with a copy of its parent's past
            return
        self.last_active = at
        match event["type"]:
            case "subagent/descriptor":
                self.label = _short(data["label"])
            case "session/title" if not (self.parent and self.label):
                self.label = _short(data["title"])
            case "turn/start":
                self.in_turn = True
            case "turn/end":
                self.in_turn, self.outcome = False, _short(data["reason"]["kind"])
                self.errors += self.outcome == "error"
                self.running.clear()
            case "assistant/message":
                usage = data["usage"]
                self.input_tokens += int(usage["totalTokens"]) - int(usage["outputTokens"])
                self.output_tokens += int(usage["outputTokens"])
            case "tool/call":
                call = ToolCall(
                    tool=_short(data["name"]), arguments=_short(data["arguments"]), began=at
                )
                self.running[data["callId"]] = call
                self.calls.append(call)
                self.tool_calls += 1
            case "tool/result":
                self._result(data["message"], at)

    def _result(self, message: dict[str, Any], at: float) -> None:
        call = self.running.pop(message["toolCallId"])
        text = "".join(part.get("text", "") for part in message["content"])
        call.ended = at
        if message.get("isError"):
            call.error = _short(text)
            self.errors += 1
        if call.tool.startswith("mcp__") and (found := _AUDIT_SEQ.search(text)):
            call.audit_seq = int(found[1])


class Trace:
    """For one thread at a time."""

    def __init__(self, home: Path, audit: Path | None) -> None:
        self._home, self._audit = home, audit
        self._sessions: dict[Path, _Session] = {}

    def tree(self, now: float | None = None) -> Tree:
        self._catch_up()
        sessions = sorted(self._sessions.values(), key=lambda each: -each.created)
        known, agents = {each.id for each in sessions}, list[Agent]()

        def visit(session: _Session, depth: int) -> bool:
            """Returns whether it, or an agent under it, is still at work."""
            place = len(agents)
            sessions.remove(session)  # parents that name each other must not loop
            children = [each for each in sessions[::-1] if each.parent == session.id]
            busy = [visit(child, depth + 1) for child in children if child in sessions]
            agents.insert(place, self._agent(session, depth, any(busy), now or time.time()))
            return agents[place].state in ("working", "waiting")

        while sessions:
            visit(next((each for each in sessions if each.parent not in known), sessions[0]), 0)
        return Tree(agents=agents)

    def _catch_up(self) -> None:
        changed = {}
        for path in self._home.glob("sessions/*/*/session.v4.jsonl*"):
            with suppress(OSError):
                if path.is_file() and path.suffix in (".jsonl", ".zstd"):
                    changed[path] = path.stat().st_mtime
        before, self._sessions = self._sessions, {}
        for path in sorted(changed, key=changed.__getitem__)[-MAX_SESSIONS:]:
            with suppress(OSError):
                known = before.get(path)
                session = known if known and not known.log.rewritten() else _Session(path)
                session.read()
                self._sessions[path] = session

    def _agent(self, session: _Session, depth: int, children_busy: bool, now: float) -> Agent:
        running = [call.tool.rpartition("__")[2] for call in session.running.values()]
        state: Literal["working", "waiting", "done", "stalled"]
        if running:
            state, doing = (
                "waiting" if set(running) <= set(_WAITS) else "working",
                ", ".join(running),
            )
        elif session.in_turn and now - session.last_active > STALLED_S:
            state, doing = "stalled", f"silent for {(now - session.last_active) / 60:.0f} min"
        elif session.in_turn:
            state, doing = "working", "thinking"
        else:
            state, doing = (
                ("waiting", "on its subagents") if children_busy else ("done", session.outcome)
            )
        for call in session.calls:
            self._join(call, now)
        return Agent(
            id=session.id,
            parent=session.parent or None,
            depth=depth,
            label=session.label,
            state=state,
            doing=f"{doing}; the rest of its log is damaged" if session.log.damaged else doing,
            last_active=session.last_active,
            tool_calls=session.tool_calls,
            errors=session.errors,
            input_tokens=session.input_tokens,
            output_tokens=session.output_tokens,
            calls=[call.model_copy() for call in session.calls],
        )

    def _join(self, call: ToolCall, now: float) -> None:
        if not (self._audit and call.audit_seq and call.ended) or call.audit or call.looked_up:
            return
        record = record_at(self._audit, call.audit_seq)
        call.looked_up = bool(record) or now - call.ended > SLACK_S  # it may not be on disk yet
        if record and call.tool.endswith(f"__{record.get('tool')}"):
            recorded = datetime.fromisoformat(record["time"]).timestamp()
            if call.began - SLACK_S <= recorded <= call.ended + SLACK_S:
                call.audit = {key: record.get(key) for key in _JOINED}


def _short(text: object) -> str:
    return scrub(str(text)[:400])[:300]
