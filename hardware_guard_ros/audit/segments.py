"""The files of the log. Every call here may block, so only the writer's thread makes them."""

import os
from pathlib import Path

from hardware_guard_ros.audit.chain import segment_name, segments
from hardware_guard_ros.storage import sync_folder

SEGMENT_BYTES = 16 << 20


class Segments:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder
        self._descriptor: int | None = None
        self._size = 0  # of what is known to be on disk
        self._dirty = False

    def append(self, first_seq: int, lines: bytes) -> None:
        """Write and sync. After an OSError the same lines can be given again."""
        if self._descriptor is None:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._open([self._folder / segment_name(first_seq), *segments(self._folder)][-1])
        self._check_in_place()
        if self._size >= SEGMENT_BYTES and lines:
            self._open(self._folder / segment_name(first_seq))
        if lines and self._descriptor is not None:
            self._dirty = True
            rest = memoryview(lines)
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
            os.fdatasync(self._descriptor)
            self._size += len(lines)
            self._dirty = False

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _open(self, path: Path) -> None:
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self.close()
        self._path, self._descriptor, self._size = path, descriptor, os.fstat(descriptor).st_size
        sync_folder(self._folder)
        sync_folder(self._folder.parent)

    def _check_in_place(self) -> None:
        """Writes to a file that was deleted or replaced would succeed, and be lost."""
        assert self._descriptor is not None
        if self._dirty:
            os.ftruncate(self._descriptor, self._size)
            self._dirty = False
        held = os.fstat(self._descriptor)
        if not (self._path.exists() and os.path.samestat(held, self._path.stat())):
            raise OSError(f"{self._path.name} was deleted or replaced; restart the gateway")
        if held.st_size != self._size:
            raise OSError(f"{self._path.name} was changed by something else; restart the gateway")
