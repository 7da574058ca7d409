"""The user's own tools, in the tool table and under the brake like the gateway's own."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from hardware_guard_ros.config import Config
from hardware_guard_ros.config.tools import McpServer, RosTool
from hardware_guard_ros.errors import Refusal, SetupError
from hardware_guard_ros.gateway.arms import Arms
from hardware_guard_ros.gateway.ledger import Entry
from hardware_guard_ros.gateway.sources.base import Source, Values
from hardware_guard_ros.gateway.sources.ros import ActionSource, ServiceSource, TopicSource
from hardware_guard_ros.ros.actions import SURVEY_S
from hardware_guard_ros.ros.heartbeats import SentinelBeat
from hardware_guard_ros.ros.pump import Pump
from hardware_guard_ros.rules.events import Event, GoalEnded
from hardware_guard_ros.rules.facts import Step, Use
from hardware_guard_ros.tools.results import Answer
from hardware_guard_ros.tools.table import TOOLS, Tool


class Devices:
    def __init__(
        self, pump: Pump, config: Config, arms: Arms, emit: Callable[[Event], None]
    ) -> None:
        self._pump, self._config, self._arms, self._emit = pump, config, arms, emit
        self._sources = [self._source(name, given) for name, given in config.tools.items()]
        self.table: dict[str, Tool] = {}
        self._by_tool: dict[str, Source] = {}
        self._gather()
        self._ready: frozenset[str] = frozenset()
        self._surveyed_at = time.monotonic()

    @property
    def tried(self) -> bool:
        return all(source.tried for source in self._sources)

    def start(self) -> None:
        for source in self._sources:
            source.start()

    async def close(self) -> None:
        for source in self._sources:
            await source.close()

    def observe(self, sentinels: Iterable[SentinelBeat], now: float) -> frozenset[str]:
        """The tools that can be called now, and that a sentinel can halt."""
        if now - self._surveyed_at >= SURVEY_S:
            reached = {name for beat in sentinels for name in beat.reaches}
            ready = [s for s in self._sources if s.ready() and self._brakes(s) <= reached]
            self._ready = frozenset(
                n
                for n, source in self._by_tool.items()
                if source in ready and n in source.tools and source.tools[n].moves
            )
            self._surveyed_at = now
        return self._ready

    def unhalted(self, sentinels: Iterable[SentinelBeat]) -> frozenset[str]:
        """The devices that may be running, for all that their halt or stop tool has said."""
        found = set()
        for source in self._sources:
            if source.answers_a_halt and not source.halted and self._config.allow_live:
                answers = (self._arms.brake.halted, *(beat.halted for beat in sentinels))
                source.halted = source.device in self._arms.brake.arms and any(
                    source.given.halt in halted for halted in answers
                )
                if not source.halted:
                    found.add(source.device)
        return frozenset(found)

    def step(self, tool: str) -> Step:
        source = self._by_tool[tool]
        arms = tuple(self._config.arms) if source.given.moves_arms else ()
        return Step(source.given.timeout_s, use=Use(tool, source.device, arms))

    async def answer(self, tool: str, values: Values) -> Answer:
        source = self._by_tool[tool]
        if tool not in self.table or tool not in source.tools:
            raise Refusal("unknown_tool", f"Tool {tool} is no longer offered.")
        if self.table[tool].moves and not source.has_dry_run(tool):
            return Answer(
                detail="A dry run: the arguments are valid, and the tool was not called. "
                "To call it, repeat this with apply and confirmed true."
            )
        return await source.answer(tool, values)

    def send(self, goal_id: str, entry: Entry) -> None:
        def ended(event: GoalEnded, result: Any) -> None:
            entry.result = result
            self._emit(event)

        source = self._by_tool[entry.tool]
        source.halted = False
        self._arms.brake.halted -= {source.given.halt}
        source.send(goal_id, entry.tool, entry.values or {}, ended)

    def hold(self, braked: frozenset[str], *, stopped: bool) -> None:
        """Actions are the brake's to cancel, and at a stop it calls the halt services too."""
        for source in self._sources:
            if source.device in braked:
                source.halt()
                if source.given.halt and not stopped:
                    self._arms.brake.call(source.given.halt)

    def readiness(self) -> dict[str, bool]:
        moving = (name for name, tool in self.table.items() if tool.moves and name not in TOOLS)
        return {name: name in self._ready for name in moving}

    def _brakes(self, source: Source) -> set[str]:
        action = source.controller.server.name if isinstance(source, ActionSource) else None
        return {name for name in (action, source.given.halt) if name}

    def _gather(self) -> None:
        own = {
            name: source
            for source in self._sources[::-1]
            for name in source.tools
            if name not in TOOLS
        }
        self._by_tool |= own
        self.table = {**TOOLS, **{name: source.tools[name] for name, source in sorted(own.items())}}

    def _source(self, name: str, given: RosTool | McpServer) -> Source:
        device, pump = self._config.device_of(name), self._pump
        if name in TOOLS:
            raise SetupError(f"tools.{name}: the gateway has a tool of that name")
        if given.halt:
            self._outside_the_guard(name, given.halt)
        if isinstance(given, McpServer):
            from hardware_guard_ros.gateway.sources.mcp import McpSource

            return McpSource(name, given, device, self._gather)
        resolved = self._outside_the_guard(name, given.topic or given.service or given.action or "")
        if given.action:
            server = next(s for s in self._arms.servers if (s.name, s.arm) == (resolved, device))
            return ActionSource(name, given, device, pump, server)
        return (TopicSource if given.topic else ServiceSource)(name, given, device, pump)

    def _outside_the_guard(self, tool: str, name: str) -> str:
        node = self._pump.node
        resolved: str = node.resolve_topic_name(name)
        own = node.get_fully_qualified_name()
        # All under a controller's own node: its parameters and its topic move the arm too.
        guarded = [s.name for s in self._arms.servers if s.arm in self._config.arms]
        nodes = [action.rpartition("/")[0] or action for action in guarded]
        for prefix in (
            *nodes,
            own,
            f"{own}_sentinel",
            "/hardware_guard",
            "/hardware_guard_sentinel",
        ):
            if f"{resolved}/".startswith(f"{prefix}/"):
                raise SetupError(
                    f"tools.{tool}: {resolved} is under {prefix}, "
                    "and no tool may name a guarded controller or the guard itself"
                )
        return resolved
