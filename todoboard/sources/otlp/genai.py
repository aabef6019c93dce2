"""Reads spans in OpenTelemetry's GenAI conventions, which pydantic-ai and version 7 of the AI SDK follow."""

import re
from dataclasses import replace

from todoboard.sources.base.values import Record, decoded, first, mapping, mappings, on_tier, string, usage_from_total
from todoboard.sources.otlp.decoding import Span
from todoboard.sources.otlp.facts import Message, ModelRequest, Observation, Run, ToolUse

_MODEL_OPERATIONS = ("chat", "generate_content", "text_completion")
_AI_SDK = "ai-sdk"
_SOURCES_BY_SCOPE = {"pydantic-ai": "pydantic-ai", "gen_ai": _AI_SDK}
# The AI SDK makes no span for a call that it cannot run, and the history does not mark the answer as an error.
_AI_SDK_REFUSAL = re.compile(r"(AI_\w+Error: )?(Invalid input for tool |Model tried to call unavailable tool )")


def observe(span: Span) -> Observation | None:
    """What the span says about an agent, or None if it is no such span."""
    attributes, operation = span.attributes, span.attributes.get("gen_ai.operation.name")
    source = _SOURCES_BY_SCOPE.get(span.scope, "opentelemetry")
    name = string(attributes.get("gen_ai.agent.name"))
    if operation == "execute_tool" or (operation is None and "gen_ai.tool.name" in attributes):
        use = _tool_use(attributes)
        if source == _AI_SDK:  # It writes even a text as JSON.
            use = replace(use, output=decoded(use.output))
        return Observation(source, use, agent_name=name)
    if operation in _MODEL_OPERATIONS:
        return Observation(source, _model_request(attributes), agent_name=name)
    if operation == "invoke_agent":
        return Observation(source, Run(), agent_name=name)
    return None


def _tool_use(attributes: Record) -> ToolUse:
    return ToolUse(
        string(attributes.get("gen_ai.tool.call.id")),
        string(attributes.get("gen_ai.tool.name")),
        input=decoded(first(attributes, "gen_ai.tool.call.arguments", "tool_arguments")),
        output=first(attributes, "gen_ai.tool.call.result", "tool_response"),
    )


def _model_request(attributes: Record) -> ModelRequest:
    model = string(first(attributes, "gen_ai.response.model", "gen_ai.request.model"))
    prefix = "gen_ai.usage."
    tokens = {name.removeprefix(prefix): value for name, value in attributes.items() if name.startswith(prefix)}
    usage = usage_from_total(
        model,
        first(tokens, "input_tokens", "prompt_tokens"),
        first(tokens, "output_tokens", "completion_tokens"),
        first(tokens, "cache_read.input_tokens", "details.cache_read_tokens"),
        first(tokens, "cache_creation.input_tokens", "cache_write.input_tokens", "details.cache_write_tokens"),
    )
    usage = on_tier(usage, first(attributes, "openai.response.service_tier", "gen_ai.openai.response.service_tier"))
    history, replies = (_messages(attributes.get(f"gen_ai.{side}.messages")) for side in ("input", "output"))
    return ModelRequest(model, history, next(iter(replies), None), usage if tokens else None)


def _messages(value: object) -> list[Message]:
    return [_message(string(item.get("role")), mappings(item.get("parts"))) for item in mappings(decoded(value))]


def _message(role: str, parts: list[Record]) -> Message:
    return Message(
        role,
        "\n".join(text for part in parts if part.get("type") == "text" and (text := string(part.get("content")))),
        calls=[
            ToolUse(string(part.get("id")), string(part.get("name")), decoded(part.get("arguments")))
            for part in parts
            if part.get("type") == "tool_call"
        ],
        results=[_result(part) for part in parts if part.get("type") == "tool_call_response"],
    )


def _result(part: Record) -> ToolUse:
    response = part.get("response")
    failed = mapping(response).get("denied") is True or bool(_AI_SDK_REFUSAL.match(string(response)))
    return ToolUse(string(part.get("id")), output=first(part, "result", "response"), is_error=failed)
