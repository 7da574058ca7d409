"""Feeds events to the rules and carries out their effects, all on one event loop.

ROS is polled from that loop too, so nothing can change between a decision and its effect.
"""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from hardware_guard_ros import rules
from hardware_guard_ros.audit.recovery import recover
from hardware_guard_ros.audit.shipper import Shipper
from hardware_guard_ros.audit.writer import AuditLog
from hardware_guard_ros.credentials import Credentials
from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.gateway.arms import Arms
from hardware_guard_ros.gateway.devices import Devices
from hardware_guard_ros.gateway.holdings import Holdings
from hardware_guard_ros.gateway.ledger import Ledger
from hardware_guard_ros.gateway.metrics import Metrics
from hardware_guard_ros.gateway.sentinels import Sentinels
from hardware_guard_ros.gateway.startup import last_words, record_start
from hardware_guard_ros.motion.plan import Move
from hardware_guard_ros.motion.planner import Planner
from hardware_guard_ros.motion.robot import Robot
from hardware_guard_ros.ros.monitor import Monitor, serve_stop
from hardware_guard_ros.ros.pump import Pump
from hardware_guard_ros.rules import effects, events, stops
from hardware_guard_ros.rules.facts import Policy, Watch, World
from hardware_guard_ros.rules.running import HALT_S

LIVE_POLL_S = 0.01
IDLE_POLL_S = 0.025
log = logging.getLogger(__name__)


