"""Stop topics, heard at every QoS."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy

from hardware_guard_ros.config import ESTOP_TOPIC, Config, StopInput
from hardware_guard_ros.errors import SetupError, quoted
from hardware_guard_ros.ros.messages import interface
from hardware_guard_ros.ros.node import publishers, qos
from hardware_guard_ros.ros.pump import Pump
from hardware_guard_ros.rules.facts import InputState

LISTEN_S = 1.0
DISCOVERY_S = 0.5  # a message can come before its publisher shows in the graph
DEPTH = 50
SAMPLE_S = 0.02
# No one subscription matches every publisher and also gets a latched value.
_LATCHED, _RELIABLE, _BEST_EFFORT = qos(DEPTH, latched=True), qos(DEPTH), qos(DEPTH, reliable=False)


class _Word(NamedTuple):
    sent_ns: int
    pressed: bool
    number: int | None  # in its publisher's own count


def run_ends(words: list[_Word]) -> list[_Word]:
    """Each latched publisher replays its history as a numbered run, and the runs may interleave.

    Where a word could follow a press or a release, the press is left standing.
    """
    ends: list[_Word] = []
    for word in sorted(words, key=attrgetter("sent_ns")):
        if before := [end for end in ends if end.number and end.number + 1 == word.number]:
            ends.remove(min(before, key=attrgetter("pressed")))
        ends.append(word)
    return ends


def reader(spec: StopInput) -> tuple[Any, Callable[[Any], bool]]:
    """The message type, and the test for a stop."""
    kind = interface(spec.type, "msg", f"stop_inputs: {spec.topic}")
    read = attrgetter(spec.field)
    try:
        blank = read(kind())
    except AttributeError as error:
        raise SetupError(f"stop_inputs: {spec.type} has no field {quoted(spec.field)}") from error
    if any(type(value) is not type(blank) for value in spec.ok_values):
        raise SetupError(
            f"stop_inputs: {spec.topic}: field {spec.field} is of type {type(blank).__name__}, "
            f"and ok_values {spec.ok_values} is not"
        )
    return kind, lambda message: read(message) not in spec.ok_values


class StopTopic:
    def __init__(
        self, pump: Pump, spec: StopInput, required: bool, on_press: Callable[[str], None]
    ) -> None:
        self.topic: str = pump.node.resolve_topic_name(spec.topic)
        self._pump, self.spec, self._required, self._on_press = pump, spec, required, on_press
        self._kind, self._is_stop = reader(spec)
        self.messages = 0
        self._pressed = False
        self._news = False  # a message has come since the last survey
        self._pressed_news = False
        self._release_news = False  # and no listening has begun since
        self._heard_at = self._pressed_at = -math.inf
        self._latest: dict[int, _Word] = {}  # by subscription
        self._presses: deque[int] = deque(maxlen=4 * DEPTH)
        self._publishers: dict[bytes, Any] = {}
        self._pressers: set[bytes] = set()  # those that were there at the press, and still are
        self._company: set[bytes] = set()  # all that have been there since
        self._listening_until: float | None = None
        self._afresh: list[_Word] = []
        self._latched = self._stream = None
        if spec.sampled:  # nothing waits on it: decoding it all would hold up the other inputs
            newest = qos(1, reliable=False)
            self._stream = pump.node.create_subscription(
                self._kind, self.topic, lambda _: None, newest
            )
        else:
            self._latched = self._subscribe(0, _LATCHED)
            self._subscribe(1, _RELIABLE)
            self._subscribe(2, _BEST_EFFORT)
        self.state: InputState = "absent" if required else "clear"

    def survey(self, now: float) -> None:
        """Call this often: it settles `state` from what was heard and from who is there."""
        if self._stream and (taken := self._stream.handle.take_message(self._kind, False)):
            self._heard(2, *taken)
        if self._news:
            self._heard_at = now
        if self._pressed_news:
            self._pressed_at = now
        node, recent = self._pump.node, now - self._pressed_at <= DISCOVERY_S
        if self._pressed or recent:  # only then does it matter who they are
            self._publishers = publishers(node, self.topic)
        if recent:
            self._pressers |= self._publishers.keys()
        if self._pressed:
            self._release(now)
        if now - self._heard_at > DISCOVERY_S and not node.count_publishers(self.topic):
            self._heard_at = -math.inf  # whoever comes next must speak for itself
        self._news = self._pressed_news = False
        if self._pressed:
            self.state = "pressed" if self._listening_until is None else "listening"
        else:
            silent = now - self._heard_at >= (self.spec.timeout_s or math.inf)
            self.state = "absent" if self._required and silent else "clear"

    def _subscribe(self, slot: int, profile: Any) -> Any:
        return self._pump.subscribe(self._kind, self.topic, profile, partial(self._heard, slot))

    def _heard(self, slot: int, message: Any, info: dict[str, Any]) -> None:
        pressed, sent_ns = self._is_stop(message), info["source_timestamp"]
        # The other subscriptions bring the same message again, which is no new press.
        if pressed and not (sent_ns and sent_ns in self._presses):
            if not self._pressed or self._released():
                self._on_press(self.topic)
            self._presses.append(sent_ns)
            self._pressed = self._pressed_news = True
            self._listening_until, self._release_news = None, False
            self.state = "pressed"
        elif self._pressed and not pressed:
            self._company |= publishers(self._pump.node, self.topic).keys()
            self._release_news |= slot > 0 or self._listening_until is None
        self._news, self.messages = True, self.messages + 1
        self._latest[slot] = word = _Word(sent_ns, pressed, info.get("publication_sequence_number"))
        if slot == 0 and self._listening_until is not None:
            self._afresh.append(word)

    def _released(self) -> bool:
        """The only publisher has said so since the press."""
        return len(self._company) <= 1 and not max(self._latest.values()).pressed

    def _release(self, now: float) -> None:
        self._company |= self._publishers.keys()
        settled = now - self._pressed_at > DISCOVERY_S
        if gone := self._pressers - self._publishers.keys() if settled else set():
            self._pressers, self._release_news = self._pressers - gone, True
        if self._released() or (settled and not self._pressers):
            self._pressed = False
        elif self._listening_until is not None and now >= self._listening_until:
            self._pressed = any(word.pressed for word in self._last_words())
            self._listening_until = None
        if not self._pressed:
            self._pressers, self._company, self._listening_until = set(), set(), None
        elif self._listening_until is None and self._release_news and len(self._company) > 1:
            # rclpy cannot say who released or left, so ask all latched publishers again.
            if self._latched:
                self._pump.unsubscribe(self._latched)
                self._latched = self._subscribe(0, _LATCHED)
            self._afresh = []
            self._listening_until, self._release_news = now + LISTEN_S, False

    def _last_words(self) -> list[_Word]:
        ends = run_ends(self._afresh)
        latched = sum(
            each.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
            for each in self._publishers.values()
        )
        return ends if len(ends) >= latched else self._afresh


def stop_topics(pump: Pump, config: Config, on_press: Callable[[str], None]) -> list[StopTopic]:
    topics = [StopTopic(pump, spec, True, on_press) for spec in config.stop_inputs]
    if pump.node.resolve_topic_name(ESTOP_TOPIC) not in [each.topic for each in topics]:
        topics.insert(0, StopTopic(pump, StopInput(topic=ESTOP_TOPIC), False, on_press))
    return topics
