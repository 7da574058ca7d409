"""The tool list and the OpenAPI document, derived from the tool table."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from hardware_guard_ros.harness.trace import Tree
from hardware_guard_ros.tools import arguments, results
from hardware_guard_ros.tools.schemas import compact
from hardware_guard_ros.tools.table import TOOLS, Tool
from hardware_guard_ros.web import bodies

Json = dict[str, Any]
Model = type[BaseModel]


def listing(tool: Tool) -> Json:
    return {
        "name": tool.name,
        "class": tool.least_risk,
        "description": tool.text,
        "input_schema": tool.input_schema,
    }


def document(tools: Iterable[Tool]) -> Json:
    """The user's own tools come and go with their servers, so they are added to the rest."""
    whole, paths = _built_in(), {}
    pattern = whole["paths"]["/v1/tools/move_joints"]["post"]
    for tool in tools:
        if tool.schema:
            gives = {"application/json": {"schema": {"$ref": "#/components/schemas/Answer"}}}
            responses = {**pattern["responses"], "200": {"description": "Done", "content": gives}}
            # Its own references start from itself, not from this document.
            schema = {"$id": f"urn:hardware-guard:{tool.name}", **tool.schema}
            operation = {
                "operationId": tool.name,
                "description": tool.text,
                "requestBody": {"content": {"application/json": {"schema": schema}}},
                "responses": {k: v for k, v in responses.items() if k != "202" or tool.moves},
            }
            paths[f"/v1/tools/{tool.name}"] = {"post": operation}
    return {**whole, "paths": whole["paths"] | paths}


@cache
def _built_in() -> Json:
    models: set[Model] = {results.Answer}

    def content(model: Model, media: str = "application/json") -> Json:
        models.add(model)
        return {media: {"schema": {"$ref": f"#/components/schemas/{model.__name__}"}}}

    def operation(
        name: str, text: str, takes: Model | None, gives: dict[int, Model | str], **more: Any
    ) -> Json:
        responses: Json = {
            str(status): {
                "description": "A request" if status == 202 else "Done",
                "content": {model: {}} if isinstance(model, str) else content(model),
            }
            for status, model in gives.items()
        }
        refusal = content(results.Problem, "application/problem+json")
        responses["default"] = {"description": "A refusal", "content": refusal}
        body = {"requestBody": {"content": content(takes)}} if takes else {}
        return {"operationId": name, "description": text, **body, "responses": responses, **more}

    def post(name: str, text: str, takes: Model | None, gives: Model, **more: Any) -> Json:
        return {"post": operation(name, text, takes, {200: gives}, **more)}

    def get(name: str, text: str, gives: Model | str, **more: Any) -> Json:
        return {"get": operation(name, text, None, {200: gives}, **more)}

    by_id = [{"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}]
    query = compact(bodies.FeedQuery.model_json_schema())["properties"]
    feed = [{"name": name, "in": "query", "schema": schema} for name, schema in query.items()]
    request, json = results.RequestView, "application/json"
    paths = {
        f"/v1/tools/{tool.name}": {
            "post": operation(tool.name, tool.text, tool.arguments, _gives(tool))
        }
        for tool in TOOLS.values()
    } | {
        "/v1/stop": post(
            "stop",
            "Stop. From loopback it needs no credential.",
            arguments.Stop,
            results.Stopped,
            security=[{}, {"bearer": []}],
        ),
        "/v1/operator/login": post(
            "login", "Sign in.", bodies.Login, results.SignedIn, security=[]
        ),
        "/v1/operator/requests": get("requests", "Those that await approval.", results.WaitingList),
        "/v1/operator/requests/{id}/approve": post(
            "approve", "Approve a request, once.", bodies.Approval, request, parameters=by_id
        ),
        "/v1/operator/requests/{id}/deny": post(
            "deny", "Deny a request.", None, request, parameters=by_id
        ),
        "/v1/operator/reset": post("reset", "Reset a stop.", bodies.OperatorReset, results.Result),
        "/v1/operator/events": get(
            "events", "The state, whenever it changes.", "text/event-stream"
        ),
        "/v1/operator/requests/{id}/preview": get(
            "preview", "The request's motion, to draw.", json, parameters=by_id
        ),
        "/v1/operator/scene": get("scene", "The cell's collision shapes, to draw.", json),
        "/v1/operator/link": post("link", "A code for a one-time sign-in.", None, results.Link),
        "/v1/operator/audit": get("audit", "A page of records.", results.Feed, parameters=feed),
        "/v1/operator/verdict": get("verdict", "Whether the chain holds.", results.ChainVerdict),
        "/v1/operator/trace": get("trace", "The harness's agents.", Tree),
        "/v1/tools": get(
            "tools", "The tools, with their schemas.", json, security=[{}, {"bearer": []}]
        ),
        "/healthz": get("health", "Whether the gateway can guard.", json, security=[]),
        "/metrics": get("metrics", "Prometheus metrics.", "text/plain", security=[]),
    }
    _, schemas = models_json_schema(
        [(model, "validation") for model in sorted(models, key=lambda model: model.__name__)],
        ref_template="#/components/schemas/{model}",
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Hardware Guard", "version": version("hardware_guard_ros")},
        "security": [{"bearer": []}],
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"bearer": {"type": "http", "scheme": "bearer"}},
        },
    }


def _gives(tool: Tool) -> dict[int, Model | str]:
    asks: dict[int, Model | str] = {202: results.RequestView} if tool.makes_request else {}
    return asks if tool.least_risk == "motion" else {200: tool.result, **asks}
