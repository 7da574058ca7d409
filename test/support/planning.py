"""The planner, called with a tool's own arguments."""

from xml.etree import ElementTree

from hardware_guard_ros.motion.planner import Planner
from hardware_guard_ros.tools.parsing import parse
from hardware_guard_ros.tools.table import TOOLS
from support import files
from support.oracle import scene

DOWN = [0, 1, 0, 0]


class Desk:
    def __init__(self, config=None, **changes):
        self.robot = files.robot(files.merged(config or files.shipped(), changes))
        self.planner = Planner(self.robot)
        self.scene = scene(self.robot)

    def at(self, finger=0.04, **positions):
        poses = {
            arm: self.robot.arms[arm].poses.get(q) if isinstance(q, str) else q
            for arm, q in positions.items()
        }
        self.scene = scene(self.robot, poses, finger)
        return self

    def plan(self, tool, others=None, **arguments):
        given = parse(TOOLS[tool].arguments, arguments)
        return self.planner.plan(given.asks(), given.speed, self.scene, others)

    def joints(self, **targets):
        return self.plan("move_joints", targets=targets).steps[0]

    def do(self, tool, **arguments):
        motion = self.plan(tool, **arguments)
        self.scene = motion.scenes[-1]
        return motion.steps[-1]

    def to(self, arm, position, orientation=None, **more):
        return self.do(
            "move_to_pose",
            targets={arm: {"position": position, "orientation": orientation}},
            **more,
        )

    def tool(self, arm, q=None):
        return self.planner.solvers[arm].pose(self.scene.positions[arm] if q is None else q)


def edited_urdf(folder, edit):
    """A config for the shipped robot, after `edit` has changed its URDF's tree."""
    tree = ElementTree.parse(files.ROOT / "config" / "two_arms.urdf")
    edit(tree.getroot())
    tree.write(folder / "edited.urdf")
    return files.shipped(robot={"urdf": str(folder / "edited.urdf")})