class Gateway:
    def __init__(self, node: Any, planner: Planner) -> None:
        self.planner, self.robot = planner, (robot := planner.robot)
        self.config = robot.config
        self.holdings = Holdings(self.config.state_dir, robot.arms)
        self.state = stops.initial(_policy(robot), secrets.token_hex(3))
        self.ledger = Ledger()
        self._loop = asyncio.get_running_loop()
        self._pump = Pump(node)
        self._heard: list[events.Event] = []
        self.arms = Arms(self._pump, planner.bodies, self._heard.append)
        self.sentinels = Sentinels(self._pump, self.config, self.arms.servers, self.state.boot_id)
        self.devices = Devices(self._pump, self.config, self.arms, self._heard.append)
        self._monitor = Monitor(node)
        serve_stop(self._pump, lambda cause: self.dispatch(events.StopNow(cause, "ros")))
        self.credentials = Credentials(self.config.state_dir)
        store = None
        if self.config.audit.ship_to:
            from hardware_guard_ros.audit.store import Store  # httpx costs memory and start time

            store = Store(self.config.audit)
        self._found = recover(self.config.state_dir)
        self.stop_reasons = last_words(self.config, self._found)  # by whoever gave each
        self.audit = AuditLog(
            self.config.state_dir / "audit",
            self._found.head,
            self._found.broken,
            lambda: self.state.mode,
        )
        self.shipper = Shipper(self.config.state_dir, self.audit, store) if store else None
        self.metrics = Metrics(lambda: self.state, self.audit, self.shipper)
        self.last_seq: dict[str, int | None] = {}  # of each kind of record that the rules make
        self._waiters: dict[asyncio.Future[None], Callable[[], object]] = {}
        self._polled_at = self._sentinel_braked_at = time.monotonic()
        self._timer: asyncio.TimerHandle | None = None
        self._failing = False

    async def start(self) -> None:
        synced = await record_start(self.audit, self.config, self._found, self.state.boot_id)
        self.devices.start()
        if self.shipper:
            self.shipper.start()
        self.dispatch(events.Started(synced, self._found.before))
        self._tick()

    async def shut_down(self) -> bool:
        """Returns whether the sentinel was sent away; it stays while an arm may still move."""
        self.dispatch(events.Shutdown())
        settled = await self.until(
            lambda: not (stop := self.state.stop) or stop.confirmed or not stop.brakes, HALT_S
        )
        await self.devices.close()
        if self._timer:
            self._timer.cancel()
        self.audit.summarise()
        stop, said = self.state.stop, self.stop_reasons.items()
        causes = [*stop.causes, *(f"{who}: {text}"[:500] for who, text in said)] if stop else []
        self.audit.append("shutdown", {"causes": causes})
        await self.audit.synced()
        self.audit.close()
        return settled

    def dispatch(self, event: events.Event) -> list[effects.Effect]:
        """Raises the Refusal, if the rules give one."""
        if isinstance(event, events.StopNow):
            self.arms.brake.hold_all()  # as the rules will say, but sooner, and even if they fail
        now = time.monotonic()
        behind = now - self._polled_at > 2 * IDLE_POLL_S
        if (behind or self.audit.fault != self.state.world.audit_fault) and _can_wait(event):
            self.poll()
            now = time.monotonic()
        self.state, done = rules.step(self.state, event, now)
        refusal: Refusal | None = None
        for effect in done:
            if isinstance(effect, effects.Refuse):
                refusal = effect.refusal
            else:
                self._carry_out(effect)
        if done:
            self.sentinels.say(self.state, now)
            self._wake()
        if refusal:
            raise refusal
        return done

    def poll(self) -> None:
        self._polled_at = time.monotonic()
        self._pump.turn()
        now = time.monotonic()
        arms = self.arms.observe(self.state, now)
        beats = self.sentinels.beats.values()
        devices = self.devices.observe(beats, now), self.devices.unhalted(beats)
        world = World(arms, self.sentinels.observe(now), self.audit.fault, *devices)
        self.dispatch(events.Observed(world))
        while self._heard:
            self.dispatch(self._heard.pop(0))

    async def until(self, condition: Callable[[], object], timeout_s: float) -> bool:
        if not condition():
            future = self._loop.create_future()
            self._waiters[future] = condition
            try:
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(future, timeout_s)
            finally:
                del self._waiters[future]
        return bool(condition())

    def _wake(self) -> None:
        for future, condition in self._waiters.items():
            if not future.done() and condition():
                future.set_result(None)

    def _tick(self) -> None:
        state = self.state
        live = state.watched_id or state.requests or (state.stop and not state.stop.confirmed)
        period_s = min(LIVE_POLL_S if live else IDLE_POLL_S, state.policy.heartbeat_s / 10)
        self._timer = self._loop.call_later(period_s, self._tick)
        self._guarded(self._round)

    def _round(self) -> None:
        self.poll()
        state, now = self.state, time.monotonic()
        self.arms.brake.repeat(now)
        # The on_stop services are the sentinel's to call, unless it does not join in.
        braking = (self.sentinels.beats[s.boot_id].braking for s in state.sentinels(now))
        if not (state.stop and state.stop.brakes) or any(braking):
            self._sentinel_braked_at = now
        elif now - self._sentinel_braked_at > state.policy.heartbeat_s:
            self.arms.brake.call_on_stop()
        self._drop_removed_agents()
        self._monitor.show(self.state, now, self.audit.durable)
        self._wake()
        # Last, so that a round that keeps failing is a silence that the sentinel hears.
        self.sentinels.say(self.state, now)
        self._failing = False

    def _drop_removed_agents(self) -> None:
        agents = {r.agent for r in self.state.requests.values() if r.phase != "halting"}
        for agent in agents | ({self.state.session.agent} if self.state.session else set()):
            if not self.credentials.may_go_live(agent):
                self.dispatch(events.Revoked(agent))

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception:
            if not self._failing:
                self._failing = True
                self.dispatch(events.StopNow("an internal error in the gateway", "gateway"))
                log.exception("stopped by an internal error")

    def _carry_out(self, effect: effects.Effect) -> None:
        match effect:
            case effects.Brake(arms):
                self.arms.brake.hold(arms)
                self.devices.hold(arms, stopped=self.state.stop is not None)
            case effects.Send(goal) if goal.arm in self.state.policy.devices:
                entry = self.ledger.entries[goal.request_id]
                entry.sent = True
                self.devices.send(goal.id, entry)
            case effects.Send(goal, index):
                entry = self.ledger.entries[goal.request_id]
                assert entry.motion
                step = entry.motion.steps[index]
                self.arms.send(goal, step, entry.messages.get((index, goal.arm)))
                entry.sent = True
                if isinstance(step, Move):  # later: nothing may come between two arms' goals
                    follow = partial(self.arms.follow, goal, step, self.holdings.now.get(goal.arm))
                    self._loop.call_soon(self._guarded, follow)
            case effects.SyncIntent(request):
                fields = {
                    "who": f"agent:{request.agent}",
                    "request_id": request.id,
                    "arms": request.arms,
                    "digest": request.digest,
                    "approved_by": request.approved_by,
                    "step": request.step_index,
                    "goal": request.steps_left[0] if request.plan else None,
                }
                if seq := self.audit.append("intent", fields):
                    synced = partial(self._synced, request.id, request.step_index)
                    self.audit.when_synced(seq, partial(self._guarded, synced))
            case effects.Record(event, fields, repeated):
                self.metrics.recorded(event, fields)
                if repeated:
                    self.audit.count(f"repeated {event}", str(fields["who"]))
                    return
                self.last_seq[event] = self.audit.append(event, fields)
                if event in ("stop", "reset"):
                    log.warning("%s: %s", event, fields.get("detail", fields["who"]))
            case effects.Changed(request):
                if (known := self.ledger.entries.get(request.id)) and known.motion:
                    self.holdings.follow(known.motion, request)
                self.ledger.update(request)

    def _synced(self, request_id: str, step_index: int) -> None:
        self.poll()  # rule 4 checks again on what is true now
        self.dispatch(events.IntentSynced(request_id, step_index))


def _can_wait(event: events.Event) -> bool:
    """For a fresh look at the world. A stop needs none."""
    return not isinstance(event, events.StopNow | events.Observed)


def _policy(robot: Robot) -> Policy:
    config, arms = robot.config, {}
    for name, arm in robot.arms.items():
        finger_range = arm.finger.joint.upper - arm.finger.joint.lower if arm.finger else 0.0
        given = config.watch_of(name).model_dump(exclude={"heartbeat_s"})
        arms[name] = Watch(**given, finger_range=finger_range)
    return Policy(
        arms,
        config.allow_live,
        config.share_arms,
        config.limits.approval_s,
        config.limits.motions_per_minute,
        config.watch.heartbeat_s,
        config.devices,
    )
