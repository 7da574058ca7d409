"""The parts of an arm, as far as a URDF's tree shows them."""

import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from hardware_guard_ros.motion import urdf

# The makers' names for the tool's link, the nearest to the fingertips first.
_TOOLS = ("tcp", "grasp", r"(^|[_/])(ee|eef|end_effector)(_|$)", "tool", "hand|gripper", "flange")
_FINGER = re.compile("finger|gripper|carriage|knuckle|jaw")


class Tree:
    def __init__(self, xml: Element) -> None:
        urdf.root_link(xml)
        self.joints = urdf.movable_joints(xml)
        self._parents = urdf.parents(xml)
        self._child = {joint.get("name", ""): link for link, (_, joint) in self._parents.items()}

    def fingers(self, arm: Sequence[str]) -> list[str]:
        """The driven joints beyond the arm's last."""
        tip = self._tip(arm)
        return [j for j in self._driven() if j not in arm and tip in self._above(self._child[j])]

    def tools(self, arm: Sequence[str]) -> list[str]:
        """The links that are fixed to its last joint, the likeliest tool first."""
        tip = self._tip(arm)
        fixed = [link for link in self._parents if next(self._above(link), None) == tip]

        def rank(link: str) -> tuple[int, bool, int]:
            named = (i for i, pattern in enumerate(_TOOLS) if re.search(pattern, link.lower()))
            return next(named, len(_TOOLS)), "cam" in link, -len(list(self._links_above(link)))

        return sorted(fixed, key=rank)

    def arms(self) -> list[list[str]]:
        """Each chain of driven joints up to a hand, for a controller that does not name its own."""
        mimicked = {joint.mimic.joint for joint in self.joints.values() if joint.mimic}
        own = [j for j in self._driven() if j not in mimicked and not _FINGER.search(j.lower())]
        chains = [[j for j in self._above(self._child[last]) if j in own][::-1] for last in own]
        inner = {joint for chain in chains for joint in chain[:-1]}
        return [chain for chain in chains if chain[-1] not in inner]

    def _driven(self) -> list[str]:
        return [name for name, joint in self.joints.items() if not joint.mimic]

    def _tip(self, arm: Sequence[str]) -> str:
        return max(arm, key=lambda joint: len(list(self._above(self._child[joint]))))

    def _links_above(self, link: str) -> Iterator[str]:
        for _ in self._parents:  # a URDF with a loop is refused later
            if link not in self._parents:
                return
            yield link
            link = self._parents[link][0]

    def _above(self, link: str) -> Iterator[str]:
        """The movable joints from this link to the root."""
        names = (self._parents[each][1].get("name", "") for each in self._links_above(link))
        return (name for name in names if name in self.joints)
