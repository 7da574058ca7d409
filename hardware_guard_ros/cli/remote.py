"""The HTTP API from a terminal. A token comes from the environment, never from an argument."""

import json
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote, urlsplit

import typer

from hardware_guard_ros.cli.options import MaybeConfig, PasswordStdin, Url, password
from hardware_guard_ros.contract import DEFAULT_URL, TOKEN_VARIABLE
from hardware_guard_ros.errors import GuardError, Refusal, SetupError, printable, quoted

if TYPE_CHECKING:
    from hardware_guard_ros.connection import Connection

STOP_TIMEOUT_S = 3.0
STATUS_TIMEOUT_S = 5.0
POLL_S = 0.1
app = typer.Typer()
Operator = Annotated[
    str, typer.Option("--name", envvar="HARDWARE_GUARD_OPERATOR", prompt="Operator", help="Yours.")
]


def connect(url: str | None, config: Path | None, timeout_s: float = 60.0) -> "Connection":
    from hardware_guard_ros.connection import Connection

    if config and not url:
        from hardware_guard_ros.config import address

        url = address(config)
    return Connection(url or DEFAULT_URL, os.environ.get(TOKEN_VARIABLE, "").strip(), timeout_s)


def with_token(gateway: "Connection") -> "Connection":
    if not gateway.token:
        raise SetupError("set HARDWARE_GUARD_TOKEN to a token from `hardware-guard agent add`")
    return gateway


@app.command()
def call(
    tool: str,
    arguments: Annotated[
        str, typer.Argument(help="A JSON object, or - for standard input.")
    ] = "{}",
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait for a request's end. Ctrl-C cancels it.")
    ] = False,
    url: Url = None,
    config: MaybeConfig = None,
) -> None:
    """Call a tool as the agent whose token is in HARDWARE_GUARD_TOKEN, and print its JSON."""
    gateway = with_token(connect(url, config))
    body = sys.stdin.buffer.read() if arguments == "-" else os.fsencode(arguments)
    path = f"/v1/tools/{quote(os.fsencode(tool), safe='')}"
    result = gateway.request("POST", path, content=body.removeprefix(b"\xef\xbb\xbf"))
    try:
        while wait and result.get("state") in ("awaiting_approval", "running"):
            typer.echo(f"{result['request_id']}: {result['state']}", err=True)
            result = gateway.tool("wait_for_result", request_id=result["request_id"])
    except KeyboardInterrupt:
        result = gateway.tool("cancel", request_id=result["request_id"])
    print(json.dumps(result, indent=2))
    if wait and result.get("state", "succeeded") != "succeeded":
        raise typer.Exit(1)


# Whatever else is typed in a hurry is the reason, and never an error.
@app.command(context_settings={"ignore_unknown_options": True})
def stop(
    reason: Annotated[list[str] | None, typer.Argument()] = None,
    url: Url = None,
    config: MaybeConfig = None,
) -> None:
    """Stop every arm. On the gateway's machine it needs no token."""
    try:
        gateway = connect(url, config, STOP_TIMEOUT_S)
        if urlsplit(gateway.url).hostname in ("127.0.0.1", "::1", "localhost"):
            gateway.token = None  # it is a person who types this, not the agent whose token it is
        body = json.dumps({"reason": " ".join(reason) if reason else None})
        result = gateway.request("POST", "/v1/stop", content=body)
    except (GuardError, ValueError) as error:
        typer.echo(printable(f"NOT STOPPED. Use the hardwired stop, or --url: {error}"), err=True)
        _stop_sentinels()
    else:
        print(f"Stopped: {result['stop_id']}")


def _stop_sentinels() -> None:
    typer.echo("Trying the sentinel over ROS.", err=True)
    from hardware_guard_ros.ros.last_resort import stop_sentinels

    if not (answered := stop_sentinels()):
        raise SetupError("NOT STOPPED: no sentinel answers on this ROS_DOMAIN_ID")
    # Not a success: on another domain, these would be other arms.
    raise SetupError(f"{' and '.join(answered)} is braking. See that your arms stand")


