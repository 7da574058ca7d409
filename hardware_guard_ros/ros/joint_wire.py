"""Positions straight from serialised JointStates: rclpy's decoding would be most of the idle CPU.

One publisher's messages differ only in their numbers, and in padding that holds stale bytes.
"""

import struct
from contextlib import suppress
from dataclasses import dataclass

MAX_LAYOUTS = 100
_ORIGIN = 4  # bytes of encapsulation, after which CDR counts its alignment
_STAMP_END = _ORIGIN + 8
_BYTE_ORDERS = {b"\0\0": ">", b"\0\1": "<"}


@dataclass(frozen=True, eq=False, slots=True)
class Layout:
    """Of all messages with the same names, and with a position for each."""

    names: list[str]
    numbers: struct.Struct  # the stamp's seconds and nanoseconds, then the positions
    mask: int  # the bytes that make the layout, and what they hold
    key: int


class Layouts:
    def __init__(self) -> None:
        self._known: list[Layout] = []

    def of(self, raw: bytes) -> Layout | None:
        """None for a message that has no positions to give."""
        whole = int.from_bytes(raw, "little")
        for layout in self._known:
            if whole & layout.mask == layout.key:
                return layout if len(raw) >= layout.numbers.size else None
        with suppress(KeyError, ValueError, struct.error):
            self._known = [_walk(raw), *self._known[: MAX_LAYOUTS - 1]]
            return self._known[0]
        return None


def _walk(raw: bytes) -> Layout:
    order, mask = _BYTE_ORDERS[raw[:2]], bytearray(b"\xff\xff".ljust(_STAMP_END, b"\0"))

    def take(size: int, alignment: int = 1, telling: bool = True) -> bytes:
        mask.extend(bytes((_ORIGIN - len(mask)) % alignment))
        if len(taken := raw[len(mask) : len(mask) + size]) < size:
            raise ValueError("cut short")
        mask.extend((b"\xff" if telling else b"\0") * size)
        return taken

    def count() -> int:
        return int(struct.unpack(f"{order}I", take(4, 4))[0])

    take(count(), telling=False)  # the frame
    names = [take(count()).rstrip(b"\0").decode() for _ in range(count())]
    if count() != len(names) or not names:
        raise ValueError("not one position for each name")
    size = len(take(8 * len(names), 8, telling=False))
    numbers = f"{order}{_ORIGIN}xiI{len(mask) - size - _STAMP_END}x{len(names)}d"
    bits = int.from_bytes(mask, "little")
    return Layout(names, struct.Struct(numbers), bits, int.from_bytes(raw, "little") & bits)
