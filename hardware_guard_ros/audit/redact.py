"""Makes what a caller sent fit to be recorded: no secrets, and a bounded size."""

import math
import re
from itertools import islice

MAX_VALUES = 200
MAX_TEXT = 4000
MAX_STRING = 500
MAX_DEPTH = 8
_SECRET_KEY = re.compile(
    r"pass(word|phrase|wd)|secret|token|credential|authorization|api.?key", re.I
)
_TOKEN = re.compile(r"hg[ao]_[\w-]{20,}|Bearer \S{16,}")


def scrub(text: str) -> str:
    return _TOKEN.sub("[redacted]", text)


def redact(arguments: object) -> object:
    return _Budget().visit(arguments, 0)


class _Budget:
    """Not a closure: one that calls itself is garbage that only the collector frees."""

    def __init__(self) -> None:
        self._values_left, self._text_left = MAX_VALUES, MAX_TEXT

    def visit(self, value: object, depth: int) -> object:
        self._values_left -= 1
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, dict | list) and depth >= MAX_DEPTH:
            return "[cut]"
        if isinstance(value, dict):
            fields = {}
            for key, item in islice(value.items(), MAX_VALUES):
                if self._values_left <= 0:
                    break
                secret = _SECRET_KEY.search(key)
                fields[self._text(key)] = self.visit("[redacted]" if secret else item, depth + 1)
            return fields if len(fields) == len(value) else {**fields, "[cut]": len(value)}
        if isinstance(value, list):
            first = value[:MAX_VALUES]
            items = [self.visit(item, depth + 1) for item in first if self._values_left > 0]
            return items if len(items) == len(value) else [*items, f"[cut from {len(value)}]"]
        if isinstance(value, float) and not math.isfinite(value):
            return str(value)
        if isinstance(value, int) and value.bit_length() > 53:
            return "[a huge integer]"
        return value

    def _text(self, given: str) -> str:
        room = max(min(MAX_STRING, self._text_left), 20)
        kept = scrub(given[: room + 64])[:room]
        self._text_left -= len(kept)
        return kept if len(given) <= room else f"{kept}[cut from {len(given)} characters]"
