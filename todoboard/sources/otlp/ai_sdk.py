"""Reads spans in the AI SDK's own conventions, which it follows up to version 6."""

from todoboard.sources.base.values import (
    Record,
    decoded,
    first,
    mapping,
    mappings,
    output_of,
    string,
    text_of,
    usage_from_total,
)
from todoboard.sources.otlp.decoding import Span
from todoboard.sources.otlp.facts import Message, ModelRequest, Observation, Run, ToolUse

_SOURCE = "ai-sdk"
_RUNS = ("ai.generateText", "ai.streamText", "ai.generateObject", "ai.streamObject")


def observe(span: Span) -> Observation | None:
    """What the span says about an agent, or None if it is no such span."""
    attributes = span.attributes
    operation = string(attributes.get("ai.operationId")) or span.name
    name = string(attributes.get("ai.telemetry.functionId"))
    if operation == "ai.toolCall":
        return Observation(_SOURCE, _tool_use(attributes), agent_name=name)
    if operation in _RUNS:
        return Observation(_SOURCE, Run(), agent_name=name)
    if operation.rpartition(".")[0] in _RUNS:
        return Observation(_SOURCE, _model_request(attributes), agent_name=name)
    return None


def _tool_use(attributes: Record) -> ToolUse:
    return ToolUse(
        string(attributes.get("ai.toolCall.id")),
        string(attributes.get("ai.toolCall.name")),
        input=decoded(first(attributes, "ai.toolCall.args", "ai.toolCall.input")),
        output=decoded(first(attributes, "ai.toolCall.result", "ai.toolCall.output")),
    )


def _model_request(attributes: Record) -> ModelRequest:
    model = string(first(attributes, "ai.response.model", "ai.model.id"))
    total = first(attributes, "gen_ai.usage.input_tokens", "ai.usage.inputTokens", "ai.usage.promptTokens")
    usage = usage_from_total(
        model,
        total,
        first(attributes, "gen_ai.usage.output_tokens", "ai.usage.outputTokens", "ai.usage.completionTokens"),
        first(attributes, "ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"),
        attributes.get("ai.usage.inputTokenDetails.cacheWriteTokens"),
    )
    calls = [
        ToolUse(string(call.get("toolCallId")), string(call.get("toolName")), decoded(first(call, "input", "args")))
        for call in mappings(decoded(attributes.get("ai.response.toolCalls")))
    ]
    text = string(first(attributes, "ai.response.text", "ai.response.object"))
    history = [_message(item) for item in mappings(decoded(attributes.get("ai.prompt.messages")))]
    reply = Message("assistant", text, calls) if text or calls else None
    return ModelRequest(model, history, reply, None if total is None else usage)


def _message(message: Record) -> Message:
    parts = mappings(message.get("content"))
    calls = [ToolUse(string(part.get("toolCallId"))) for part in parts if part.get("type") == "tool-call"]
    results = [_result(part) for part in parts if part.get("type") == "tool-result"]
    return Message(string(message.get("role")), text_of(message.get("content")), calls, results)


def _result(part: Record) -> ToolUse:
    output = mapping(part.get("output"))
    failed = string(output.get("type")).startswith(("error", "execution-denied")) or part.get("isError") is True
    value = first(output, "value", "reason") if output else part.get("result")
    return ToolUse(string(part.get("toolCallId")), output=output_of(value), is_error=failed)
