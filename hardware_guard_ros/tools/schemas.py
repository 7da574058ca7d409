"""JSON schemas for a model to read, whose whole list must fit in its context beside its work."""

from functools import cache
from typing import Any

from pydantic import BaseModel

Json = dict[str, Any]
# The gateway enforces these, and names them if they are passed.
_UNSAID = {"title", "maxLength", "minLength", "maxProperties", "minProperties", "$defs"}
_LONG_LIST = 50


def compact(schema: Json) -> Json:
    """With references written out, and without nulls, titles and limits that nobody meets."""
    definitions = schema.get("$defs", {})

    def visit(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        if "$ref" in node:
            target = definitions[node["$ref"].rpartition("/")[2]]
            inner = {key: value for key, value in target.items() if key != "description"}
            return visit(inner | {key: value for key, value in node.items() if key != "$ref"})
        kept: Json = {}
        for key, value in node.items():
            if key in ("anyOf", "oneOf"):
                options = [visit(option) for option in value if option != {"type": "null"}]
                kept |= options[0] if len(options) == 1 else {"anyOf": options}
            elif key == "properties":
                kept[key] = {name: visit(inner) for name, inner in value.items()}
            elif not (
                key in _UNSAID
                or (key == "default" and not value)
                or (key == "maxItems" and value > _LONG_LIST)
            ):
                kept[key] = visit(value)
        return kept

    return dict(visit(schema))


@cache
def outline(*forms: type[BaseModel]) -> Json:
    """The top level of a result that may have any of these forms. OpenAPI has the rest."""
    schemas = [form.model_json_schema(mode="serialization") for form in forms]
    # A type is left unsaid where it may be null, which not every client's validator can express.
    properties = {
        name: {"type": field["type"]} if "type" in field else {}
        for schema in schemas
        for name, field in schema["properties"].items()
    }
    return {"type": "object", "properties": properties}
