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
    values_left, text_left = MAX_VALUES, MAX_TEXT

    def text(given: str) -> str:
        nonlocal text_left
        room = max(min(MAX_STRING, text_left), 20)
        kept = scrub(given[: room + 64])[:room]
        text_left -= len(kept)
        return kept if len(given) <= room else f"{kept}[cut from {len(given)} characters]"

    def visit(value: object, depth: int) -> object:
        nonlocal values_left
        values_left -= 1
        if isinstance(value, str):
            return text(value)
        if isinstance(value, dict | list) and depth >= MAX_DEPTH:
            return "[cut]"
        if isinstance(value, dict):
            fields = {}
            for key, item in islice(value.items(), MAX_VALUES):
                if values_left <= 0:
                    break
                secret = _SECRET_KEY.search(key)
                fields[text(key)] = visit("[redacted]" if secret else item, depth + 1)
            return fields if len(fields) == len(value) else {**fields, "[cut]": len(value)}
        if isinstance(value, list):
            items = [visit(item, depth + 1) for item in value[:MAX_VALUES] if values_left > 0]
            return items if len(items) == len(value) else [*items, f"[cut from {len(value)}]"]
        if isinstance(value, float) and not math.isfinite(value):
            return str(value)
        if isinstance(value, int) and value.bit_length() > 53:
            return "[a huge integer]"
        return value

    return visit(arguments, 0)
