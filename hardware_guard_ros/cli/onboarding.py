"""The commands that fit the guard to a robot."""

import math
from collections.abc import Iterable
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hardware_guard_ros.cli.options import ConfigFile, load
from hardware_guard_ros.errors import SetupError, printable, quoted

if TYPE_CHECKING:
    from hardware_guard_ros.config import Config

app = typer.Typer()
Texts = list[str] | None


def _many(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


@app.command()
def init(
    context: typer.Context,
    urdf: Annotated[list[Path] | None, _many("FILE", "The robot's, or one for each arm.")] = None,
    controllers: Annotated[list[Path] | None, _many("FILE", "A ros2_control YAML.")] = None,
    online: Annotated[bool, typer.Option("--online", help="Read a running robot.")] = False,
    base_pose: Annotated[Texts, _many("ARM=X,Y,Z[,R,P,Y]", "Where an arm stands.")] = None,
    rename: Annotated[Texts, _many("FROM=TO", "A joint's prefix: controller's=URDF's.")] = None,
    controller: Annotated[Texts, _many("NAME", "Use these arm controllers alone.")] = None,
    namespace: Annotated[Texts, _many("NAME", "Each one that the YAML is loaded in.")] = None,
    var: Annotated[Texts, _many("NAME=VALUE", "A launch variable in the YAML.")] = None,
    package: Annotated[Texts, _many("NAME=FOLDER", "Where a package's meshes are.")] = None,
) -> None:
    """Print a config, with live mode off. Every option but --online can be repeated."""
    from hardware_guard_ros.config import read_text
    from hardware_guard_ros.motion import assembly
    from hardware_guard_ros.motion import urdf as urdfs
    from hardware_guard_ros.onboarding import controller_file, findings, matching, writing

    if not (online or (urdf and controllers)):
        raise SetupError("give --urdf FILE and --controllers FILE, or --online")
    poses = {arm: _pose(text) for arm, text in _pairs("--base-pose", base_pose).items()}
    renames, packages = _pairs("--rename", rename), _pairs("--package", package)
    found = findings.Findings()
    for path in dict.fromkeys(each.resolve() for each in urdf or ()):
        try:
            xml = urdfs.parse(read_text(path, assembly.MAX_URDF_BYTES))
        except SetupError as error:
            raise SetupError(f"--urdf {path.name}: {error}") from error
        found.descriptions.append(findings.Description(path, xml))
    for path in controllers or ():
        controller_file.read(path, namespace or (), _pairs("--var", var), found)
    if online:
        from hardware_guard_ros.onboarding import graph
        from hardware_guard_ros.ros.node import ros_node

        with ros_node("hardware_guard_init", context.obj) as node:
            graph.read(node, found)
    arms = matching.match(found, controller or (), renames)
    text = writing.config_text(arms, found, poses, packages)
    print(text, end="", flush=True)
    with NamedTemporaryFile("w", suffix=".yaml") as draft:
        print(text, file=draft, flush=True)
        config = load(Path(draft.name))
    heard = {str(each.source): urdfs.text(each.xml) for each in found.descriptions}
    _refuse("the config is printed, but needs this before it works:", _offline(config, heard))


@app.command()
def check(
    context: typer.Context,
    config: ConfigFile,
    online: Annotated[
        bool, typer.Option("--online", help="Listen to the robot too. Nothing moves.")
    ] = False,
) -> None:
    """Exit 0, or name every problem with its key and its cure."""
    from hardware_guard_ros.motion import assembly

    settings, title = load(config), f"{config} has problems:"
    topics = assembly.topics(settings)
    if not online:
        _refuse(title, _offline(settings, None if topics else {}))
        unchecked = f", but for the URDF on {' and '.join(topics)}: use --online" if topics else ""
        print(printable(f"OK: {config} is sound{unchecked}."))
        return
    from hardware_guard_ros.onboarding.offline import problems
    from hardware_guard_ros.onboarding.online import Inspection
    from hardware_guard_ros.ros.description import robot_description
    from hardware_guard_ros.ros.node import ros_node

    with ros_node("hardware_guard_check", context.obj) as node:
        description = cache(partial(robot_description, settings, node))
        _refuse(title, problems(settings, description))
        report = Inspection(node, settings, description()).report()
    for section, group in groupby(report, lambda line: line.section):
        lines = list(group)
        width = max(len(line.subject) for line in lines)
        print(section)
        for line in lines:
            print(
                printable(
                    f"  {'BAD' if line.problem else 'ok '} {line.subject:{width}}  {line.seen}"
                )
            )
    subjects: dict[str, list[str]] = {}
    for line in report:
        if line.problem:
            subjects.setdefault(line.problem, []).append(line.subject)
    _refuse(title, (f"{problem} ({', '.join(names)})" for problem, names in subjects.items()))
    print(printable(f"OK: the robot fits {config}. Nothing was moved."))


def _offline(config: "Config", heard: dict[str, str] | None) -> Iterable[str]:
    from hardware_guard_ros.motion.assembly import cell_urdf
    from hardware_guard_ros.onboarding.offline import problems

    return problems(config, None if heard is None else lambda: cell_urdf(config, heard))


def _refuse(title: str, problems: Iterable[str]) -> None:
    if lines := [line for problem in problems for line in problem.split("\n")]:
        raise SetupError("\n  ".join([title, *lines]))


def _pairs(option: str, given: Texts) -> dict[str, str]:
    pairs = [each.partition("=") for each in given or ()]
    for name, equals, _ in pairs:
        if not equals:
            raise SetupError(f"{option} takes NAME=VALUE, not {quoted(name)}")
        if sum(name == other for other, _, _ in pairs) > 1:
            raise SetupError(f"{option} names {quoted(name)} twice")
    return {name: value for name, _, value in pairs}


def _pose(text: str) -> list[float]:
    try:
        values = [float(each) for each in text.split(",")]
    except ValueError:
        values = []
    if len(values) not in (3, 6) or not all(map(math.isfinite, values)):
        raise SetupError(
            f"--base-pose takes ARM=X,Y,Z or ARM=X,Y,Z,ROLL,PITCH,YAW, not {quoted(text)}"
        )
    return [*values, 0.0, 0.0, 0.0][:6]
