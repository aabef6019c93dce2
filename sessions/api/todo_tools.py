"""`GET /api/v1/tools/{style}`: the tool definitions and prompt guidance of one style of todo tool."""

from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Router, Schema
from pydantic import Field

from sessions import access
from sessions.api.auth import KeyOrSignIn
from sessions.ingest import todo_tools
from sessions.models import ApiKey
from sessions.problems import Problem
from todoboard.tools.styles import STYLES

router = Router(tags=["Todo tools"])

# Not a Literal, which would answer an unknown style with 422 in place of 404.
StyleName = Annotated[str, Field(json_schema_extra={"enum": list(STYLES)})]


class EitherKeyOrSignIn(KeyOrSignIn):
    """Also accepts a write key, which is all that an agent has. The definitions hold no project data."""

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
def describe_style(request: HttpRequest, style: StyleName) -> StyleDocument:
    """Takes a key of either scope."""
    found = todo_tools.find_style(style)
    tools = [ToolDefinition(**tool.definition()) for tool in found.tools.values()]
    return StyleDocument(style=found.name, guidance=found.guidance(), tools=tools)
