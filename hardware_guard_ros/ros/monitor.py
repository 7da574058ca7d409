"""What the gateway shows to the rest of ROS."""

from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from std_msgs.msg import Bool
from std_srvs.srv import Trigger

from hardware_guard_ros.ros.node import qos
from hardware_guard_ros.ros.pump import Pump
from hardware_guard_ros.rules import permits
from hardware_guard_ros.rules.state import State

DIAGNOSTICS_S = 1.0


def serve_stop(pump: Pump, stop: Callable[[str], object]) -> None:
    """`~/stop`, which the gateway and the sentinel each serve under their own name."""
    name = pump.node.resolve_topic_name("~/stop")

    def answer(_: Any, response: Any) -> Any:
        stop(f"service {name} was called")
        response.success, response.message = True, "Stopped. Only an operator can reset it."
        return response

    pump.serve(Trigger, "~/stop", answer)


class Monitor:
    def __init__(self, node: Any) -> None:
        self._node = node
        self._flags = [
            node.create_publisher(Bool, topic, qos(1, latched=True))
            for topic in ("~/stopped", "~/live")
        ]
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._shown: tuple[bool, bool] | None = None
        self._shown_at = 0.0

    def show(self, state: State, now: float, head: tuple[int, str]) -> None:
        flags = (state.stop is not None, state.session is not None)
        if flags != self._shown:
            for publisher, flag in zip(self._flags, flags, strict=True):
                publisher.publish(Bool(data=flag))
        elif now - self._shown_at < DIAGNOSTICS_S:
            return
        self._shown, self._shown_at = flags, now
        message = DiagnosticArray()
        message.header.stamp = self._node.get_clock().now().to_msg()
        stop, name = state.stop, self._node.get_name()
        alarm = stop and ("stopped" if stop.confirmed else "stopped, standstill NOT confirmed")
        faults: dict[str, str | None] = {
            "stop": f"{alarm}: {stop.causes[0]}" if stop else None,
            "audit": state.world.audit_fault,
            "stop inputs": ", ".join(state.inputs(now, "pressed", "listening", "absent")),
        }
        for arm in state.policy.arms:
            refusal = permits.unready(state, now, arm)
            faults[f"arm {arm}"] = refusal.detail if refusal else None
        message.status = [
            DiagnosticStatus(
                level=DiagnosticStatus.ERROR if fault else DiagnosticStatus.OK,
                name=f"{name}: {part}",
                message=fault or "ok",
                hardware_id=name,
            )
            for part, fault in faults.items()
        ]
        message.status[1].values = [
            KeyValue(key="seq", value=str(head[0])),
            KeyValue(key="hash", value=head[1]),
        ]
        self._diagnostics.publish(message)
