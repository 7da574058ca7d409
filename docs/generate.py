"""`make docs`: writes the reference pages from the code. A test fails when they are stale."""

import json
import runpy
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hardware_guard_ros.config import Config
from hardware_guard_ros.errors import REFUSALS
from hardware_guard_ros.tools.arguments import Moving
from hardware_guard_ros.tools.table import TOOLS

HERE = Path(__file__).parent
NOTICE = "<!-- Written by `make docs`. Edit the code, not this page. -->"
Json = dict[str, Any]


def _rows(schema: Json, defs: Json, prefix: str = "") -> Iterator[tuple[str, Json, bool]]:
    """Every key, with those of the objects inside it."""
    for key, field in schema.get("properties", {}).items():
        inner, path = field.get("anyOf", [field])[0], prefix + key
        yield path, field, key in schema.get("required", ())
        named = next(iter(inner.get("patternProperties", {}).values()), None)
        named = named or inner.get("additionalProperties")
        for suffix, held in ((".", inner), ("[].", inner.get("items")), (".NAME.", named)):
            if (
                isinstance(held, dict)
                and "$ref" in held
                and not path.endswith(("NAME.watch", "tools"))
            ):
                yield from _rows(defs[held["$ref"].split("/")[-1]], defs, path + suffix)


def _table(schema: Json, skip: Any = ()) -> list[str]:
    lines = []
    for path, field, required in _rows(schema, schema.get("$defs", {})):
        if path in skip or ("$ref" in field and len(field) < 3):
            continue
        default = field.get("default")
        shown = "required" if required else "" if default is None else f"`{json.dumps(default)}`"
        meaning = field.get("description") or ", ".join(f"`{v}`" for v in field.get("enum", ()))
        lines.append(f"| `{path}` | {shown} | {meaning} |")
    return ["| Name | Default | Meaning |", "|---|---|---|", *lines, ""] if lines else []


def _config() -> list[str]:
    return [
        "# Config",
        "",
        "One YAML 1.2 file in UTF-8, of at most 1 MiB. Unknown and repeated keys are errors.",
        "Relative paths start at the file. [`config/two_arms.yaml`](../config/two_arms.yaml) is an",
        "example. A key marked required inside an optional section is needed only with it.",
        "",
        *_table(Config.model_json_schema()),
    ]


def _tools() -> list[str]:
    shared = Moving.model_fields
    lines = [
        "# Tools",
        "",
        "Units are radians, metres and seconds. [The API page](api.md) says how to call a tool.",
        "`GET /openapi.json` has the full schemas.",
        "",
        "Every tool of class plan also takes these. With `apply`, it is class motion.",
        "",
        *_table(Moving.model_json_schema()),
    ]
    for tool in TOOLS.values():
        gives = ", ".join(f"`{name}`" for name in tool.result.model_fields)
        lines += [f"## `{tool.name}`", "", f"Class {tool.least_risk}. {tool.text}", ""]
        skip = shared if issubclass(tool.arguments, Moving) else ()
        lines += [*_table(tool.arguments.model_json_schema(), skip), f"Result: {gives}.", ""]
    return lines


def _errors() -> list[str]:
    return [
        "# Errors",
        "",
        "A refusal is an RFC 9457 problem with a `code`, and a `detail` that says what to do next.",
        "Over MCP it is a tool error whose text holds both. See also [the limits](api.md#limits).",
        "",
        "| Code | Status | Cause |",
        "|---|---|---|",
        *(f"| `{code}` | {status} | {cause} |" for code, (status, cause) in REFUSALS.items()),
        "",
    ]


def _requests() -> list[str]:
    steps = runpy.run_path(str(HERE / "lifecycle.py"))["steps"]()
    return [
        "# The states of a request",
        "",
        "Each arrow was found by running the rules. An agent sees `waiting` as",
        "`awaiting_approval`, and `syncing`, `opening`, `moving` and `halting` as `running`.",
        "Every check is made again on the way into `syncing` and out of it, and one that fails",
        "ends the request as `failed`.",
        "",
        "```mermaid",
        "stateDiagram-v2",
        "    [*] --> waiting",
        *(f"    {start} --> {end}: {', '.join(causes)}" for (start, end), causes in steps.items()),
        "```",
        "",
    ]


def pages() -> dict[Path, str]:
    made = {
        "config.md": _config(),
        "tools.md": _tools(),
        "errors.md": _errors(),
        "requests.md": _requests(),
    }
    return {HERE / name: "\n".join([NOTICE, *lines]) for name, lines in made.items()}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text)
