"""ROS types by name, their JSON schemas, and their messages to and from JSON values."""

import math
from importlib import import_module
from typing import Any

from rosidl_parser import definition as idl

from hardware_guard_ros.errors import SetupError

MAX_ITEMS = 1000
Json = dict[str, Any]


def interface(name: str, folder: str, owner: str) -> Any:
    package, *_, own_name = name.split("/")
    try:
        return getattr(import_module(f"{package}.{folder}"), own_name)
    except (ImportError, AttributeError) as error:
        raise SetupError(
            f"{owner}: {package}/{folder}/{own_name} is not installed; "
            "check its spelling, and source the workspace that has it"
        ) from error


def _fields(kind: Any) -> list[tuple[str, Any]]:
    return list(zip(kind.get_fields_and_field_types(), kind.SLOT_TYPES, strict=True))


def _nested(slot: Any) -> Any:
    return getattr(import_module(".".join(slot.namespaces)), slot.name)


def schema(kind: Any) -> Json:
    """All is required but headers and lists: a field left out would silently be zero."""
    fields = _fields(kind)
    return {
        "type": "object",
        "properties": {name: _slot_schema(slot) for name, slot in fields},
        "required": [
            n for n, slot in fields if n != "header" and not isinstance(slot, idl.AbstractSequence)
        ],
        "additionalProperties": False,
    }


def _slot_schema(slot: Any) -> Json:
    if isinstance(slot, idl.NamespacedType):
        return schema(_nested(slot))
    most = getattr(slot, "maximum_size", None)
    if isinstance(slot, idl.AbstractGenericString):
        return {"type": "string", **({"maxLength": most} if most else {})}
    if isinstance(slot, idl.AbstractNestedType):
        sizes = (
            {"minItems": slot.size, "maxItems": slot.size} if isinstance(slot, idl.Array) else {}
        )
        return {
            "type": "array",
            "items": _slot_schema(slot.value_type),
            **sizes,
            **({"maxItems": most} if most else {}),
        }
    if slot.typename == "boolean":
        return {"type": "boolean"}
    if slot.typename in idl.FLOATING_POINT_TYPES:
        return {
            "type": "number",
            **({"minimum": -3.4e38, "maximum": 3.4e38} if slot.typename == "float" else {}),
        }
    bits = int("".join(filter(str.isdigit, slot.typename)) or 8)
    lowest = -(2 ** (bits - 1)) if slot.typename.startswith("int") else 0
    return {"type": "integer", "minimum": lowest, "maximum": lowest + 2**bits - 1}


def from_json(kind: Any, values: Json) -> Any:
    """For values that fit the type's schema."""
    return kind(
        **{name: _slot_value(slot, values[name]) for name, slot in _fields(kind) if name in values}
    )


def _slot_value(slot: Any, value: Any) -> Any:
    if isinstance(slot, idl.NamespacedType):
        return from_json(_nested(slot), value)
    if isinstance(slot, idl.AbstractNestedType):
        return [_slot_value(slot.value_type, each) for each in value]
    if isinstance(value, str | bool):
        return value
    if slot.typename in idl.FLOATING_POINT_TYPES:
        return float(value)
    return bytes([int(value)]) if slot.typename == "octet" else int(value)


def to_json(value: Any) -> Any:
    """A long list is cut, and says so. JSON has no number for nan or inf, so they are words."""
    if hasattr(value, "get_fields_and_field_types"):
        return {name: to_json(getattr(value, name)) for name in value.get_fields_and_field_types()}
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(float(value))
    if isinstance(value, str | int):
        return value
    if isinstance(value, bytes):
        return value[0]
    first = value[:MAX_ITEMS]
    items = [to_json(each) for each in (first.tolist() if hasattr(first, "tolist") else first)]
    return items if len(value) <= MAX_ITEMS else [*items, f"[cut from {len(value)}]"]
