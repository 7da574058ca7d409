"""How far the store has got. Losing it costs repeats, never a record."""

import logging
import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from hardware_guard_ros.audit.chain import ending
from hardware_guard_ros.storage import replace_file

log = logging.getLogger(__name__)


class Place(BaseModel, frozen=True):
    """Just after a record."""

    segment: str = Field(pattern=r"^[^/\x00]+$")
    offset: int = Field(ge=0, lt=1 << 62)
    seq: int
    hash: str

    def is_in(self, folder: Path) -> bool:
        seal = ending(self.hash)
        try:
            with (folder / self.segment).open("rb") as file:
                return os.pread(file.fileno(), len(seal), max(self.offset - len(seal), 0)) == seal
        except OSError:
            return False


class Cursor(BaseModel):
    version: Literal[1] = 1
    store: str
    place: Place | None = None
    finished: list[str] = []  # the chains that were given up, and have been shipped to their end

    @classmethod
    def load(cls, path: Path, store: str) -> "Cursor":
        try:
            if (found := cls.model_validate_json(path.read_bytes())).store == store:
                return found
            log.warning("audit.ship_to has changed; shipping from the first record")
        except FileNotFoundError:
            pass
        except (OSError, ValidationError):
            log.warning("cannot read %s; shipping from the first record", path)
        return cls(store=store)

    def save(self, path: Path) -> None:
        replace_file(path, self.model_dump_json().encode())
