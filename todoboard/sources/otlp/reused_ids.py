"""Numbers the tool calls of a model that reuses one id, by counting its uses in a model span's history."""

from collections.abc import Sequence
from dataclasses import replace

from todoboard.sources.otlp.decoding import Span
from todoboard.sources.otlp.facts import Message, ModelRequest, Observation, ToolUse
from todoboard.sources.otlp.outline import Node, Outline, lineages
from todoboard.sources.reader import CallIds, numbered

Observed = tuple[Span, Observation | None]


def with_distinct_calls(spans: Sequence[Observed]) -> list[Observed]:
    """Give each tool call in a request's spans a unique id.

    A tool's span has only the model's id, so it gets its number from the reply before it, if that came with it.
    """
    renamed = list(spans)
    conversations: dict[tuple[str, str | None, str | None], CallIds] = {}
    tools = _enclosing_tools(spans)
    for index in sorted(range(len(spans)), key=lambda index: spans[index][0].start):
        span, seen = spans[index]
        if seen is None:
            continue
        key = span.trace_id, seen.subagent, tools[span.trace_id, span.span_id]
        if isinstance(request := seen.fact, ModelRequest):
            ids = conversations[key] = CallIds()
            history = [_numbered(message, ids) for message in request.history]
            reply = request.reply and _numbered(request.reply, ids)
            renamed[index] = span, replace(seen, fact=replace(request, history=history, reply=reply))
        elif isinstance(use := seen.fact, ToolUse) and key in conversations:
            renamed[index] = span, replace(seen, fact=_renamed(use, conversations[key].result(use.call_id)))
    return renamed


def _enclosing_tools(spans: Sequence[Observed]) -> dict[tuple[str, str], str | None]:
    """The tool span above each span, by trace and span id. An agent under it counts its calls by itself."""
    outlines: dict[str, Outline] = {}
    for span, seen in spans:
        node = Node(parent=span.parent_id, kind="tool" if seen and isinstance(seen.fact, ToolUse) else "other")
        outlines.setdefault(span.trace_id, {})[span.span_id] = node
    return {
        (trace_id, span_id): lineage.tool
        for trace_id, outline in outlines.items()
        for span_id, lineage in lineages(outline).items()
    }


def _numbered(message: Message, ids: CallIds) -> Message:
    if not (message.calls or message.results):
        return message
    if message.calls:
        ids.new_reply()
    calls = [_renamed(call, ids.call(call.call_id)) for call in message.calls]
    results = [_renamed(result, ids.result(result.call_id)) for result in message.results]
    return replace(message, calls=calls, results=results)


def _renamed(use: ToolUse, number: int) -> ToolUse:
    return replace(use, call_id=numbered(use.call_id, number)) if use.call_id and number > 1 else use
