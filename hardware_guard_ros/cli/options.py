"""Options that several commands share."""

import getpass
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hardware_guard_ros.errors import SetupError

if TYPE_CHECKING:
    from hardware_guard_ros.config import Config


def _from_home(path: Path) -> Path:
    return path.expanduser()  # in `config:=~/x`, the shell does not


ConfigFile = Annotated[
    Path, typer.Argument(metavar="CONFIG", help="The guard's config file.", callback=_from_home)
]
_CONFIG = typer.Option("--config", envvar="HARDWARE_GUARD_CONFIG", help="The guard's config file.")
ConfigOption = Annotated[Path, _CONFIG]
MaybeConfig = Annotated[Path | None, _CONFIG]
Url = Annotated[
    str | None,
    typer.Option(
        envvar="HARDWARE_GUARD_URL",
        help="The gateway. Default: the config's address, else http://127.0.0.1:8750.",
    ),
]
PasswordStdin = Annotated[
    bool, typer.Option("--password-stdin", help="Read the password from standard input.")
]


def load(path: Path) -> "Config":
    from hardware_guard_ros import config

    return config.load(path)


def password(from_stdin: bool, prompt: str = "Password: ") -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not sys.stdin.isatty():
        raise SetupError("there is no terminal to ask for a password on; use --password-stdin")
    return getpass.getpass(prompt)
