"""Prometheus metrics. No label holds text that a caller chose."""

import time
from collections.abc import Callable, Mapping
from functools import cache, partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from hardware_guard_ros.audit.shipper import Shipper
from hardware_guard_ros.audit.writer import AuditLog
from hardware_guard_ros.rules import permits
from hardware_guard_ros.rules.state import State

BUCKETS_S = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5)


class Metrics:
    def __init__(
        self, state: Callable[[], State], audit: AuditLog, shipper: Shipper | None
    ) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter = partial(Counter, namespace="hardware_guard", registry=self.registry)
        gauge = partial(Gauge, namespace="hardware_guard", registry=self.registry)
        calls = counter("calls", "Tool calls, by refusal code or ok", ["tool", "code"])
        self._stops = counter("stops", "Stops, repeated ones too")
        self._outcomes = counter("requests", "Requests that have ended", ["state"])
        seconds = Histogram(
            "call_seconds",
            "Time to answer a tool call",
            ["tool"],
            namespace="hardware_guard",
            registry=self.registry,
            buckets=BUCKETS_S,
        )
        self._calls, self._seconds = cache(calls.labels), cache(seconds.labels)
        readings: list[tuple[str, str, Callable[[], float]]] = [
            ("stopped", "A stop is latched", lambda: state().stop is not None),
            ("stop_unconfirmed", "Stopped, but no standstill is seen", lambda: _alarm(state())),
            ("live", "A live session is open", lambda: state().session is not None),
            ("open_requests", "Requests that have not ended", lambda: len(state().requests)),
            ("audit_ok", "The audit can be written", lambda: audit.fault is None),
            ("audit_seq", "The last record on disk", lambda: audit.durable.seq),
        ]
        if shipper:
            readings += [
                ("audit_ship_ok", "The last try to ship succeeded", lambda: not shipper.problem),
                ("audit_ship_lag_records", "On disk, but not in the store", shipper.lag_records),
                ("audit_ship_lag_seconds", "The age of the oldest of those", shipper.lag_s),
            ]
        for name, text, read in readings:
            gauge(name, text).set_function(read)
        ready = gauge("arm_ready", "Controller and sentinel heard, state fresh", ["arm"])
        for arm in state().policy.arms:
            ready.labels(arm).set_function(partial(_ready, state, arm))

    def called(self, tool: str, code: str | None, seconds: float) -> None:
        self._calls(tool, code or "ok").inc()
        self._seconds(tool).observe(seconds)

    def recorded(self, event: str, fields: Mapping[str, object]) -> None:
        if event == "stop":
            self._stops.inc()
        elif event == "outcome":
            self._outcomes.labels(fields["decision"]).inc()


def _alarm(state: State) -> bool:
    return state.stop is not None and not state.stop.confirmed


def _ready(state: Callable[[], State], arm: str) -> bool:
    return permits.unready(state(), time.monotonic(), arm) is None
