from dataclasses import dataclass

from hardware_guard_ros.rules.facts import Caller
from hardware_guard_ros.web import crowd as crowds

AGENT, OPERATOR = Caller("agent", "live"), Caller("olga", "operator")


@dataclass(eq=False)
class Member:
    busy: bool = False
    dropped: bool = False

    def drop(self):
        self.dropped = True


def enter(crowd, caller=None, busy=False, address="here"):
    crowd.arrive(member := Member(busy), address)
    crowd.used(member, caller)
    return member


def test_a_flood_of_strangers_displaces_only_its_own_address():
    crowd = crowds.Crowd()
    spared = [enter(crowd), enter(crowd, AGENT, address="there")]
    flood = [enter(crowd, address="there") for _ in range(2 * crowds.MAX_CONNECTIONS)]
    assert [each.dropped for each in (*spared, flood[0], flood[-1])] == [False, False, True, False]


def test_idle_callers_go_first_and_a_console_last(monkeypatch):
    monkeypatch.setattr(crowds, "MAX_CONNECTIONS", 4)
    crowd = crowds.Crowd()
    kinds = [(OPERATOR, True), (AGENT, True), (OPERATOR, False), (AGENT, False)]
    members = [enter(crowd, *kind) for kind in kinds]
    for left in (3, 2, 1, 0):
        enter(crowd, OPERATOR, busy=True)
        assert [each for each in members if not each.dropped] == members[:left]
