"""One URDF for the whole cell, from the cell's own and those of arms that each have one."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from hardware_guard_ros.config import Config, read_text
from hardware_guard_ros.config.arms import Arm
from hardware_guard_ros.errors import SetupError, quoted
from hardware_guard_ros.motion import urdf

MAX_URDF_BYTES = 16 << 20
WORLD = "world"


def topics(config: Config) -> dict[str, str]:
    """The topics that URDFs must come from, and the key that would give each as a file."""
    arms = config.arms.items()
    found = {arm.urdf_topic: f"arms.{name}.urdf" for name, arm in arms if arm.urdf_topic}
    if not (config.robot.urdf or all(arm.has_own_urdf for _, arm in arms)):
        found[config.robot.urdf_topic] = "robot.urdf"
    return found


def cell_urdf(config: Config, heard: Mapping[str, str]) -> str:
    """`heard` has the text from each of those topics."""
    own = {name: arm for name, arm in config.arms.items() if arm.has_own_urdf}
    if config.robot.urdf:
        text = read_text(config.robot.urdf, MAX_URDF_BYTES)
    elif len(own) < len(config.arms):
        text = heard[config.robot.urdf_topic]
    else:
        text = f'<robot name="cell"><link name="{WORLD}"/></robot>'
    if not own:
        return text
    cell = urdf.parse(text)
    root = urdf.root_link(cell)
    for name, arm in own.items():
        text = read_text(arm.urdf, MAX_URDF_BYTES) if arm.urdf else heard[arm.urdf_topic or ""]
        try:
            _mount(cell, root, name, arm, urdf.parse(text))
        except SetupError as error:
            raise SetupError(f"arms.{name}: {error}") from error
    return urdf.text(cell)


def _mount(cell: Element, root: str, name: str, arm: Arm, model: Element) -> None:
    assert arm.base_pose
    base = urdf.root_link(model)
    parts = [*model.findall("link"), *model.findall("joint")]

    def whole(given: str) -> str:
        # Makers' URDFs often start at a link of this name, whatever prefix the rest has.
        return f"{name}_{WORLD}" if given == WORLD and not arm.prefix else arm.prefix + given

    for part in parts:
        part.set("name", whole(part.get("name", "")))
        for tag, attribute in (("parent", "link"), ("child", "link"), ("mimic", "joint")):
            for reference in part.findall(tag):
                reference.set(attribute, whole(reference.get(attribute, "")))
        for mesh in part.iter("mesh"):
            if arm.urdf and "://" not in (file := mesh.get("filename", "")):
                mesh.set("filename", str(Path(arm.urdf.parent, file)))
    mount = SubElement(cell, "joint", name=f"{name}_base_pose", type="fixed")
    SubElement(mount, "parent", link=root)
    SubElement(mount, "child", link=whole(base))
    SubElement(mount, "origin", {key: " ".join(map(str, xyz)) for key, xyz in arm.base_pose})
    colours = {each.get("name") for each in cell.findall("material")}
    cell.extend([each for each in model.findall("material") if each.get("name") not in colours])
    cell.extend(parts)
    names = Counter((each.tag, each.get("name")) for each in cell if each.tag in ("link", "joint"))
    for (tag, taken), count in names.items():
        if count > 1:
            raise SetupError(
                f"another URDF has a {tag} {quoted(taken)} too: give this arm a prefix"
            )
