"""Reads spans in the OpenInference conventions, which LangChain's instrumentation follows."""

import re

from todoboard.sources.base.values import Record, decoded, first, mapping, mappings, output_of, string, usage_from_total
from todoboard.sources.otlp.decoding import Span
from todoboard.sources.otlp.facts import Message, ModelRequest, Observation, Run, ToolUse

_SCOPE_PREFIX = "openinference.instrumentation."
_INDEXED = re.compile(r"(\d{1,9})\.(.+)")


def observe(span: Span) -> Observation | None:
    """What the span says about an agent, or None if it is no such span."""
    attributes, kind = span.attributes, span.attributes.get("openinference.span.kind")
    if kind is None:
        return None
    metadata = mapping(decoded(attributes.get("metadata")))
    is_whole_graph = "ls_integration" in metadata and "langgraph_node" not in metadata
    fact: ToolUse | ModelRequest | Run
    if kind == "TOOL":
        fact = _tool_use(span, metadata)
    elif kind == "LLM":
        fact = _model_request(attributes)
    elif kind in ("CHAIN", "AGENT") and (is_whole_graph or not span.parent_id):
        fact = Run()
    elif kind == "AGENT" and "langgraph_node" not in metadata:  # A graph's step gets this kind from its name alone.
        fact = Run(ends_turn=False)
    else:
        return None
    source = span.scope.removeprefix(_SCOPE_PREFIX) if span.scope.startswith(_SCOPE_PREFIX) else "openinference"
    name = string(metadata.get("lc_agent_name") or attributes.get("agent.name"))
    subagent = _subagent(metadata)
    is_nested = subagent is not None if "langgraph_checkpoint_ns" in metadata else None
    return Observation(source.replace("_", "-"), fact, subagent, name, is_nested)


def _subagent(metadata: Record) -> str | None:
    """A graph that runs inside a tool has that tool's step among its enclosing namespaces."""
    enclosing = string(metadata.get("langgraph_checkpoint_ns")).split("|")[:-1]
    return next((step.removeprefix("tools:") for step in reversed(enclosing) if step.startswith("tools:")), None)


def _tool_use(span: Span, metadata: Record) -> ToolUse:
    attributes, output = span.attributes, span.attributes.get("output.value")
    envelope = mapping(decoded(output))
    update = mapping(envelope.get("update"))  # A tool that changes the graph's state, such as write_todos.
    messages = [item for item in [envelope, *mappings(update.get("messages"))] if item.get("type") == "tool"]
    answer = mapping(messages[-1].get("data", messages[-1])) if messages else {}
    own_id = (
        metadata.get("lc_tool_call_id") or answer.get("tool_call_id") or first(attributes, "tool.id", "tool_call.id")
    )
    return ToolUse(
        string(own_id),
        string(attributes.get("tool.name")) or span.name,
        input=decoded(_shown(attributes.get("input.value"))),
        output=output_of(answer.get("content")) if answer else _shown(output),
        is_error=answer.get("status") == "error",
        data={"todos": update["todos"]} if "todos" in update else None,
    )


def _model_request(attributes: Record) -> ModelRequest:
    model, tokens = string(attributes.get("llm.model_name")), _under(attributes, "llm.token_count.")
    cache = tokens.get("prompt_details.cache_read"), tokens.get("prompt_details.cache_write")
    usage = usage_from_total(model, tokens.get("prompt"), tokens.get("completion"), *cache)
    history, replies = (
        [_message(_under(item, "message.")) for item in _items(attributes, f"llm.{side}_messages.")]
        for side in ("input", "output")
    )
    return ModelRequest(model, history, next(iter(replies), None), usage if tokens else None)


def _message(fields: Record) -> Message:
    parts = [fields.get("content"), *(part.get("message_content.text") for part in _items(fields, "contents."))]
    text = "\n".join(words for part in parts if (words := string(_shown(part))))
    if answered := string(fields.get("tool_call_id")):
        return Message("tool", results=[ToolUse(answered, output=text)])
    calls = [
        ToolUse(
            string(call.get("tool_call.id")),
            string(call.get("tool_call.function.name")),
            decoded(call.get("tool_call.function.arguments")),
        )
        for call in _items(fields, "tool_calls.")
    ]
    return Message(string(fields.get("role")), text, calls)


def _shown(value: object) -> object:
    return None if value == "__REDACTED__" else value


def _under(attributes: Record, prefix: str) -> Record:
    return {name.removeprefix(prefix): value for name, value in attributes.items() if name.startswith(prefix)}


def _items(attributes: Record, prefix: str) -> list[Record]:
    """A list that was flattened into `PREFIX.0.field`, `PREFIX.1.field` and so on."""
    items: dict[int, Record] = {}
    for name, value in _under(attributes, prefix).items():
        if indexed := _INDEXED.fullmatch(name):
            items.setdefault(int(indexed[1]), {})[indexed[2]] = value
    return [items[index] for index in sorted(items)]
