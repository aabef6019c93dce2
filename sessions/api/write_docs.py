"""The OpenAPI description of the write routes, which django-ninja does not serve and so cannot see."""

from typing import Any

from pydantic import BaseModel, Field
from pydantic.json_schema import models_json_schema

from sessions.answering.wire import AnswersQuery, AnswersReply
from sessions.ingest.events import EventsAnswer
from sessions.ingest.holds import HoldAnswer, HoldQuery
from sessions.ingest.inbox import InboxQuery
from sessions.ingest.todo_write import TodoWrite, TodoWriteAnswer
from sessions.problems import CONTENT_TYPE
from sessions.queries.inbox import InboxAnswer
from todoboard.events.limits import MAX_EVENTS
from todoboard.events.types import TaggedEvent

_REFERENCE = "#/components/schemas/{model}"


class Events(BaseModel):
    events: list[TaggedEvent] = Field(max_length=MAX_EVENTS)


class ProblemDocument(BaseModel):
    type: str
    title: str
    status: int
    detail: str = Field(description="What went wrong, and how to fix it.")


_OPERATIONS: dict[str, tuple[str, str, type[BaseModel], type[BaseModel]]] = {
    "/api/v1/todo_write": (
        "Replace a session's todo list",
        "Shorthand for one finished `todo_write` call. An unreadable list gets 422, is logged, and changes nothing.",
        TodoWrite,
        TodoWriteAnswer,
    ),
    "/api/v1/inbox": (
        "Fetch feedback and the verdict",
        "For a session of your own. An item is offered until its `id` comes back in `ack`, and never after.",
        InboxQuery,
        InboxAnswer,
    ),
    "/api/v1/answers": (
        "Wait for a person's answer or message",
        "A long poll, for a session of your own. Each answer is served once: check it, act on it, and acknowledge it.",
        AnswersQuery,
        AnswersReply,
    ),
    "/api/v1/hold": (
        "Ask whether the plan is approved",
        "For an agent that holds its edits until then.",
        HoldQuery,
        HoldAnswer,
    ),
    "/api/v1/events": (
        "Report events",
        "A 200 means that the accepted events are committed. One bad event costs only itself.",
        Events,
        EventsAnswer,
    ),
}


def add_write_routes(schema: dict[str, Any]) -> None:
    models: list[type[BaseModel]] = [ProblemDocument]
    for _, _, request, answer in _OPERATIONS.values():
        models += [request, answer]
    _, definitions = models_json_schema([(model, "validation") for model in models], ref_template=_REFERENCE)
    schema["components"]["schemas"] |= definitions["$defs"]
    for path, (summary, description, request, answer) in _OPERATIONS.items():
        schema["paths"][path] = {
            "post": {
                "operationId": path.rpartition("/")[2],
                "summary": summary,
                "description": f"{description} Needs a write key.",
                "tags": ["Write"],
                "security": [{name: []} for name in schema["components"]["securitySchemes"]],
                "requestBody": {"required": True, "content": _content("application/json", request)},
                "responses": {200: {"description": "Committed", "content": _content("application/json", answer)}},
            }
        }
    schema["paths"]["/v1/traces"] = {"post": _traces_operation(schema["paths"]["/api/v1/events"]["post"]["security"])}


def _traces_operation(security: list[dict[str, Any]]) -> dict[str, Any]:
    otlp = {"application/json": {"schema": {"type": "object"}}, "application/x-protobuf": {}}
    return {
        "operationId": "traces",
        "summary": "Report OpenTelemetry traces",
        "description": "OTLP over HTTP, whose specification gives the bodies and the errors. Needs a write key.",
        "tags": ["Write"],
        "security": security,
        "requestBody": {"content": otlp},
        "responses": {
            200: {"description": "An ExportTraceServiceResponse", "content": otlp},
            "default": {"description": "A google.rpc.Status", "content": otlp},
        },
    }


def add_problem_responses(schema: dict[str, Any]) -> None:
    for operations in schema["paths"].values():
        for operation in operations.values():
            operation["responses"].setdefault(
                "default", {"description": "An error (RFC 9457)", "content": _content(CONTENT_TYPE, ProblemDocument)}
            )


def _content(media_type: str, model: type[BaseModel]) -> dict[str, Any]:
    return {media_type: {"schema": {"$ref": _REFERENCE.format(model=model.__name__)}}}
