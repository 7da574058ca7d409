"""Who keeps a connection when there are too many. Nobody is turned away: it may be a stop."""

import resource
from collections import Counter
from typing import Protocol

from hardware_guard_ros.rules.facts import Caller

MAX_CONNECTIONS = 256  # of strangers, and as many again that have shown a token


class Member(Protocol):
    @property
    def busy(self) -> bool: ...

    def drop(self) -> None: ...


class Crowd:
    """Two pools, so that no number of strangers displaces a caller, nor callers a newcomer."""

    def __init__(self) -> None:
        descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        self._size = min(MAX_CONNECTIONS, descriptors // 4)  # half are left for the audit and DDS
        # Each is in order of last use.
        self._strangers: dict[Member, str] = {}
        self._known: dict[Member, Caller] = {}

    def arrive(self, member: Member, address: str) -> None:
        if len(self._strangers) >= self._size:
            held = Counter(self._strangers.values())
            most = max(held, key=held.__getitem__)
            self._drop(next(each for each, at in self._strangers.items() if at == most))
        self._strangers[member] = address

    def used(self, member: Member, caller: Caller | None) -> None:
        if before := self._known.pop(member, None):
            self._known[member] = caller or before
        elif (address := self._strangers.pop(member, None)) is None:
            return  # it has gone meanwhile
        elif caller is None:
            self._strangers[member] = address
        else:
            if len(self._known) >= self._size:
                self._drop(self._least_entitled())
            self._known[member] = caller

    def leave(self, member: Member) -> None:
        self._strangers.pop(member, None)
        self._known.pop(member, None)

    def _least_entitled(self) -> Member:
        known = self._known
        held = Counter(caller.name for caller in known.values())
        return min(
            known,
            key=lambda each: (each.busy, known[each].access == "operator", -held[known[each].name]),
        )

    def _drop(self, member: Member) -> None:
        self.leave(member)
        member.drop()
