"""Gives up a broken chain, and starts a new one that accounts for it."""

import os
import pwd
from datetime import datetime, timezone
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from hardware_guard_ros.audit import chain
from hardware_guard_ros.audit.chain import BROKEN, RESCUED, BadRecord, Head
from hardware_guard_ros.audit.recovery import tail, was_used
from hardware_guard_ros.audit.redact import MAX_TEXT, scrub
from hardware_guard_ros.audit.rescue import outstanding
from hardware_guard_ros.audit.verifier import Verdict, verify
from hardware_guard_ros.errors import SetupError
from hardware_guard_ros.storage import replace_file, sole_user, sync_folder

MAX_FILES = 2000  # so that the record fits a line, however long their names are


def carry_on(state_dir: Path, reason: str, kept: tuple[int, str] | None = None) -> dict[str, Any]:
    """Returns the new chain's first record."""
    if not (reason.strip() and len(reason) <= MAX_TEXT and reason.isprintable()):
        raise SetupError(f"--reason must say why, in one line of at most {MAX_TEXT} characters")
    try:
        if not (was_used(state_dir) or chain.segments(state_dir / "audit")):
            raise SetupError(f"no gateway has run on {state_dir}, so it has no chain")
        if state_dir.stat().st_uid != os.geteuid():
            raise SetupError(f"run this as the owner of {state_dir}, who must write the new chain")
        with sole_user(state_dir):
            return _replace(state_dir, scrub(reason), _broken(state_dir, kept))
    except OSError as error:
        raise SetupError(f"cannot carry on: {error}") from error


def _broken(state_dir: Path, kept: tuple[int, str] | None) -> Verdict:
    verdict = verify(state_dir / "audit", kept)
    if rescued := outstanding(state_dir):
        problem = verdict.problem or f"the audit lacks {RESCUED}/{rescued.name}"
        return Verdict(verdict.records, verdict.head, problem)
    if verdict.ok:
        raise SetupError("the chain is whole; if its tail was cut, show that with --head")
    if _only_torn(state_dir / "audit", verdict.head) and not (kept and kept[0] > verdict.head.seq):
        raise SetupError("the chain is whole but for a torn last line, which a start sets aside")
    return verdict


def _only_torn(folder: Path, good: Head) -> bool:
    try:
        ends = [tail(segment) for segment in chain.segments(folder)[-2:]]
    except (BadRecord, OSError):
        return False
    if not (ends and ends[-1][1]):
        return False
    line, after = ends[-1] if ends[-1][0] else ends[0]
    return line.endswith(chain.ending(good.hash)) and bool(ends[-1][0] or not after)


def _replace(state_dir: Path, reason: str, verdict: Verdict) -> dict[str, Any]:
    folder, draft = state_dir / "audit", state_dir / ".audit.new"
    taken = (path.name.removeprefix(BROKEN)[:4] for path in state_dir.glob(f"{BROKEN}*"))
    number = max((int(n) for n in taken if n.isdecimal()), default=0) + 1
    # The number keeps the order whatever the clock does; the time keeps a name from coming twice.
    now = datetime.now(timezone.utc)
    name = f"{BROKEN}{number:04d}-{now:%Y%m%dT%H%M%SZ}"
    homes = {folder: name, state_dir / RESCUED: f"{name}-rescued"}
    moves = {old: new for old, new in homes.items() if os.path.lexists(old)}
    digests = [
        (str(new / file.relative_to(old)), _digest(file))
        for old, new in moves.items()
        for file in [old, *sorted(old.rglob("*"))]
        if file.is_file()
    ]
    listing = "".join(f"{digest}  {file}\n" for file, digest in digests)
    fields = {
        "time": now,
        "event": "carry_on",
        "mode": "stopped",
        "who": f"user:{_account()}",
        "reason": reason,
        "problem": verdict.problem,
        "last_good": verdict.head._asdict(),
        "evidence": list(moves.values()),
        "files": dict(digests[-MAX_FILES:]),
        "files_sha256": sha256(os.fsencode(listing)).hexdigest(),
    }
    _, line = chain.seal(Head(), fields)
    # Written first, so that a full disk leaves everything where it was.
    replace_file(draft / chain.segment_name(1), line)
    for old, new in moves.items():
        old.rename(state_dir / new)
    draft.rename(folder)
    sync_folder(state_dir)
    return chain.unseal(line)


def _digest(path: Path) -> str:
    digest = sha256()
    try:
        with path.open("rb") as file:
            for block in iter(partial(file.read, 1 << 20), b""):
                digest.update(block)
    except OSError as error:  # which may be the very reason for carrying on
        return f"unreadable: {error.strerror}"
    return digest.hexdigest()


def _account() -> str:
    """From the kernel, not from a variable that the caller sets."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return str(os.getuid())
