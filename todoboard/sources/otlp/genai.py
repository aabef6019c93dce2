"""Reads spans in OpenTelemetry's GenAI conventions, which pydantic-ai follows."""

from todoboard.sources.base.values import Record, decoded, first, mappings, string, usage_from_total
from todoboard.sources.otlp.decoding import Span
from todoboard.sources.otlp.facts import Message, ModelRequest, Observation, Run, ToolUse

_MODEL_OPERATIONS = ("chat", "generate_content", "text_completion")


def observe(span: Span) -> Observation | None:
    """What the span says about an agent, or None if it is no such span."""
    attributes, operation = span.attributes, span.attributes.get("gen_ai.operation.name")
    source = "pydantic-ai" if span.scope == "pydantic-ai" else "opentelemetry"
    if operation == "execute_tool" or (operation is None and "gen_ai.tool.name" in attributes):
        return Observation(source, _tool_use(attributes))
    if operation in _MODEL_OPERATIONS:
        return Observation(source, _model_request(attributes))
    if operation == "invoke_agent":
        return Observation(source, Run())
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
        results=[
            ToolUse(string(part.get("id")), output=first(part, "result", "response"))
            for part in parts
            if part.get("type") == "tool_call_response"
        ],
    )
