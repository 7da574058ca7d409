"""Whose last word is whose, when latched buttons share a topic."""

from itertools import permutations

import pytest

from hardware_guard_ros.ros.stop_inputs import _Word, run_ends

PRESS, RELEASE = _Word(10, True, 1), _Word(40, False, 2)
OTHER = [_Word(20, False, 1), _Word(30, False, 2)]


@pytest.mark.parametrize(("own", "pressed"), [([PRESS], True), ([PRESS, RELEASE], False)])
def test_the_order_of_the_replay_does_not_matter(own, pressed):
    for replay in permutations([*own, *OTHER]):
        assert any(word.pressed for word in run_ends(list(replay))) == pressed
