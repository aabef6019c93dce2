"""The OpenAPI description of the todo tools' write routes."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from sessions.ingest.todo_tools import ListAnswer, ListQuery, ReminderAnswer, ReminderQuery, ToolAnswer, ToolCallBody
from todoboard.tools.styles import STYLES, TOOL_NAMES

_REFERENCE = "#/components/schemas/{model}"
_CHOICES = {"style": list(STYLES), "tool": sorted(TOOL_NAMES)}
_MCP_HEADERS = {
    "Todoboard-Session": "Names the session. Without it, the first call gives a `plan` handle for later ones to pass.",
    "Todoboard-List": "Names a list that outlives the session.",
    "Todoboard-Feedback": "`on` adds reviewers' comments for the agent to the results.",
}
_OPERATIONS: dict[str, tuple[str, str, type[BaseModel], type[BaseModel]]] = {
    "/api/v1/tools/{style}/{tool}": ("run_tool", "Run a todo tool", ToolCallBody, ToolAnswer),
    "/api/v1/reminders/{style}": ("remind", "Get the reminder for a turn", ReminderQuery, ReminderAnswer),
    "/api/v1/lists/{style}": ("show_list", "Get a tool's list without a call", ListQuery, ListAnswer),
}


def add_routes(schema: dict[str, Any]) -> None:
    models = [model for operation in _OPERATIONS.values() for model in operation[2:]]
    _, definitions = models_json_schema([(model, "validation") for model in models], ref_template=_REFERENCE)
    schema["components"]["schemas"] |= definitions["$defs"]
    for path, (name, summary, *pair) in _OPERATIONS.items():
        request, answer = ({"$ref": _REFERENCE.format(model=model.__name__)} for model in pair)
        _add(schema, path, name, summary, request, answer)

    message = {
        "type": "object",
        "description": "A JSON-RPC message of the Model Context Protocol.",
        "required": ["jsonrpc"],
        "properties": {"jsonrpc": {"const": "2.0"}},
    }
    mcp = _add(schema, "/mcp/{style}", "mcp", "Use the todo tools by MCP (Streamable HTTP)", message, message)
    mcp["responses"][202] = {"description": "A notification was taken"}
    mcp["responses"]["default"] = {"description": "A JSON-RPC error", "content": _json(message)}
    mcp["parameters"] += [
        {"name": name, "in": "header", "description": description, "schema": {"type": "string"}}
        for name, description in _MCP_HEADERS.items()
    ]


def _add(schema: dict[str, Any], path: str, name: str, summary: str, request: object, answer: object) -> dict[str, Any]:
    operation = {
        "operationId": name,
        "summary": summary,
        "description": "Needs a write key.",
        "tags": ["Todo tools"],
        "security": [{scheme: []} for scheme in schema["components"]["securitySchemes"]],
        "parameters": [
            {"name": part, "in": "path", "required": True, "schema": {"type": "string", "enum": choices}}
            for part, choices in _CHOICES.items()
            if f"{{{part}}}" in path
        ],
        "requestBody": {"required": True, "content": _json(request)},
        "responses": {200: {"description": "OK", "content": _json(answer)}},
    }
    schema["paths"][path] = {"post": operation}
    return operation


def _json(schema: object) -> dict[str, Any]:
    return {"application/json": {"schema": schema}}
