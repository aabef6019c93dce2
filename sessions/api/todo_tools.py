"""`GET /api/v1/tools/{style}`"""

from typing import Any

from django.http import HttpRequest
from ninja import Router, Schema
from pydantic import Field

from sessions import access
from sessions.api.auth import KeyOrSignIn
from sessions.ingest import todo_tools
from sessions.models import ApiKey
from sessions.problems import Problem

router = Router(tags=["Todo tools"])


class EitherKeyOrSignIn(KeyOrSignIn):
    """An agent has only a write key, and the definitions tell nothing about any project."""

    def authenticate(self, request: HttpRequest, token: str) -> ApiKey:
        try:
            return access.require_key(access.bearer_digest(token), ApiKey.Scope.WRITE)
        except Problem as problem:
            if problem.status == 401:
                raise
        return super().authenticate(request, token)


class ToolDefinition(Schema):
    name: str
    description: str
    input_schema: dict[str, Any]


class StyleDocument(Schema):
    style: str
    guidance: str = Field(description="For the system prompt.")
    tools: list[ToolDefinition] = Field(description="In Anthropic's shape. OpenAI calls `input_schema` `parameters`.")


@router.get("/tools/{style}", response=StyleDocument, auth=EitherKeyOrSignIn(), summary="Describe a style of todo tool")
def describe_style(request: HttpRequest, style: str) -> StyleDocument:
    """Styles: `replace`, `actions`, `tree`, `capped`, `priority`. Takes a key of either scope."""
    found = todo_tools.find_style(style)
    tools = [ToolDefinition(**tool.definition()) for tool in found.tools.values()]
    return StyleDocument(style=found.name, guidance=found.guidance(), tools=tools)
