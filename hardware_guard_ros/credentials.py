"""Agents' tokens and operators' passwords. Only hashes are stored; sign-ins live in memory."""

import fcntl
import hashlib
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from pydantic import BaseModel, ValidationError

from hardware_guard_ros.errors import SetupError, choices, quoted
from hardware_guard_ros.rules.facts import Access, Caller
from hardware_guard_ros.storage import replace_file

MIN_PASSWORD_LENGTH = 8
SIGN_IN_S = 12 * 3600
LINK_S = 600
MAX_SIGN_INS = 256
AGENT_PREFIX, OPERATOR_PREFIX = "hga_", "hgo_"
# OWASP's Argon2id minimum: one sign-in must not take the memory or the core that a stop needs.
_HASHER = PasswordHasher(time_cost=2, memory_cost=19456, parallelism=1)


class Entry(BaseModel, frozen=True):
    hash: str
    access: Access


class _Stored(BaseModel):
    version: Literal[1] = 1
    entries: dict[str, Entry] = {}


class Roster:
    """One file of names and hashes."""

    def __init__(self, state_dir: Path, kind: Literal["agent", "operator"]) -> None:
        self._kind = kind
        self._path = state_dir / f"{kind}s.json"
        self._stamp: object = None
        self._entries: dict[str, Entry] = {}

    def read(self) -> dict[str, Entry]:
        try:
            return _Stored.model_validate_json(self._path.read_bytes()).entries
        except FileNotFoundError:
            return {}
        except (OSError, ValidationError) as error:
            raise SetupError(f"cannot read {self._path}: {error}") from error

    def current(self) -> dict[str, Entry]:
        """As on disk at this instant. A file that cannot be read admits nobody."""
        try:
            found = self._path.stat()
            stamp = (found.st_ino, found.st_ctime_ns, found.st_size)
            if stamp != self._stamp:
                self._entries, self._stamp = self.read(), stamp
        except (OSError, SetupError):
            self._entries, self._stamp = {}, None
        return self._entries

    def add(self, name: str, entry: Entry) -> None:
        if not re.fullmatch(r"\w[\w.@-]{0,63}", name):
            raise SetupError(f"{quoted(name)} is no name: use up to 64 letters, digits and _ . @ -")
        with self._editing() as entries:
            if name in entries:
                raise SetupError(f"{self._kind} {name} exists; remove it first to replace it")
            entries[name] = entry

    def remove(self, name: str) -> None:
        with self._editing() as entries:
            if entries.pop(name, None) is None:
                raise SetupError(
                    f"there is no {self._kind} {quoted(name)}: {choices(name, entries)}"
                )

    @contextmanager
    def _editing(self) -> Iterator[dict[str, Entry]]:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._path.with_suffix(".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                entries = self.read()
                yield entries
                replace_file(
                    self._path, _Stored(entries=entries).model_dump_json(indent=2).encode()
                )
        except OSError as error:
            raise SetupError(f"cannot write {self._path}: {error.strerror}") from error


def add_agent(state_dir: Path, name: str, access: Access) -> str:
    token = AGENT_PREFIX + secrets.token_urlsafe(32)
    Roster(state_dir, "agent").add(name, Entry(hash=_digest(token), access=access))
    return token


def add_operator(state_dir: Path, name: str, password: str) -> None:
    if len(password) < MIN_PASSWORD_LENGTH:
        raise SetupError(f"a password needs at least {MIN_PASSWORD_LENGTH} characters")
    Roster(state_dir, "operator").add(name, Entry(hash=_HASHER.hash(password), access="operator"))


class Credentials:
    """Who a token stands for, in a running gateway."""

    def __init__(self, state_dir: Path) -> None:
        self._agents = Roster(state_dir, "agent")
        self._operators = Roster(state_dir, "operator")
        self._agents.read()  # a damaged file is reported now, not at the first call
        # An agent that can write files must not be able to make itself an operator meanwhile.
        self._operators_at_start = self._operators.read()
        self._indexed: object = None
        self._by_digest: dict[str, Caller] = {}
        self._sign_ins: dict[str, tuple[str, float]] = {}
        self._links: dict[str, tuple[str, float]] = {}  # by operator: a code's digest, and when
        self._decoy = _HASHER.hash(secrets.token_hex())

    @property
    def has_operators(self) -> bool:
        return bool(self._operators_at_start)

    def identify(self, token: str, now: float) -> Caller | None:
        digest = _digest(token)
        if digest in self._sign_ins:
            name, since = self._sign_ins[digest]
            valid = now - since < SIGN_IN_S and self.is_operator(name)
            return Caller(name, "operator") if valid else None
        if (agents := self._agents.current()) is not self._indexed:
            usable = ((name, entry) for name, entry in agents.items() if entry.access != "operator")
            self._by_digest = {entry.hash: Caller(name, entry.access) for name, entry in usable}
            self._indexed = agents
        return self._by_digest.get(digest)

    def may_go_live(self, agent: str) -> bool:
        entry = self._agents.current().get(agent)
        return entry is not None and entry.access == "live"

    def password_matches(self, name: str, password: str) -> bool:
        """Slow by design, and as slow for an unknown name. Call it off the event loop."""
        entry = self._operators_at_start.get(name)
        try:
            return _HASHER.verify(entry.hash if entry else self._decoy, password)
        except (VerificationError, InvalidHashError):
            return False

    def sign_in(self, name: str, now: float) -> str | None:
        if not self.is_operator(name):
            return None
        if len(self._sign_ins) >= MAX_SIGN_INS:
            del self._sign_ins[next(iter(self._sign_ins))]
        token = OPERATOR_PREFIX + secrets.token_urlsafe(32)
        self._sign_ins[_digest(token)] = (name, now)
        return token

    def link(self, name: str, now: float) -> str:
        """A code for one sign-in. It replaces this operator's last."""
        code = secrets.token_urlsafe(24)
        self._links[name] = (_digest(code), now)
        return code

    def redeem(self, code: str, now: float) -> str | None:
        for name, (digest, made_at) in self._links.items():
            if digest == _digest(code) and now - made_at < LINK_S:
                del self._links[name]
                return name
        return None

    def is_operator(self, name: str) -> bool:
        entry = self._operators_at_start.get(name)
        return entry is not None and entry == self._operators.current().get(name)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
