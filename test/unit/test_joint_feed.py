"""Serialised joint states, from their bytes to what a brake makes of a finger."""

import struct
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState

from hardware_guard_ros import config as configs
from hardware_guard_ros.ros.joint_states import JointFeed
from hardware_guard_ros.ros.joint_wire import Layouts
from support import files

NAMES = st.text(st.characters(min_codepoint=1, exclude_categories=["Cs"]), max_size=9)


def serialised(positions, stamp_s=1.5, frame="", **more):
    message = JointState(name=list(positions), position=list(positions.values()), **more)
    message.header.frame_id = frame
    message.header.stamp.sec, message.header.stamp.nanosec = divmod(round(stamp_s * 1e9), 10**9)
    return serialize_message(message)


def read(layouts, raw):
    layout = layouts.of(raw)
    return layout and (layout.names, list(layout.numbers.unpack_from(raw)))


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.dictionaries(NAMES, st.floats(-9, 9), min_size=1), NAMES), max_size=6))
def test_positions_are_read_as_rclpy_wrote_them(messages):
    layouts = Layouts()
    for positions, frame in messages * 2:
        raw = serialised(positions, frame=frame, velocity=[7.0] * len(frame))
        assert read(layouts, raw) == (list(positions), [1, 500_000_000, *positions.values()])


def by_hand(order, pad):
    head = b"\0\1\0\0" if order == "<" else b"\0\0\0\0"
    body = struct.pack(f"{order}iII1s3sII3s1sI", 3, 4, 1, b"", pad * 3, 1, 3, b"ab", pad, 1)
    return head + body + struct.pack(f"{order}dII", 0.25, 0, 0)


@pytest.mark.parametrize("order", "<>")
def test_neither_byte_order_nor_stale_padding_matters(order):
    layouts = Layouts()
    assert read(layouts, by_hand(order, b"\0")) == (["ab"], [3, 4, 0.25])
    assert layouts.of(by_hand(order, b"\xaa")) is layouts.of(by_hand(order, b"\0"))


@pytest.mark.parametrize("known", [False, True])
def test_a_message_without_a_position_for_each_name_gives_none(known):
    layouts, whole = Layouts(), by_hand("<", b"\0")
    assert not known or layouts.of(whole)
    assert not any(layouts.of(whole[:size]) for size in range(len(whole) - 8))
    assert not layouts.of(b"\0\7" + whole[2:])
    for positions in ([], [1.0, 2.0]):
        assert not layouts.of(serialize_message(JointState(name=["ab"], position=positions)))


class Queue:
    """A node whose subscription holds what the test puts there."""

    def __init__(self):
        self.waiting = []

    def create_subscription(self, _kind, topic, *_):
        handle = SimpleNamespace(take_message=lambda *_: self.waiting and self.waiting.pop(0))
        return SimpleNamespace(topic_name=topic, handle=handle)


@pytest.mark.parametrize("stamped", [True, False])
@pytest.mark.parametrize("looks_s", [(), (0.5,), (0.9,), (0.5, 0.95), (0.98, 1.0, 1.02, 1.04)])
@pytest.mark.parametrize(("meets_s", "travels"), [(1.0, False), (9.0, True)])
def test_a_finger_is_judged_by_its_last_moments_however_seldom_it_is_looked_at(
    tmp_path, stamped, looks_s, meets_s, travels
):
    queue = Queue()
    feed = JointFeed(queue, configs.load(files.write(tmp_path, files.shipped())))
    for tick in range(1, 107):
        now = tick / 100
        raw = serialised({"left_finger": 0.04 - 0.025 * min(now, meets_s)}, now * stamped)
        queue.waiting.append((raw, {"source_timestamp": tick * 10_000_001}))
        if now in looks_s:
            feed.drain(now)
    feed.drain(now)
    assert feed.fingers["left"].heard_at == now
    assert feed.finger_travels("left") == travels
