"""The audit commands."""

import re
from pathlib import Path
from typing import Annotated

import typer

from hardware_guard_ros.cli.options import ConfigOption, load
from hardware_guard_ros.errors import SetupError, printable

app = typer.Typer(help="Work with the audit log.", no_args_is_help=True)
KeptHead = Annotated[
    str | None,
    typer.Option(metavar="SEQ:HASH", help="A head noted earlier, which shows a cut tail."),
]


def _kept(head: str | None) -> tuple[int, str] | None:
    kept = re.fullmatch(r"([1-9]\d{0,18}):([0-9a-f]{64})", head or "")
    if head and not kept:
        raise SetupError("--head takes a seq, a colon and a hash, as a verify prints them")
    return (int(kept[1]), kept[2]) if kept else None


@app.command()
def verify(
    path: Annotated[Path, typer.Argument(help="The audit folder, or one segment.")],
    head: KeptHead = None,
) -> None:
    """Check the hash chain. Exits 1 and names the first bad record if it does not hold."""
    from hardware_guard_ros import audit

    verdict = audit.verify(path, _kept(head))
    if verdict.problem:
        word = "BROKEN" if verdict.problem.startswith("record ") else "NOT VERIFIED"
        print(f"{word}: {printable(verdict.problem)}")
        raise typer.Exit(1)
    seq, digest = verdict.head
    print(f"OK: records {seq - verdict.records + 1} to {seq}, head {seq}:{digest}")


@app.command()
def carry_on(
    config: ConfigOption,
    reason: Annotated[str, typer.Option(help="What happened, for the record.")],
    head: KeptHead = None,
) -> None:
    """Keep a broken chain as evidence, and start a new one whose first record says so."""
    from hardware_guard_ros.audit import succession

    record = succession.carry_on(load(config).state_dir, reason, _kept(head))
    print(f"The old chain broke: {printable(record['problem'])}")
    for name in record["evidence"]:
        print(f"Kept as evidence: {name}")
    print(f"The new chain's head is 1:{record['hash']}. Start the gateway, then reset its stop.")
