"""What each gripper holds. It is kept on disk, since a restart does not open a gripper."""

import logging
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.motion.plan import Grasp, Held, Motion
from hardware_guard_ros.rules.state import Request
from hardware_guard_ros.storage import replace_file

log = logging.getLogger(__name__)


class _Stored(BaseModel):
    version: Literal[1] = 1
    arms: dict[str, Held] = {}


class Holdings:
    def __init__(self, state_dir: Path, arms: Collection[str]) -> None:
        self._path = state_dir / "holding.json"
        self._writer = ThreadPoolExecutor(1, "holdings")
        try:
            stored = _Stored.model_validate_json(self._path.read_bytes()).arms
        except FileNotFoundError:
            stored = {}
        except (OSError, ValidationError) as error:
            raise SetupError(
                f"cannot read {self._path}; empty the grippers and delete it"
            ) from error
        self.now = {arm: held for arm, held in stored.items() if arm in arms}

    def follow(self, motion: Motion, request: Request) -> None:
        """In doubt it is held: from when a grasp is sent until a release has succeeded."""
        if request.ending and request.ending.outcome == "succeeded":
            step = motion.steps[-1]
        elif request.phase == "syncing" and request.step_index:
            step = motion.steps[request.step_index - 1]
        else:
            step = motion.steps[request.step_index]
            if not (request.phase == "moving" and isinstance(step, Grasp) and step.held):
                return
        if not isinstance(step, Grasp):
            return
        now = {arm: held for arm, held in {**self.now, step.arm: step.held}.items() if held}
        if now != self.now:
            self.now = now
            self._writer.submit(self._write, _Stored(arms=now).model_dump_json().encode())

    def _write(self, content: bytes) -> None:
        try:
            replace_file(self._path, content)
        except OSError as error:
            log.error("cannot write %s: %s", self._path, error.strerror)
