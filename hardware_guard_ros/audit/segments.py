"""The files of the log. Every call here may block, so only the writer's thread makes them."""

import os
from contextlib import suppress
from pathlib import Path

from hardware_guard_ros.audit.chain import RESCUED, segment_name, segments
from hardware_guard_ros.audit.rescue import Rescue
from hardware_guard_ros.storage import sync_folder

SEGMENT_BYTES = 16 << 20


class Displaced(OSError):
    """Something else deleted, replaced or changed the open segment."""


class Segments:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder
        self._descriptor: int | None = None
        self._size = 0  # of what is known to be on disk
        self._dirty = False
        self._rescue = Rescue(folder.with_name(RESCUED))

    def append(self, first_seq: int, lines: bytes) -> None:
        """Write and sync. After an OSError the same lines must be given again, with any more."""
        try:
            self._append(first_seq, lines)
        except Displaced:
            with suppress(OSError):  # it is tried again, and the fault to report is the first
                self._undo_failed_write()
                self._keep_elsewhere(first_seq, lines)
            raise
        self._rescue.discard()

    def _keep_elsewhere(self, first_seq: int, lines: bytes) -> None:
        assert self._descriptor is not None
        if not self._rescue.begun:
            # A file that was deleted can still be read through its descriptor.
            if os.fstat(self._descriptor).st_size == self._size:
                self._rescue.begin(self._path.name, os.pread(self._descriptor, self._size, 0))
            else:
                self._rescue.begin(segment_name(first_seq), b"")
        self._rescue.extend(lines)

    def _append(self, first_seq: int, lines: bytes) -> None:
        if self._descriptor is None:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._open([self._folder / segment_name(first_seq), *segments(self._folder)][-1])
        self._undo_failed_write()
        self._check_in_place(self._size)
        if self._size >= SEGMENT_BYTES and lines:
            self._open(self._folder / segment_name(first_seq))
        if lines and self._descriptor is not None:
            self._dirty = True
            rest = memoryview(lines)
            while rest:
                rest = rest[os.write(self._descriptor, rest) :]
            os.fdatasync(self._descriptor)
            # A slow sync leaves time to delete or change it. Only our own lines may be undone.
            self._dirty = os.fstat(self._descriptor).st_size == self._size + len(lines)
            self._check_in_place(self._size + len(lines))
            self._size += len(lines)
            self._dirty = False

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def _open(self, path: Path) -> None:
        descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        self.close()
        self._path, self._descriptor, self._size = path, descriptor, os.fstat(descriptor).st_size
        sync_folder(self._folder)
        sync_folder(self._folder.parent)

    def _undo_failed_write(self) -> None:
        assert self._descriptor is not None
        # Never longer: that would fill with zeros what something else has cut, and hide the cut.
        if self._dirty and os.fstat(self._descriptor).st_size > self._size:
            os.ftruncate(self._descriptor, self._size)
        self._dirty = False

    def _check_in_place(self, size: int) -> None:
        """Writes to a file that was deleted or replaced would succeed, and be lost."""
        assert self._descriptor is not None
        held, cure = (
            os.fstat(self._descriptor),
            f"stop the gateway, then copy {RESCUED}/ back or run `audit carry-on`",
        )
        if not (self._path.exists() and os.path.samestat(held, self._path.stat())):
            raise Displaced(f"{self._path.name} was deleted or replaced; {cure}")
        if held.st_size != size:
            raise Displaced(f"{self._path.name} was changed by something else; {cure}")
