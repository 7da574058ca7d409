"""The audit commands."""

import re
from pathlib import Path
from typing import Annotated

import typer

from hardware_guard_ros.errors import SetupError, printable

app = typer.Typer(help="Work with the audit log.", no_args_is_help=True)


@app.command()
def verify(
    path: Annotated[Path, typer.Argument(help="The audit folder, or one segment.")],
    head: Annotated[
        str | None,
        typer.Option(metavar="SEQ:HASH", help="A head noted earlier, which shows a cut tail."),
    ] = None,
) -> None:
    """Check the hash chain. Exits 1 and names the first bad record if it does not hold."""
    from hardware_guard_ros import audit

    kept = re.fullmatch(r"([1-9]\d{0,18}):([0-9a-f]{64})", head or "")
    if head and not kept:
        raise SetupError("--head takes a seq, a colon and a hash, as a verify prints them")
    verdict = audit.verify(path, (int(kept[1]), kept[2]) if kept else None)
    if verdict.problem:
        word = "BROKEN" if verdict.problem.startswith("record ") else "NOT VERIFIED"
        print(f"{word}: {printable(verdict.problem)}")
        raise typer.Exit(1)
    seq, digest = verdict.head
    print(f"OK: records {seq - verdict.records + 1} to {seq}, head {seq}:{digest}")
