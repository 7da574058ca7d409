"""A bound on what callers hold at one time, with a share for each so that none takes it all."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from hardware_guard_ros.errors import Refusal


class Quota:
    def __init__(self, what: str, each: int, total: int) -> None:
        self._what, self._each, self._total = what, each, total
        self._held: Counter[str] = Counter()

    def has_room(self, who: str, amount: int = 1) -> bool:
        return self._held[who] + amount <= self._each and self._held.total() + amount <= self._total

    @contextmanager
    def taken(self, who: str, amount: int = 1) -> Iterator[None]:
        if not self.has_room(who, amount):
            raise Refusal(
                "rate_limited",
                f"The limit is {self._each} {self._what} at once for each caller, and "
                f"{self._total} for all. Let some end, then try again.",
            )
        self._held[who] += amount
        try:
            yield
        finally:
            self._held[who] -= amount
