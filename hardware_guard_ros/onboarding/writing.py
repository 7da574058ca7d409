"""The text of a new config."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from hardware_guard_ros.config import ESTOP_TOPIC
from hardware_guard_ros.errors import SetupError, choices, printable, quoted
from hardware_guard_ros.onboarding.findings import SIGNALS, Findings
from hardware_guard_ros.onboarding.matching import Arm

_HEAD = """\
# A Hardware Guard config. Read each line against your robot, then run `hardware-guard check`.
# Every key is in docs/config.md, and the way to live mode in docs/your-robot.md.
allow_live: false  # agents can read and plan, and nothing moves
state_dir: state  # credentials and the audit, beside this file
robot:"""
_FLOOR = """\
  floor_z: 0.0  # the table or floor, in the root frame; null if the arms reach below it
  # collision_override:  # boxes for a link whose mesh is missing, or too coarse
  #   LINK: [{center: [0, 0, 0.1], size: [0.1, 0.1, 0.2]}]
arms:"""
_TAIL = """\
# The guard sees only what is modelled. Add where people stand, and what the URDF lacks:
# keep_out:
#   - {name: operator, center: [1.2, 0, 0.9], size: [0.6, 2.0, 1.8]}
limits:
  speed_scale: 0.1  # of the URDF's velocity limits; raise it once the first motions look right
sim:  # read by `hardware-guard sim` alone
  stop_inputs: true  # it plays those listed above, as clear"""


def config_text(
    arms: list[Arm],
    found: Findings,
    poses: Mapping[str, list[float]],
    packages: Mapping[str, str],
) -> str:
    _check_poses(arms, poses)
    lines = [_HEAD]
    source = arms[0].description.source
    if shared := arms[0].prefix is None and not poses:
        lines.append(_line(1, "urdf" if _file(source) else "urdf_topic", source))
    if packages:
        lines.append(_line(1, "packages", {n: Path(p).absolute() for n, p in packages.items()}))
    lines.append(_FLOOR)
    for arm in arms:
        lines += _arm(arm, found, None if shared else poses.get(arm.name, [0.0] * 6))
    lines += [*_stop_inputs(found), _TAIL]
    parallel = [a.name for a in arms if a.gripper and a.gripper.kind == "parallel gripper"]
    if parallel:
        lines.append(_line(1, "parallel_grippers", parallel))
    return "\n".join(lines) + "\n"


def _file(source: Path | str) -> bool:
    return isinstance(source, Path)


def _check_poses(arms: list[Arm], poses: Mapping[str, list[float]]) -> None:
    names = [arm.name for arm in arms]
    for name in poses.keys() - set(names):
        raise SetupError(f"--base-pose: there is no arm {quoted(name)}: {choices(name, names)}")
    if arms[0].prefix is not None and (missing := [name for name in names if name not in poses]):
        cure = " ".join(f"--base-pose {name}=X,Y,Z,ROLL,PITCH,YAW" for name in missing)
        raise SetupError(
            "no one URDF holds all arms, so nothing says where they stand. "
            f"Measure each base in one frame, in metres and radians, and give {cure}"
        )
    if arms[0].prefix is None and len(arms) > 1 and (poses):
        raise SetupError(f"{arms[0].description.source} holds all arms, so it takes no --base-pose")


def _arm(arm: Arm, found: Findings, pose: list[float] | None) -> Iterator[str]:
    prefix, source = arm.prefix or "", arm.description.source
    yield f"  {_flow(arm.name)}:"
    yield _line(2, "action", arm.controller.action)
    if pose is not None:
        yield _line(2, "urdf" if _file(source) else "urdf_topic", source)
        if prefix:
            yield _line(2, "prefix", prefix, "goes before each link and joint of that URDF")
        place = {"xyz": pose[:3], "rpy": pose[3:]}
        yield _line(2, "base_pose", place, "an error here is an error in every clearance")
    joints = {reported: prefix + name for reported, name in arm.joints.items()}
    if all(reported == name for reported, name in joints.items()):
        yield _line(2, "joints", list(joints))
    else:
        yield "    joints:  # the controller's name: the URDF's"
        yield from (_line(3, reported, name) for reported, name in joints.items())
    yield _line(2, "joint_states", arm.topics)
    tool, *others = (prefix + link for link in arm.tree.tools(list(arm.joints.values())))
    yield _line(2, "tool_frame", tool, f"or {', '.join(others[:3])}" if others else "")
    yield "    # tool_offset: [0, 0, 0.1]  # from that link to the point between the fingertips"
    if arm.gripper and arm.finger:
        gripper = {"action": arm.gripper.action, "joint": prefix + arm.finger[1]}
        if arm.finger[0] != gripper["joint"]:
            gripper["controller_joint"] = arm.finger[0]
        yield "    gripper:"
        yield from (_line(3, key, value) for key, value in gripper.items())
    elif fingers := arm.tree.fingers(list(arm.joints.values())):
        example = {"action": "/GRIPPER/gripper_cmd", "joint": prefix + fingers[0]}
        yield f"    # gripper: {_flow(example)}  # no controller was found; see config/examples"
    if found.states is None:
        yield f"    # poses: {{home: {_flow([0.0] * len(joints))}}}  # the sim starts at the first"
    else:
        seen = {name: at for topic in arm.topics for name, at in found.states[topic].items()}
        start = [round(seen[name], 4) for name in joints]
        yield _line(2, "poses", {"start": start}, "where it stood when this was written")


def _stop_inputs(found: Findings) -> Iterator[str]:
    yield f"# {ESTOP_TOPIC} is always heard. What is listed here must also be present and clear."
    yield "stop_inputs:" if found.signals or ESTOP_TOPIC in found.buttons else "# stop_inputs:"
    for topic, kind in found.signals.items():
        keys, meaning = SIGNALS[kind]
        yield f"  - topic: {_flow(topic)}"
        for key, value in {"type": kind, **keys}.items():
            yield _line(2, key, value, meaning if key == "ok_values" else "")
    if ESTOP_TOPIC in found.buttons:
        yield f"  - {ESTOP_TOPIC}"
    for topic in found.buttons or ["/my_button"]:
        if topic != ESTOP_TOPIC:
            yield f"#   - {_flow(topic)}  # a Bool on which true means stop"


def _line(depth: int, key: str, value: object, comment: str = "") -> str:
    remark = f"  # {printable(comment)}" if comment else ""
    return f"{'  ' * depth}{_flow(key)}: {_flow(value)}{remark}"


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(k)}: {_flow(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str | Path):
        plain = re.fullmatch(r"(?!(true|false|null)$)[a-z_/][\w/.-]*", str(value), re.I | re.A)
        return str(value) if plain else json.dumps(str(value))
    return json.dumps(value)
