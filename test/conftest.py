import fcntl

import pytest

from support import files
from support.cell import Cell


def pytest_addoption(parser):
    parser.addoption(
        "--full", action="store_true", help="The whole fault campaign, not its short form."
    )
    parser.addoption("--seed", type=int, default=1, help="Of the fault campaign.")


@pytest.fixture(autouse=True)
def _in_turn(request, tmp_path_factory):
    """A test marked `alone` loads the machine as far as it means to, and no other adds to that."""
    if not hasattr(request.config, "workerinput"):
        yield
        return
    shared = tmp_path_factory.getbasetemp().parent
    with (shared / "room").open("w") as room:
        with (shared / "door").open("w") as door:  # so that it is not overtaken for ever
            fcntl.flock(door, fcntl.LOCK_EX)
            alone = request.node.get_closest_marker("alone")
            fcntl.flock(room, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield


@pytest.fixture
def make_cell(tmp_path):
    """Cells for a config, or for the shipped one with live mode on and some changes."""
    cells = []

    def make(config=None, **changes):
        folder = tmp_path / f"cell{len(cells)}"
        folder.mkdir()
        config = files.merged(config or files.shipped(), {"allow_live": True, **changes})
        cells.append(Cell(folder, config))
        return cells[-1]

    yield make
    for cell in cells:
        cell.close()


@pytest.fixture
def cell(make_cell):
    """The sim and the gateway, ready, with no session."""
    return make_cell().start_sim().start_gateway()


@pytest.fixture
def live(cell):
    return cell.open()


@pytest.fixture
def faulty(make_cell):
    """A live session on the controller that misbehaves to order."""
    bare = {"gripper": None}
    return make_cell(arms={"left": bare, "right": bare}).start_faulty().start_gateway().open()
