"""The todo tools for LangChain: `create_agent(model, middleware=[TodoMiddleware(toolkit)])`."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeAlias

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage
from langchain_core.tools import StructuredTool
from langgraph.types import Command

from todoboard.client.toolkit.keepers import ToolResult
from todoboard.client.toolkit.toolkit import TodoToolkit
from todoboard.tools.todos import Todo

__all__ = ["TodoMiddleware"]

_Reply: TypeAlias = ToolMessage | Command[Any]


class TodoMiddleware(AgentMiddleware[Any, Any]):  # type: ignore[misc]  # mypy cannot read LangChain.
    """Gives an agent a toolkit's tools, guidance and reminders. One toolkit is one list, so make one a conversation."""

    def __init__(self, toolkit: TodoToolkit) -> None:
        super().__init__()
        self.toolkit = toolkit
        self.tools = [self._tool(definition) for definition in toolkit.anthropic_tools()]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return handler(self._prepared(request, self.toolkit.reminder()))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await handler(self._prepared(request, await self.toolkit.areminder()))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Reply]) -> _Reply:
        """Run our tools here, where the call's id is known."""
        call = request.tool_call
        if not self.toolkit.handles(call["name"]):
            return handler(request)
        return _message(call, self.toolkit.call(call["name"], call["args"], call_id=call["id"]))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Reply]]
    ) -> _Reply:
        call = request.tool_call
        if not self.toolkit.handles(call["name"]):
            return await handler(request)
        return _message(call, await self.toolkit.acall(call["name"], call["args"], call_id=call["id"]))

    def restore(self, messages: Iterable[BaseMessage]) -> tuple[Todo, ...]:
        """Rebuild the list from an earlier run's messages."""
        return self.toolkit.restore(map(_as_plain_message, messages))

    def _prepared(self, request: ModelRequest[Any], reminder: str | None) -> ModelRequest[Any]:
        """A request's overrides reach the model, not the graph's state."""
        if self.toolkit.guidance:
            system = request.system_message.content_blocks if request.system_message else []
            guidance = f"\n\n{self.toolkit.guidance}" if system else self.toolkit.guidance
            request = request.override(
                system_message=SystemMessage(content_blocks=[*system, {"type": "text", "text": guidance}])
            )
        return request.override(messages=[*request.messages, HumanMessage(reminder)]) if reminder else request

    def _tool(self, definition: dict[str, Any]) -> StructuredTool:
        def run(**arguments: Any) -> str:
            return self.toolkit.call(definition["name"], arguments).output

        name, description, schema = definition["name"], definition["description"], definition["input_schema"]
        return StructuredTool(func=run, name=name, description=description, args_schema=schema)


def _message(call: ToolCall, result: ToolResult) -> ToolMessage:
    status = "error" if result.is_error else "success"
    return ToolMessage(result.output, tool_call_id=call["id"], name=call["name"], status=status)


def _as_plain_message(message: BaseMessage) -> dict[str, Any]:
    if isinstance(message, ToolMessage):
        result = {"content": message.text, "is_error": message.status == "error"}
        return {"role": "tool", "tool_call_id": message.tool_call_id, **result}
    calls = message.tool_calls if isinstance(message, AIMessage) else []
    return {"role": "assistant", "content": [{**call, "type": "tool_use"} for call in calls]}
