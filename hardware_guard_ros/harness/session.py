"""What one agent has done, as its session log tells it."""

import re
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from hardware_guard_ros.audit.redact import scrub
from hardware_guard_ros.harness.logs import Log

KEPT_CALLS = 50
_AUDIT_SEQ = re.compile(r'"audit_seq":(\d{1,18})')


class ToolCall(BaseModel):
    tool: str
    arguments: str
    began: float
    ended: float | None = None
    error: str | None = None
    audit_seq: int | None = None
    audit: dict[str, Any] | None = None  # the record, if it is this call's
    looked_up: bool = Field(False, exclude=True)


class Session:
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


def _short(text: object) -> str:
    return scrub(str(text)[:400])[:300]
