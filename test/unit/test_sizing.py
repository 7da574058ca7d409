import json

from hypothesis import given, settings
from hypothesis import strategies as st

from hardware_guard_ros.tools.sizing import _widest

TEXT = st.text('{}:"\\a', max_size=4)
VALUES = st.recursive(TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner))


@settings(derandomize=True, deadline=None)
@given(VALUES)
def test_the_widest_object_is_found_whatever_its_strings_hold(value):
    text, widths = json.dumps(value), [0]
    json.loads(text, object_pairs_hook=lambda pairs: widths.append(len(pairs)))
    assert _widest(text.encode()) == max(widths)