@app.command()
def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print the tool's own result.")] = False,
    name: Annotated[str | None, typer.Option(help="Sign in as this operator instead.")] = None,
    password_stdin: PasswordStdin = False,
    url: Url = None,
    config: MaybeConfig = None,
) -> None:
    """Show the stop, the session and the arms, with the token in HARDWARE_GUARD_TOKEN."""
    gateway = connect(url, config, STATUS_TIMEOUT_S)
    if name:
        gateway.sign_in(name, password(password_stdin))
    elif not gateway.token:
        raise SetupError("give --name to sign in as an operator, or set HARDWARE_GUARD_TOKEN")
    found = gateway.tool("hardware_guard_status")
    print(json.dumps(found, indent=2) if as_json else _status_text(found))


@app.command()
def approve(
    name: Operator,
    request_id: Annotated[
        str | None, typer.Argument(help="Left out: each request as it comes, until Ctrl-C.")
    ] = None,
    password_stdin: PasswordStdin = False,
    url: Url = None,
    config: MaybeConfig = None,
) -> None:
    """As an operator, read what agents ask for, and answer yes or no."""
    from rich.console import Console

    from hardware_guard_ros import terminal

    gateway, console = connect(url, config), Console()
    gateway.sign_in(name, password(password_stdin))

    def answer(request: dict[str, Any]) -> None:
        terminal.show_request(console, request)
        if (approved := terminal.ask("Approve?", lambda: gateway.awaits(request))) is not None:
            print(f"{request['request_id']}: {gateway.answer(request, approved)['state']}")

    if request_id:
        named = [each for each in gateway.waiting() if each["request_id"] == request_id]
        if not named:
            raise SetupError(f"no request {quoted(request_id)} awaits approval")
        answer(named[0])
        return
    print("Waiting for requests. Ctrl-C leaves; it does not stop the arms.")
    while True:
        try:
            for request in gateway.waiting()[:1]:
                answer(request)
        except Refusal as refusal:
            if refusal.code == "unauthorized":
                raise
            print(printable(refusal.detail))
        time.sleep(POLL_S)


@app.command()
def reset(
    name: Operator,
    password_stdin: PasswordStdin = False,
    url: Url = None,
    config: MaybeConfig = None,
) -> None:
    """As an operator, read the stop and reset it."""
    from hardware_guard_ros import terminal

    gateway = connect(url, config)
    gateway.sign_in(name, password(password_stdin))
    found = gateway.tool("hardware_guard_status")
    print(_status_text(found))
    if found["stop"] and found["stop"]["reset_blockers"]:
        raise SetupError(f"not reset, since {' and '.join(found['stop']['reset_blockers'])}")
    if found["stop"] and terminal.ask("Reset this stop?"):
        gateway.request("POST", "/v1/operator/reset", json={"stop_id": found["stop"]["stop_id"]})
        print("Reset. No session is open, and nothing resumes.")


def _status_text(found: dict[str, Any]) -> str:
    if stop := found["stop"]:
        still = "standstill confirmed" if stop["confirmed"] else "standstill NOT CONFIRMED"
        lines = [f"STOPPED ({stop['stop_id']}, {still})"]
        lines += [f"  cause: {cause}" for cause in stop["causes"]]
        lines += [f'  {who} says: "{text}"' for who, text in stop["reasons"].items()]
        lines += [f"  blocks a reset: {blocker}" for blocker in stop["reset_blockers"]]
    elif session := found["session"]:
        arms = " and ".join(session["arms"])
        lines = [f"LIVE: {session['agent']} has {arms} for {session['remaining_s']:.0f} s more"]
    else:
        lines = ["No session" if found["allow_live"] else "Read-only: allow_live is off"]
    lines += [f"request {r['request_id']}, {r['state']}: {r['summary']}" for r in found["requests"]]
    lines += [f"arm {name}: {arm['problem'] or 'ready'}" for name, arm in found["arms"].items()]
    lines += [f"stop input {topic}: {state}" for topic, state in found["stop_inputs"].items()]
    audit = found["audit"]
    lines.append(f"audit: {audit['problem'] or 'head {seq}:{hash}'.format(**audit)}")
    if (unshipped := audit.get("unshipped")) is not None:
        lines.append(
            f"audit store: FAILING, with {unshipped} unshipped; the gateway's log says why"
        )
    return "\n".join(map(printable, lines))
