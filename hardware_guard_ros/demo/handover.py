"""From rest to rest: pick the block up, hand it to the other arm, and put it down."""

from typing import Any

BLOCK_M = 0.03
PUT_DOWN_AT = [0.3, -0.2, BLOCK_M / 2]
DOWN = [0.0, 1.0, 0.0, 0.0]
# The hands meet face to face, with their fingers crossed.
GIVING, TAKING = [0.5, 0.5, -0.5, 0.5], [-0.7071, 0.0, 0.0, 0.7071]


def _step(tool: str, **arguments: Any) -> dict[str, Any]:
    return {"tool": tool, "arguments": arguments}


def _to(straight: bool = False, **poses: tuple[list[float], list[float]]) -> dict[str, Any]:
    targets = {arm: {"position": at, "orientation": turn} for arm, (at, turn) in poses.items()}
    return _step("move_to_pose", targets=targets, straight=straight)


def _along_tool(arm: str, distance_m: float) -> dict[str, Any]:
    targets = {arm: {"position": [0, 0, distance_m]}}
    return _step("move_to_pose", targets=targets, frame=f"{arm}_tool", relative=True, straight=True)


def _grasp(arm: str) -> dict[str, Any]:
    return _step("set_gripper", arm=arm, position=0.012, expect=[0.014, 0.016], holding=BLOCK_M)


STEPS = [
    _step("move_joints", targets={"left": "home", "right": "home"}),
    _to(left=([0.3, 0.2, 0.08], DOWN)),
    _along_tool("left", 0.065),
    _grasp("left"),
    _along_tool("left", -0.08),
    _to(left=([0.35, 0.0, 0.25], GIVING), right=([0.35, -0.08, 0.25], TAKING)),
    _along_tool("right", 0.078),
    _grasp("right"),
    _step("set_gripper", arm="left", position=0.04),
    _along_tool("left", -0.08),
    _step("move_joints", targets={"left": "home", "right": "home"}),
    _to(right=([*PUT_DOWN_AT[:2], 0.08], DOWN)),
    _along_tool("right", 0.062),
    _step("set_gripper", arm="right", position=0.04),
    _along_tool("right", -0.08),
    _step("move_joints", targets={"left": "rest", "right": "rest"}),
]
