"""PEP 517 backend: runs the ROS wheels' own rosidl generators and packs the result."""

import importlib.util
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy
import tomli
from packaging.tags import sys_tags
from pyproject_metadata import StandardMetadata
from wheel.wheelfile import WheelFile

HERE = Path(__file__).parent


def _ros_prefix() -> Path:
    # Under pip's build isolation the build requirements are not in sys.prefix.
    spec = importlib.util.find_spec("ament_package")
    if spec is None or spec.origin is None:
        raise RuntimeError("ament_package is missing from the build environment")
    return Path(spec.origin).parents[4]


def _generate(source: Path, build: Path, install: Path) -> None:
    prefix = str(_ros_prefix())
    env = {**os.environ, "AMENT_PREFIX_PATH": prefix, "CMAKE_PREFIX_PATH": prefix}
    options = {
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_INSTALL_PREFIX": install,
        "CMAKE_INSTALL_LIBDIR": "lib",
        # Libraries land in lib/, extension modules three folders below it.
        "CMAKE_INSTALL_RPATH": "$ORIGIN;$ORIGIN/../../..",
        "PYTHON_INSTALL_DIR": "python",
        "Python3_EXECUTABLE": sys.executable,
        "Python3_INCLUDE_DIR": sysconfig.get_path("include"),
        "Python3_NumPy_INCLUDE_DIR": numpy.get_include(),
        "BUILD_TESTING": "OFF",
    }
    configure = ["cmake", "-G", "Ninja", "-S", str(source), "-B", str(build)]
    subprocess.run([*configure, *(f"-D{k}={v}" for k, v in options.items())], env=env, check=True)
    subprocess.run(["cmake", "--build", str(build), "--target", "install"], env=env, check=True)


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str] | None = None,
    metadata_directory: object = None,
) -> str:
    """The setting `interfaces` names another folder of packages to build, under another name."""
    project = StandardMetadata.from_pyproject(tomli.loads((HERE / "pyproject.toml").read_text()))
    folder = Path((config_settings or {}).get("interfaces", HERE))
    project.name = f"hardware-guard-{folder.name}" if folder != HERE else project.name
    stem = f"{project.name.replace('-', '_')}-{project.version}"
    tag = next(tag for tag in sys_tags() if tag.platform.startswith("linux_"))
    name = f"{stem}-{tag}.whl"
    with tempfile.TemporaryDirectory() as scratch:
        install = Path(scratch, "install")
        for package in sorted(each.parent for each in folder.glob("*/package.xml")):
            _generate(package, Path(scratch, package.name), install)
        with WheelFile(Path(wheel_directory, name), "w") as wheel:
            for pattern, root, target in (
                ("*_msgs/**/*.py", install / "python", ""),
                ("*_msgs/*.so", install / "python", ""),
                ("lib/*.so", install, f"{stem}.data/data/"),
                ("share/*_msgs/*/*.json", install, f"{stem}.data/data/"),
            ):
                for path in sorted(root.glob(pattern)):
                    wheel.write(str(path), f"{target}{path.relative_to(root)}")
            wheel.writestr(f"{stem}.dist-info/METADATA", bytes(project.as_rfc822()))
            wheel.writestr(
                f"{stem}.dist-info/WHEEL",
                f"Wheel-Version: 1.0\nGenerator: backend\nRoot-Is-Purelib: false\nTag: {tag}\n",
            )
    return name
