"""What is kept of each request beyond the rules' own state, for as long as the gateway runs."""

from collections import deque
from dataclasses import dataclass, field, replace
from typing import Any

from hardware_guard_ros.errors import Refusal, quoted
from hardware_guard_ros.motion.plan import Motion
from hardware_guard_ros.rules.state import Request
from hardware_guard_ros.tools.results import PlanView

MAX_ENDED = 2000


@dataclass(slots=True)
class Entry:
    request: Request
    tool: str
    summary: str
    agent_says: str | None
    key: str | None
    arguments_digest: str
    sent: bool = False
    values: dict[str, Any] | None = None  # the arguments and answer of one of the user's own tools
    result: Any = None
    plan: PlanView | bytes | None = None  # packed once it has ended
    motion: Motion | None = None
    messages: dict[tuple[int, str], Any] = field(default_factory=dict)  # by step and arm

    @property
    def plan_view(self) -> PlanView | None:
        packed = self.plan
        return PlanView.model_validate_json(packed) if isinstance(packed, bytes) else packed

    def shrink(self) -> None:
        """Thousands are kept, and as objects each would take several times the memory."""
        self.request = replace(self.request, plan=None, assumes={})
        self.motion, self.messages = None, {}
        if isinstance(self.plan, PlanView):
            self.plan = self.plan.model_dump_json().encode()


class Ledger:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self._by_key: dict[tuple[str, str | None], Entry] = {}
        self._ended: deque[str] = deque()

    def add(self, entry: Entry) -> None:
        self.entries[entry.request.id] = entry
        if entry.key is not None:
            self._by_key[entry.request.agent, entry.key] = entry

    def update(self, request: Request) -> None:
        if entry := self.entries.get(request.id):
            entry.request = request
            if request.phase == "ended":
                entry.shrink()
                self._ended.append(request.id)
        if len(self._ended) > MAX_ENDED:
            oldest = self.entries.pop(self._ended.popleft())
            self._by_key.pop((oldest.request.agent, oldest.key), None)

    def find(self, request_id: str) -> Entry:
        if request_id not in self.entries:
            raise Refusal(
                "not_found",
                f"There is no request {quoted(request_id)}. None outlives the gateway.",
            )
        return self.entries[request_id]

    def repeat_of(self, agent: str, key: str | None, arguments_digest: str) -> Entry | None:
        entry = self._by_key.get((agent, key))
        if entry and entry.arguments_digest != arguments_digest:
            raise Refusal(
                "conflict",
                f"This idempotency_key belongs to request {entry.request.id}, which had other "
                "arguments. Use a new key for a new request.",
            )
        return entry
