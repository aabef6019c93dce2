"""The todo tools for pydantic-ai: `Agent(model, capabilities=[Todos(toolkit)])`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import FunctionToolset, RunContext, Tool
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.messages import ModelMessage, ModelRequest, ToolCallPart, ToolReturnPart, UserPromptPart
from pydantic_ai.models import ModelRequestContext

from todoboard.client.toolkit.toolkit import TodoToolkit
from todoboard.tools.todos import Todo

__all__ = ["Todos"]


@dataclass
class Todos(AbstractCapability[Any]):
    """Gives an agent a toolkit's tools, guidance and reminders. One toolkit is one list, so make one a conversation."""

    toolkit: TodoToolkit

    @classmethod
    def get_serialization_name(cls) -> None:
        """None, since a toolkit cannot be written in an agent's spec."""

    def get_instructions(self) -> str | None:
        return self.toolkit.guidance or None

    def get_toolset(self) -> FunctionToolset[Any]:
        return FunctionToolset([self._tool(definition) for definition in self.toolkit.anthropic_tools()])

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        if not (reminder := await self.toolkit.areminder()):
            return request_context
        # A new list reaches this request only, not the history.
        return replace(request_context, messages=[*request_context.messages, ModelRequest([UserPromptPart(reminder)])])

    def restore(self, messages: Iterable[ModelMessage]) -> tuple[Todo, ...]:
        """Rebuild the list from an earlier run's messages."""
        return self.toolkit.restore(_as_plain_messages(messages))

    def _tool(self, definition: dict[str, Any]) -> Tool[Any]:
        async def run(ctx: RunContext[Any], /, **arguments: Any) -> str:
            result = await self.toolkit.acall(definition["name"], arguments, call_id=ctx.tool_call_id)
            if result.is_error:
                raise ToolFailed(result.output)  # Unlike ModelRetry, this has no budget whose end would fail the run.
            return result.output

        name, description, schema = definition["name"], definition["description"], definition["input_schema"]
        return Tool.from_schema(run, name, description, schema, takes_ctx=True, sequential=True)


def _as_plain_messages(messages: Iterable[ModelMessage]) -> Iterator[dict[str, Any]]:
    for message in messages:
        parts = [plain for part in message.parts if (plain := _as_plain_part(part))]
        yield {"role": "user" if isinstance(message, ModelRequest) else "assistant", "content": parts}


def _as_plain_part(part: object) -> dict[str, Any] | None:
    if isinstance(part, ToolCallPart):
        return {"type": "tool_use", "id": part.tool_call_id, "name": part.tool_name, "input": part.args}
    if isinstance(part, ToolReturnPart):
        result = {"content": part.model_response_str(), "is_error": part.outcome != "success"}
        return {"type": "tool_result", "tool_use_id": part.tool_call_id, **result}
    return None
