"""A node's life, and a pump that serves it from the caller's own thread."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rclpy.subscription import SubscriptionEventCallbacks

from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.ros.transport import without_shared_memory

MAX_TAKES = 200  # for each entity and turn, so that one flooded topic cannot starve the rest


def qos(depth: int, *, reliable: bool = True, latched: bool = False) -> Any:
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


@contextmanager
def ros_node(name: str, ros_args: Sequence[str] = ()) -> Iterator[Any]:
    with without_shared_memory():
        # rclpy's own signal handlers would end ROS before a last cancel could be sent.
        try:
            rclpy.init(args=list(ros_args), signal_handler_options=SignalHandlerOptions.NO)
            node = rclpy.create_node(name)
        except (rcl.RCLError, rcl.RCLInvalidROSArgsError, rcl.UnknownROSArgsError) as error:
            raise SetupError(f"ROS cannot start with these arguments: {error}") from error
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.shutdown()


def publishers(node: Any, topic: str) -> dict[bytes, Any]:
    """By their ids, which tell a restarted publisher from the one before."""
    return {bytes(each.endpoint_gid): each for each in node.get_publishers_info_by_topic(topic)}


class Pump:
    """What rclpy's executor does, but with one lasting wait set and no tasks.

    The executor rebuilds both for every callback, which is most of the time of a stop.
    """

    def __init__(self, node: Any) -> None:
        self.node = node
        self._subscriptions: dict[Any, Callable[[Any, dict[str, Any]], None]] = {
            built_in: lambda message, _, call=built_in.callback: call(message)  # type: ignore[misc]
            for built_in in node.subscriptions
        }
        self._clients: dict[Any, dict[int, Callable[[Any], None]]] = {}
        self._services: list[Any] = list(node.services)
        self._wait_set: Any = None
        self._kinds: list[tuple[str, list[tuple[int, Any]], Callable[[Any], bool]]] = []
        self._additions: list[tuple[Callable[[Any], object], Any]] = []

    def subscribe(
        self,
        kind: Any,
        topic: str,
        profile: Any,
        heard: Callable[[Any, dict[str, Any]], None],
        raw: bool = False,
    ) -> Any:
        # An event that nobody takes, such as a publisher's other QoS, would end every wait at once.
        none = SubscriptionEventCallbacks(use_default_callbacks=False)
        subscription = self.node.create_subscription(
            kind, topic, lambda _: None, profile, raw=raw, event_callbacks=none
        )
        self._subscriptions[subscription], self._wait_set = heard, None
        return subscription

    def unsubscribe(self, subscription: Any) -> None:
        del self._subscriptions[subscription]
        self._wait_set, self._kinds, self._additions = None, [], []
        self.node.destroy_subscription(subscription)

    def serve(self, kind: Any, name: str, answer: Callable[[Any, Any], Any]) -> None:
        self._services.append(self.node.create_service(kind, name, answer))
        self._wait_set = None

    def client(self, kind: Any, name: str) -> Any:
        client = self.node.create_client(kind, name)
        self._clients[client], self._wait_set = {}, None
        return client

    def call(
        self, client: Any, request: Any, answered: Callable[[Any], None] | None = None
    ) -> None:
        sequence = client.handle.send_request(request)
        if answered:
            self._clients[client][sequence] = answered

    def turn(self, timeout_s: float = 0.0) -> None:
        """Wait that long at most, then hand out all that has arrived."""
        wait_set = self._wait_set or self._gather()
        wait_set.clear_entities()
        for add, handle in self._additions:
            add(handle)
        wait_set.wait(int(max(timeout_s, 0) * 1e9))
        for kind, entities, take in self._kinds:
            if ready := wait_set.get_ready_entities(kind):
                for entity in [entity for pointer, entity in entities if pointer in ready]:
                    for _ in range(MAX_TAKES):
                        if not take(entity):
                            break

    def _gather(self) -> Any:
        sizes = (len(self._subscriptions), 0, 0, len(self._clients), len(self._services), 0)
        self._wait_set = wait_set = rcl.WaitSet(*sizes, self.node.context.handle)
        kinds = (
            ("subscription", list(self._subscriptions), self._take_message),
            ("service", self._services, self._take_request),
            ("client", list(self._clients), self._take_response),
        )
        self._kinds = [(k, [(e.handle.pointer, e) for e in own], take) for k, own, take in kinds]
        self._additions = [
            (getattr(wait_set, f"add_{k}"), e.handle) for k, own, _ in kinds for e in own
        ]
        return wait_set

    def _take_message(self, subscription: Any) -> bool:
        taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
        if taken:
            self._subscriptions[subscription](*taken)
        return bool(taken)

    def _take_request(self, service: Any) -> bool:
        request, header = service.handle.service_take_request(service.srv_type.Request)
        if header is not None:
            service.send_response(service.callback(request, service.srv_type.Response()), header)
        return header is not None

    def _take_response(self, client: Any) -> bool:
        header, response = client.handle.take_response(client.srv_type.Response)
        if header is None:
            return False
        if answered := self._clients[client].pop(header.request_id.sequence_number, None):
            answered(response)
        return True
