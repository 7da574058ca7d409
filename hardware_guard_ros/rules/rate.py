"""A calls-per-minute limit."""

from collections import defaultdict, deque


class RateLimit:
    """A sliding minute for each key. Refused calls do not count."""

    def __init__(self, per_minute: int) -> None:
        self.per_minute = per_minute
        self._calls: defaultdict[str, deque[float]] = defaultdict(deque)

    def wait_s(self, key: str, now: float) -> float:
        """How long the caller must wait. At zero, the call has been counted."""
        calls = self._calls[key]
        while calls and now - calls[0] >= 60:
            calls.popleft()
        if len(calls) >= self.per_minute:
            return calls[0] + 60 - now
        calls.append(now)
        return 0.0

    def forgive(self, key: str) -> None:
        self._calls.pop(key, None)
