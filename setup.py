"""What colcon needs beyond pyproject.toml: the ament index entry and the shared files."""

from glob import glob

from setuptools import find_namespace_packages, setup

NAME = "hardware_guard_ros"

setup(
    name=NAME,
    packages=find_namespace_packages(include=[NAME, f"{NAME}.*"], exclude=["*.__pycache__"]),
    package_data={NAME: ["py.typed", "ros/*.xml", "web/static/*", "demo/*.urdf", "demo/*.yaml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", glob("launch/*.py")),
        (f"share/{NAME}/config", glob("config/*.*")),
        (f"share/{NAME}/config/examples", glob("config/examples/*.yaml")),
    ],
    # No one form of these in pyproject.toml suits both colcon and pip.
    license="Apache-2.0",
    python_requires=">=3.10",
)
