"""Serves a node from the caller's own thread."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
from rclpy.subscription import SubscriptionEventCallbacks

MAX_TAKES = 200  # for each entity and turn, so that one flooded topic cannot starve the rest
THOROUGH_S = 0.2
Heard = Callable[[Any, dict[str, Any]], None]


class Pump:
    """What rclpy's executor does, but with one lasting wait set and no tasks.

    The executor rebuilds both for every callback, which is most of the time of a stop.
    """

    def __init__(self, node: Any) -> None:
        self.node = node
        self._subscriptions: list[Any] = []  # rcl's handles, in the order in which they are served
        self._services: list[Any] = []
        self._built_in = [each.handle for each in node.services]  # parameters, which can wait
        self._clients: dict[Any, dict[int, Callable[[Any], None]]] = {}
        self._takes: dict[int, Callable[[], bool]] = {
            each.handle.pointer: partial(_take_request, each) for each in node.services
        }
        self._wait_set: Any = None
        self._thorough_at = -math.inf
        for each in node.subscriptions:
            self._hear(each, lambda message, _, call=each.callback: call(message))  # type: ignore[misc]

    def subscribe(
        self, kind: Any, topic: str, profile: Any, heard: Heard, raw: bool = False
    ) -> Any:
        # An event that nobody takes, such as a publisher's other QoS, would end every wait at once.
        none = SubscriptionEventCallbacks(use_default_callbacks=False)
        subscription = self.node.create_subscription(
            kind, topic, lambda _: None, profile, raw=raw, event_callbacks=none
        )
        self._hear(subscription, heard)
        return subscription

    def unsubscribe(self, subscription: Any) -> None:
        self._subscriptions.remove(subscription.handle)
        del self._takes[subscription.handle.pointer]
        self._wait_set = None
        self.node.destroy_subscription(subscription)

    def serve(self, kind: Any, name: str, answer: Callable[[Any, Any], Any]) -> None:
        service = self.node.create_service(kind, name, answer)
        self._services.append(service.handle)
        self._add(service, partial(_take_request, service))

    def client(self, kind: Any, name: str) -> Any:
        client = self.node.create_client(kind, name)
        awaited = self._clients[client.handle] = {}
        self._add(client, partial(_take_response, client, awaited))
        return client

    def call(
        self, client: Any, request: Any, answered: Callable[[Any], None] | None = None
    ) -> None:
        sequence = client.handle.send_request(request)
        if answered:
            self._clients[client.handle][sequence] = answered

    def turn(self, timeout_s: float = 0.0) -> None:
        """Wait that long at most, then hand out all that has arrived.

        Each entity adds to the cost of a wait, so what nobody waits for is left out of most.
        """
        if thorough := (now := time.monotonic()) - self._thorough_at >= THOROUGH_S:
            self._thorough_at = now
        wait_set = self._wait_set or self._gather()
        wait_set.clear_entities()
        for handle in self._subscriptions:
            wait_set.add_subscription(handle)
        for handle in self._services + self._built_in if thorough else self._services:
            wait_set.add_service(handle)
        for handle, awaited in self._clients.items():
            if awaited or thorough:
                wait_set.add_client(handle)
        wait_set.wait(int(max(timeout_s, 0) * 1e9))
        for kind in ("subscription", "service", "client"):
            for pointer in wait_set.get_ready_entities(kind):
                take = self._takes[pointer]
                for _ in range(MAX_TAKES):
                    if not take():
                        break

    def _hear(self, subscription: Any, heard: Heard) -> None:
        self._subscriptions.append(subscription.handle)
        self._add(subscription, partial(_take_message, subscription, heard))

    def _add(self, entity: Any, take: Callable[[], bool]) -> None:
        self._takes[entity.handle.pointer], self._wait_set = take, None

    def _gather(self) -> Any:
        services = len(self._services) + len(self._built_in)
        sizes = (len(self._subscriptions), 0, 0, len(self._clients), services, 0)
        self._wait_set = rcl.WaitSet(*sizes, self.node.context.handle)
        return self._wait_set


def _take_message(subscription: Any, heard: Heard) -> bool:
    if taken := subscription.handle.take_message(subscription.msg_type, subscription.raw):
        heard(*taken)
    return bool(taken)


def _take_request(service: Any) -> bool:
    request, header = service.handle.service_take_request(service.srv_type.Request)
    if header is not None:
        service.send_response(service.callback(request, service.srv_type.Response()), header)
    return header is not None


def _take_response(client: Any, awaited: dict[int, Callable[[Any], None]]) -> bool:
    header, response = client.handle.take_response(client.srv_type.Response)
    if header is not None and (answered := awaited.pop(header.request_id.sequence_number, None)):
        answered(response)
    return header is not None
