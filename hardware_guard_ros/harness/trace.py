"""The tree of a harness's agents, and what each is doing.

The model may be able to write these logs, so only the audit is evidence.
"""

import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from hardware_guard_ros.audit.reader import record_at
from hardware_guard_ros.harness.session import Session, ToolCall

STALLED_S = 300  # a thinking model is silent for up to a minute
MAX_SESSIONS = 200
SLACK_S = 5.0
_WAITS = ("wait_for_result", "subagent", "subagent_fork")
_JOINED = ("seq", "who", "tool", "risk", "decision", "code", "request_id")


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


class Trace:
    """For one thread at a time."""

    def __init__(self, home: Path, audit: Path | None) -> None:
        self._home, self._audit = home, audit
        self._sessions: dict[Path, Session] = {}

    def tree(self, now: float | None = None) -> Tree:
        self._catch_up()
        sessions = sorted(self._sessions.values(), key=lambda each: -each.created)
        known, agents = {each.id for each in sessions}, list[Agent]()

        def visit(session: Session, depth: int) -> bool:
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
                session = known if known and not known.log.rewritten() else Session(path)
                session.read()
                self._sessions[path] = session

    def _agent(self, session: Session, depth: int, children_busy: bool, now: float) -> Agent:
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
