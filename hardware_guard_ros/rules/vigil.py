"""The sentinel's decisions: when it brakes, which gateway may go live, and when it lets go."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True, slots=True)
class Orders:
    """What a gateway's heartbeat says."""

    boot_id: str
    started: float  # wall time; it only ranks gateways
    allow_live: bool
    brake: bool = False
    session_id: str | None = None
    released: Mapping[str, int] = field(default_factory=dict)
    leaving: bool = False


@dataclass(frozen=True, slots=True)
class Vigil:
    boot_id: str
    allow_live: bool
    heartbeat_s: float
    stop_count: int = 0
    held: str | None = None
    let_go: bool = False  # without live mode, a held stop brakes only until standstill
    owner: str | None = None
    gateways: Mapping[str, tuple[Orders, float]] = field(default_factory=dict)

    @property
    def braking(self) -> bool:
        ordered = any(orders.brake for orders, _ in self.gateways.values())
        return ordered or (self.held is not None and not self.let_go)

    @property
    def session_id(self) -> str | None:
        """The session that it acknowledges."""
        if self.owner is None or self.braking or self.held:
            return None
        return self.gateways[self.owner][0].session_id


def stop(vigil: Vigil, cause: str) -> Vigil:
    return replace(vigil, stop_count=vigil.stop_count + 1, held=cause, let_go=False)


def hear(vigil: Vigil, orders: Orders, now: float, inputs_clear: bool) -> Vigil:
    if inputs_clear and orders.released.get(vigil.boot_id) == vigil.stop_count:
        vigil = replace(vigil, held=None)
    vigil = replace(vigil, gateways={**vigil.gateways, orders.boot_id: (orders, now)})
    if orders.leaving:
        vigil = _lose(vigil, orders, "the gateway shut down while stopped")
    return _elect(vigil)


def tick(vigil: Vigil, now: float, standstill: bool) -> Vigil:
    if standstill and not vigil.allow_live:
        vigil = replace(vigil, let_go=True)
    for orders, heard_at in vigil.gateways.values():
        if now - heard_at > vigil.heartbeat_s:
            vigil = _elect(_lose(vigil, orders, "the gateway's heartbeat was lost"))
    return vigil


def _lose(vigil: Vigil, orders: Orders, cause: str) -> Vigil:
    """A gateway's session or brake outlives it as a stop of the sentinel's own."""
    others = {boot: entry for boot, entry in vigil.gateways.items() if boot != orders.boot_id}
    vigil = replace(vigil, gateways=others)
    return stop(vigil, cause) if orders.brake or orders.session_id else vigil


def _elect(vigil: Vigil) -> Vigil:
    """A gateway that is live stays the owner. Otherwise it is the oldest that may go live."""
    able = [orders for orders, _ in vigil.gateways.values() if orders.allow_live]
    ranked = sorted(
        able, key=lambda o: (not (o.boot_id == vigil.owner and o.session_id), o.started, o.boot_id)
    )
    return replace(vigil, owner=ranked[0].boot_id if ranked else None)
