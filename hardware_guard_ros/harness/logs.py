"""Follows one session log as it grows. It never writes, and never reads a byte twice."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
import zstandard

CHUNK_BYTES = 2048  # small, since each byte may stand for thousands
MAX_LINE_BYTES = 16 << 20


class Log:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged = False
        self._inode = path.stat().st_ino
        self._offset = 0
        self._last_chunk = b""
        self._partial = bytearray()
        # It keeps its place inside a frame that is still being written.
        stream = zstandard.ZstdDecompressor().decompressobj(read_across_frames=True)
        self._unpack = stream.decompress if path.suffix == ".zstd" else bytes

    def rewritten(self) -> bool:
        """The harness cuts off a torn frame when it resumes a session."""
        with self.path.open("rb") as file:
            file.seek(self._offset - len(self._last_chunk))
            same = file.read(len(self._last_chunk)) == self._last_chunk
        return not same or self.path.stat().st_ino != self._inode

    def news(self) -> Iterator[dict[str, Any]]:
        with self.path.open("rb") as file:
            file.seek(self._offset)
            while not self.damaged and (chunk := file.read(CHUNK_BYTES)):
                self._offset, self._last_chunk = self._offset + len(chunk), chunk
                try:
                    *ends, start = self._unpack(chunk).split(b"\n")
                except zstandard.ZstdError:
                    self.damaged = True
                    return
                for end in ends:
                    line, self._partial = self._partial + end, bytearray()
                    with suppress(orjson.JSONDecodeError):
                        if isinstance(event := orjson.loads(line), dict):
                            yield event
                if len(self._partial) < MAX_LINE_BYTES:
                    self._partial += start
