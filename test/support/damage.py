"""Hypothesis strategies that damage a good value, so that it gets past the first checks."""

import copy
import json

from hypothesis import strategies as st

_EDGES = [0, 1, 1e-320, 1e-300, 1e-160, 1e-12, 1e-4, 2**31, 2**63, 2**64, 1e160, 1.7e308, 10**400]
NUMBERS = st.sampled_from([*_EDGES, *(-each for each in _EDGES)]) | st.floats() | st.floats(-4, 4)
_WORDS = ["", "\0", "\ud800", "~nobody", "left", "right", "home", "world", "x" * 5000, "1e999"]
TEXT = st.sampled_from(_WORDS) | st.text(max_size=12)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
    max_leaves=6,
)


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


@st.composite
def damaged(draw, good):
    root = [json.loads(json.dumps(good))]
    for _ in range(draw(st.sampled_from([1, 1, 1, 2, 3]))):
        holder, key = draw(st.sampled_from(list(_places(root))[::-1]))
        value = holder[key]
        how = draw(st.sampled_from(["like", "like", "like", "any", "drop", "wrap", "nest"]))
        if how == "like" and type(value) in (int, float, str):
            holder[key] = draw(TEXT if isinstance(value, str) else NUMBERS)
        elif how == "like" and isinstance(value, list):
            holder[key] = json.loads(json.dumps(value * draw(st.sampled_from([0, 2]))))
        elif how == "drop" and holder is not root:
            del holder[key]
        elif how == "wrap":
            holder[key] = json.dumps(value)
        elif how == "nest":
            depth = draw(st.sampled_from([1, 190, 210]))
            holder[key] = json.loads("[" * depth + "]" * depth)
        else:
            holder[key] = copy.deepcopy(draw(ANY_JSON))
    return root[0]
