"""`state_dir`: its lock, and small files in it that must survive a power cut whole."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hardware_guard_ros.errors import SetupError


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def replace_file(path: Path, content: bytes) -> None:
    """Readable by its owner alone, and either all old or all new."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError:
        with suppress(OSError):
            draft.unlink()  # or it would hold on to the last room of a full disk
        raise
    sync_folder(path.parent)


@contextmanager
def sole_user(state_dir: Path) -> Iterator[None]:
    """Two writers would fork the audit chain. The lock is on the folder, so it needs no space."""
    try:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(state_dir, os.O_RDONLY | os.O_DIRECTORY)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise SetupError(
            f"another gateway is running on state_dir {state_dir}. End it first; if it hangs, "
            f"`fuser {state_dir}` names its process"
        ) from error
    except OSError as error:
        raise SetupError(f"state_dir: cannot use {state_dir}: {error.strerror}") from error
    try:
        yield
    finally:
        os.close(descriptor)
