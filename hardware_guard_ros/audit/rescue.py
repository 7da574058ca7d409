"""A second home for the open segment and the records after it, while it is out of place."""

import os
import shutil
from pathlib import Path

from hardware_guard_ros.audit.chain import RESCUED, segments
from hardware_guard_ros.storage import replace_file, sync_folder


class Rescue:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path: Path | None = None
        self._start = self._kept = 0  # where the waiting lines begin, and how much of them is here

    @property
    def begun(self) -> bool:
        return self._path is not None

    def begin(self, name: str, content: bytes) -> None:
        replace_file(self._folder / name, content)
        sync_folder(self._folder.parent)
        self._path, self._start, self._kept = self._folder / name, len(content), 0

    def extend(self, waiting: bytes) -> None:
        """`waiting` is every line that the log has not taken, so it only grows."""
        if self._path and len(waiting) > self._kept:
            with self._path.open("r+b") as file:
                file.seek(self._start + self._kept)
                file.write(waiting[self._kept :])
                file.flush()
                os.fdatasync(file.fileno())
            self._kept = len(waiting)

    def discard(self) -> None:
        """The segment is back, and has taken every line."""
        if self._path:
            shutil.rmtree(self._folder, ignore_errors=True)
            self._path = None


def outstanding(state_dir: Path) -> Path | None:
    """A rescued segment that the audit does not hold. To go on without it would fork the chain."""
    for rescued in segments(state_dir / RESCUED):
        home = state_dir / "audit" / rescued.name
        if not (home.is_file() and home.read_bytes().startswith(rescued.read_bytes())):
            return rescued
    return None
