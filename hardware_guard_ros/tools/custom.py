"""The user's own tools: their classes, their arguments, and their rows in the tool table."""

import math
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from jsonschema.exceptions import best_match
from jsonschema.validators import Draft202012Validator, validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from hardware_guard_ros.config.tools import McpServer, ToolClass
from hardware_guard_ros.errors import Refusal, choices, quoted
from hardware_guard_ros.tools import results
from hardware_guard_ros.tools.arguments import Applying, Custom
from hardware_guard_ros.tools.parsing import parse, unwrapped
from hardware_guard_ros.tools.schemas import Json, compact
from hardware_guard_ros.tools.table import Tool

ALWAYS_MOTION = ("clear", "reset", "release", "enable")
_KINDS: dict[str, tuple[type, ...]] = {
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
}


def says_motion(*names: str) -> bool:
    """Such a tool may undo a stop, whatever it is declared to be."""
    return any(word in name.lower() for name in names for word in ALWAYS_MOTION)


def class_of(server: McpServer, name: str) -> ToolClass | None:
    """Of the classes whose patterns match, the one that permits least."""
    strictest_first: tuple[ToolClass, ...] = ("motion", "plan", "read", "stop")
    matching = [
        risk
        for risk in strictest_first
        if any(fnmatchcase(name, p) for p in server.classes.get(risk, ()))
    ]
    if (matching or name == server.stop_tool) and says_motion(name):
        return "motion"
    if name == server.stop_tool:
        return "stop"
    return matching[0] if matching else None


def row(name: str, risk: ToolClass, text: str, schema: Json) -> Tool:
    """A tool of class motion also takes `apply` and the like, and is a dry run without it."""
    own = {**schema, "type": "object", "properties": schema.get("properties", {})}
    shown = own
    if risk == "motion":
        ours = compact(Applying.model_json_schema())["properties"]
        shown = {**own, "properties": {**ours, **own["properties"]}}
        shown["required"] = [
            key for key in own.get("required", ()) if key not in ("apply", "confirmed")
        ]
    checker = validator_for(own, Draft202012Validator)
    checker.check_schema(own)
    # An empty registry: a schema must not make the gateway fetch anything.
    validator = checker(shown, registry=Registry())

    def read(given: object) -> Custom:
        if not isinstance(given, dict):
            raise Refusal("invalid_arguments", "Expected a JSON object of named arguments.")
        known = shown["properties"]
        for key in given:
            if key not in known:
                raise Refusal(
                    "invalid_arguments", f"unknown argument {quoted(key)}: {choices(key, known)}"
                )
        values = {
            key: _unwrapped(value, known[key])
            for key, value in given.items()
            if value is not None or key in own["properties"]
        }
        _check(validator, values)
        control = {
            key: values[key] for key in Applying.model_fields if key in values and risk == "motion"
        }
        theirs = {key: value for key, value in values.items() if key in own["properties"]}
        return parse(Custom, {**control, "values": theirs})

    least = "plan" if risk == "motion" else risk
    return Tool(
        name, least, Custom, results.Answer, text, read=read, schema=shown, moves=risk == "motion"
    )


def _unwrapped(value: object, schema: object) -> object:
    kind = schema.get("type") if isinstance(schema, dict) else None
    try:
        return unwrapped(value, _KINDS[kind]) if isinstance(kind, str) and kind in _KINDS else value
    except ValueError as error:
        raise Refusal("invalid_arguments", str(error)[:200]) from error


def _check(validator: Any, values: Json) -> None:
    for key, value in values.items():
        if not all(abs(number) < math.inf for number in _numbers(value)):
            raise Refusal("invalid_arguments", f"{key}: every number must be finite.")
    try:
        error = best_match(validator.iter_errors(values))
    except Unresolvable as unresolvable:
        raise Refusal("invalid_arguments", "The tool's own schema is not whole.") from unresolvable
    if error:
        where = ".".join(map(str, error.absolute_path))
        raise Refusal("invalid_arguments", f"{where}{': ' * bool(where)}{error.message[:300]}")


def _numbers(value: object) -> Iterator[float]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _numbers(inner)
    elif isinstance(value, int | float):
        yield value if abs(value) < 2**64 or isinstance(value, float) else math.inf
