import pytest

from support import files
from support.gazebo_cell import GazeboCell

# These tests ask for motions faster than any agent should.
CHANGES = {"allow_live": True, "limits": {"motions_per_minute": 100}}


@pytest.fixture(scope="module")
def shared_world(tmp_path_factory):
    cell = GazeboCell(tmp_path_factory.mktemp("gazebo"), files.shipped(**CHANGES))
    try:
        yield cell.start_sim().start_gateway()
    finally:
        cell.close()


@pytest.fixture
def world(shared_world):
    """The module's one world, with both arms at home in a new session."""
    cell = shared_world
    if cell.status()["stopped"]:
        cell.stop(confirmed=True)
        cell.reset()
    if cell.status()["session"]:
        cell.agent.tool("hardware_guard_close")
    cell.open()
    ended = cell.do("move_joints", targets={"left": "home", "right": "home"})
    assert ended["state"] == "succeeded", ended
    return cell


@pytest.fixture
def make_world(tmp_path):
    """A world of the test's own, not yet started."""
    cells = []

    def make(config=None, **changes):
        config = files.merged(config or files.shipped(), {"allow_live": True, **changes})
        cells.append(GazeboCell(tmp_path, config))
        return cells[-1]

    yield make
    for cell in cells:
        cell.close()
