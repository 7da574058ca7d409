"""One turn of the state machine, and the changes that several rules share."""

from dataclasses import dataclass, field, replace

from hardware_guard_ros.errors import Refusal, quoted
from hardware_guard_ros.rules.effects import Changed, Effect, Record
from hardware_guard_ros.rules.state import Ending, Phase, Request, State


@dataclass(slots=True)
class Turn:
    state: State
    now: float
    effects: list[Effect] = field(default_factory=list)

    def new_id(self, prefix: str) -> str:
        self.state.serial += 1
        return f"{prefix}-{self.state.boot_id}-{self.state.serial}"

    def record(self, event: str, **fields: object) -> None:
        self.effects.append(Record(event, fields))

    def find(self, request_id: str) -> Request:
        if request_id not in self.state.requests:
            raise Refusal("conflict", f"Request {quoted(request_id)} has already ended.")
        return self.state.requests[request_id]

    def enter(self, request: Request, phase: Phase) -> Request:
        request = replace(request, phase=phase, since=self.now)
        self.state.requests[request.id] = request
        self.effects.append(Changed(request))
        return request

    def end(self, request: Request, ending: Ending) -> None:
        self.enter(replace(request, ending=ending), "ended")
        del self.state.requests[request.id]
        self.record(
            "outcome",
            who=f"agent:{request.agent}",
            request_id=request.id,
            arms=request.arms,
            decision=ending.outcome,
            code=ending.code,
            detail=ending.detail,
        )

    def abandon(self, request: Request, ending: Ending) -> None:
        """End a request without latching. One that moves keeps its arms until they stand still."""
        if request.phase == "moving":
            self.enter(replace(request, ending=ending), "halting")
        elif request.phase != "halting":
            self.end(request, ending)
