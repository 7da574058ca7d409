"""Tools, results and refusals, as a model is shown them over MCP."""

from typing import Any

import orjson
from mcp import types

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.tools import results
from hardware_guard_ros.tools.schemas import outline
from hardware_guard_ros.tools.table import Tool

INSTRUCTIONS = (
    "These tools move real robot arms with people nearby. Units: radians, metres, seconds. "
    "Start with list_devices and read_state. A motion tool is a dry run unless apply is true. "
    "To move: hardware_guard_open, wait_for_result; then each motion with apply and confirmed, "
    "and wait_for_result; then hardware_guard_close. An operator approves each. "
    "If anything looks wrong, call trigger_emergency_stop."
)
_ONLY_LIVE = ("apply", "confirmed", "idempotency_key", "reason")


def listed(tool: Tool, live: bool) -> types.Tool:
    schema, moves = tool.input_schema, tool.makes_request and live
    if tool.makes_request and not live:
        needed = schema.get("required", ())
        kept = {k: v for k, v in schema["properties"].items() if k not in _ONLY_LIVE or k in needed}
        schema = {**schema, "properties": kept}
    forms = {tool.result, results.RequestView} if moves else {tool.result}
    changes = moves or tool.least_risk == "stop"
    return types.Tool(
        name=tool.name,
        description=tool.text,
        input_schema=schema,
        output_schema=outline(*sorted(forms, key=str)),
        annotations=types.ToolAnnotations(
            read_only_hint=not changes,
            destructive_hint=moves if changes else None,
            idempotent_hint=not moves if changes else None,
        ),
    )


def answer(result: results.Result) -> types.CallToolResult:
    fields, pictures = result.model_dump(mode="json"), list[types.ContentBlock]()
    if image := fields.pop("image", None):
        pictures.append(types.ImageContent(data=image["data"], mime_type=image["mime_type"]))
    return types.CallToolResult(content=[_text(fields), *pictures], structured_content=fields)


def refused(refusal: Refusal) -> types.CallToolResult:
    said = {"code": refusal.code, "detail": refusal.detail, "audit_seq": refusal.audit_seq}
    return types.CallToolResult(content=[_text(said)], is_error=True)


def _text(value: object) -> types.TextContent:
    return types.TextContent(text=orjson.dumps(_rounded(value)).decode())


def _rounded(value: Any) -> Any:
    """Sixteen digits cost a model tokens, and tell it nothing. Five decimals, or three digits."""
    kind = type(value)
    if kind is float:
        if not (size := abs(value)) < 1e9:
            return value
        return float(f"{value:.3g}") if 1e-9 < size < 1e-3 else round(value * 1e5) / 1e5
    if kind is dict:
        return {key: _rounded(inner) for key, inner in value.items()}
    return [_rounded(inner) for inner in value] if kind is list else value
