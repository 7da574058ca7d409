"""Configs for real robots, made from their makers' files."""

import copy
from xml.etree import ElementTree

from support import files

PANDA_READY = [0.0, -0.785, 0.0, -2.356, 0.0, 1.571, 0.785]


def _arm(side, joints, tool, finger, **more):
    gripper = {"action": f"/{side}_gripper/gripper_cmd", "joint": finger}
    action = f"/{side}_arm/follow_joint_trajectory"
    return {"action": action, "joints": joints, "tool_frame": tool, "gripper": gripper, **more}


def shipped(_folder=None):
    return files.shipped()


def pandas(folder):
    """Two, side by side and 0.9 m apart."""
    package = files.real("moveit_resources_panda_description")
    one = ElementTree.parse(package / "urdf" / "panda.urdf").getroot()
    both, arms = ElementTree.fromstring('<robot name="pandas"><link name="world"/></robot>'), {}
    for side, y in (("left", 0.45), ("right", -0.45)):
        for element in copy.deepcopy(one):
            for inner in element.iter():
                for key in {"name", "link", "joint"} & inner.attrib.keys():
                    inner.set(key, inner.get(key).replace("panda", side))
            both.append(element)
        mount = f'<parent link="world"/><child link="{side}_link0"/><origin xyz="0 {y} 0"/>'
        both.append(
            ElementTree.fromstring(f'<joint name="{side}_mount" type="fixed">{mount}</joint>')
        )
        joints = [f"{side}_joint{i}" for i in range(1, 8)]
        more = {"tool_offset": [0, 0, 0.1034], "poses": {"home": PANDA_READY}}
        arms[side] = _arm(side, joints, f"{side}_hand", f"{side}_finger_joint1", **more)
    ElementTree.ElementTree(both).write(folder / "pandas.urdf")
    robot = {"urdf": str(folder / "pandas.urdf"), "packages": {package.name: str(package)}}
    return {"robot": robot, "arms": arms}


def trossen(_folder=None):
    """Its frame's mesh is not at hand, so boxes stand in: a post at each corner, and two beams."""
    package = files.real("trossen_arm_description")
    posts = [
        {"center": [x, y, 0.53], "size": [0.02, 0.02, 1.06]}
        for x in (-0.41, 0.29)
        for y in (-0.6, 0.6)
    ]
    beams = [{"center": [-0.02, y, 0.0095], "size": [0.7, 0.06, 0.019]} for y in (-0.4575, 0.4575)]
    arms = {}
    for side in ("left", "right"):
        prefix = f"follower_{side}_"
        poses = {"home": [0.0, 1.05, 1.05, -0.8, 0.0, 0.0], "rest": [0.0] * 6}
        joints = [f"{prefix}joint_{i}" for i in range(6)]
        arms[side] = _arm(
            side, joints, f"{prefix}ee_gripper_link", f"{prefix}left_carriage_joint", poses=poses
        )
    robot = {
        "urdf": str(package / "urdf" / "stationary_ai.urdf"),
        "collision_override": {"frame_link": posts + beams},
    }
    return {"robot": robot, "arms": arms, "sim": {"parallel_grippers": ["left", "right"]}}


def _to(arm, position, orientation=None, **more):
    target = {"position": position, "orientation": orientation}
    return {"tool": "move_to_pose", "arguments": {"targets": {arm: target}, **more}}


def _ahead(arm, distance_m):
    return _to(
        arm,
        [distance_m, 0, 0],
        frame=f"follower_{arm}_ee_gripper_link",
        relative=True,
        straight=True,
    )


def _grip(arm, position, **more):
    return {"tool": "set_gripper", "arguments": {"arm": arm, "position": position, **more}}


def _both(pose):
    return {"tool": "move_joints", "arguments": {"targets": {"left": pose, "right": pose}}}


# Its tool points along x, and its table's top is at z = 0.02.
TROSSEN_BLOCK = [-0.02, 0.15, 0.035]
_GRASP = {"position": 0.012, "expect": [0.014, 0.016], "holding": 0.03}
TROSSEN_HANDOVER = [
    _both("home"),
    _to("left", [-0.02, 0.15, 0.1], [0.5, 0.5, -0.5, 0.5]),
    _ahead("left", 0.065),
    _grip("left", **_GRASP),
    _ahead("left", -0.08),
    _to("right", [-0.02, -0.1, 0.25], [0.5, 0.5, 0.5, 0.5]),
    _to("left", [-0.02, 0.0, 0.25], [0, 0, -0.7071, 0.7071]),
    _ahead("right", 0.094),
    _grip("right", **_GRASP),
    _grip("left", 0.04),
    _ahead("left", -0.08),
    _both("home"),
    _to("right", [-0.02, -0.15, 0.1], [-0.5, 0.5, 0.5, 0.5]),
    _ahead("right", 0.062),
    _grip("right", 0.04),
    _ahead("right", -0.08),
    _both("rest"),
]
