"""Turns spans into events. Each is addressed as if its span stood alone, and stable ids let it be sent again."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from todoboard.events import feeds
from todoboard.events.timing import TICK
from todoboard.events.types import RawEvent
from todoboard.sources.base.values import digest, first, fitted, string
from todoboard.sources.otlp import ai_sdk, genai, openinference
from todoboard.sources.otlp.decoding import Span
from todoboard.sources.otlp.facts import ModelRequest, Observation, Run, ToolUse
from todoboard.sources.otlp.reused_ids import with_distinct_calls

SESSION_KEYS = ("sessionId", "session_id", "conversationId", "threadId", "chatId")
"""What programs call the session, in the values that they hand to the AI SDK."""
FOR_SUBAGENT = "subagent:"
"""Starts the id of an event that is logged only if its span turns out to be a subagent's."""

_CONVENTIONS = (ai_sdk.observe, openinference.observe, genai.observe)
_SESSION_ATTRIBUTES = (
    "gen_ai.conversation.id",
    "session.id",
    *(f"ai.telemetry.metadata.{key}" for key in SESSION_KEYS),
)
_EPOCH = datetime.fromtimestamp(0, UTC)
_LAST_NANOSECOND = 2**64
# JavaScript cuts start times to the millisecond, so a tool can seem to start just before the reply that called it.
_CLOCK_GRAIN = timedelta(milliseconds=2)


class InvalidSpanError(ValueError):
    pass


def named_session(span: Span) -> str:
    return str(first(span.attributes, *_SESSION_ATTRIBUTES) or first(span.resource, *_SESSION_ATTRIBUTES) or "")


def moment_of(nanoseconds: int) -> datetime:
    return _EPOCH + timedelta(microseconds=nanoseconds // 1000)


class SpanReader:
    """Reads the spans of one request. Those that are not about an agent give no events."""

    def __init__(self, spans: Sequence[Span]) -> None:
        observed = [(span, next(filter(None, (read(span) for read in _CONVENTIONS)), None)) for span in spans]
        self.observed = with_distinct_calls(observed)
        self._executed = {
            (span.trace_id, seen.fact.call_id)
            for span, seen in self.observed
            if seen and isinstance(seen.fact, ToolUse)
        }

    def events_of(self, index: int) -> list[RawEvent]:
        span, observation = self.observed[index]
        if observation is None:
            return []
        if not (span.trace_id and span.span_id and 0 < span.start <= span.end < _LAST_NANOSECOND):
            raise InvalidSpanError("a span needs a trace id, a span id, and an end time no earlier than its start")
        return list(_Events(span, observation, self._executed))


def _for_subagent(event: RawEvent) -> RawEvent:
    return event | {"id": fitted(FOR_SUBAGENT + event["id"])}


class _Events:
    def __init__(self, span: Span, observation: Observation, executed: set[tuple[str, str]]) -> None:
        self.span = span
        self.observation = observation
        self.executed = executed
        self.session = named_session(span) or span.trace_id
        self.start, self.end = moment_of(span.start), moment_of(span.end)

    def __iter__(self) -> Iterator[RawEvent]:
        if name := self.observation.agent_name:
            yield _for_subagent(self._event("session", digest(name), self.start, title=name))
        match fact := self.observation.fact:
            case ToolUse():
                yield self._labels(None)
                yield from self._execution(fact)
            case ModelRequest():
                yield self._labels(fact.model)
                yield from self._news_for_model(fact)
                yield from self._reply(fact)
            case Run():
                events = [self._labels(None), *self._failure(), self._turn_over(self.end)]
                yield from events if fact.ends_turn else map(_for_subagent, events)

    def _labels(self, model: str | None) -> RawEvent:
        resource, service = self.span.resource, string(self.span.resource.get("service.name"))
        labels = {
            "source": self.observation.source,
            "model": model,
            "title": self.observation.subagent and self.observation.agent_name,
            "repository": resource.get("vcs.repository.name") or ("" if "unknown_service" in service else service),
            "branch": resource.get("vcs.ref.head.name"),
            "host": resource.get("host.name"),
            "user": self.span.attributes.get("user.id"),
        }
        labels = {name: string(value) for name, value in labels.items() if string(value)}
        return self._event("session", digest(labels, self.span.trace_id), self.start, **labels)

    def _execution(self, use: ToolUse) -> Iterator[RawEvent]:
        # Without an id, this span cannot be matched to the call in the model's reply, which then stands for it.
        common = {"call_id": fitted(use.call_id or self.span.span_id), "yields_to": None if use.call_id else feeds.OTLP}
        failed = use.is_error or self.span.failed
        output = self.span.error if use.output is None else use.output
        name = self.span.span_id
        tool, hidden = use.tool or self.span.name, use.input is None
        yield self._event("tool_call", name, self.start, tool=tool, input=use.input, withheld=hidden, **common)
        hidden = hidden and use.output is None
        yield self._event(
            "tool_result", name, self.end, output=output, is_error=failed, data=use.data, withheld=hidden, **common
        )

    def _news_for_model(self, request: ModelRequest) -> Iterator[RawEvent]:
        news, at = request.news, self.start
        for position, message in enumerate(news, len(request.history) - len(news)):
            # A call that the framework refused has no span, and this is the only word on it.
            for result in message.results:
                if result.call_id and (self.span.trace_id, result.call_id) not in self.executed:
                    fields = {"call_id": fitted(result.call_id), "is_error": result.is_error}
                    output, hidden = "" if result.output is None else result.output, result.output is None
                    yield self._event(
                        "tool_result", f"seen:{result.call_id}", at, output=output, withheld=hidden, **fields
                    )
            if message.role == "user" and message.text:
                at += TICK
                name = digest(self.span.trace_id, position, message.text)
                yield self._event("message", name, at, role="user", text=message.text)

    def _reply(self, request: ModelRequest) -> Iterator[RawEvent]:
        reply, name = request.reply, self.span.span_id
        at = max(self.end - _CLOCK_GRAIN, self.start + TICK * (len(request.history) + 1))
        text = reply.text if reply else ""
        if text or request.usage:
            yield self._event("message", name, at, role="assistant", text=text, usage=request.usage)
        for call in reply.calls if reply else ():
            if call.call_id and call.tool:
                at += TICK
                fields = {"call_id": fitted(call.call_id), "tool": call.tool, "input": call.input}
                yield self._event("tool_call", f"{name}:{call.call_id}", at, withheld=call.input is None, **fields)
        if reply and not reply.calls:
            yield self._turn_over(at + TICK)
        yield from self._failure()

    def _failure(self) -> Iterator[RawEvent]:
        if self.span.failed:
            text = f"{self.span.name} failed: {self.span.error or 'no reason was given'}"
            yield self._event("message", f"{self.span.span_id}:error", self.end, role="system", text=text)

    def _turn_over(self, at: datetime) -> RawEvent:
        return self._event("state", self.span.span_id, at, state="ended" if self.observation.subagent else "idle")

    def _event(self, kind: str, name: str, at: datetime, **fields: Any) -> RawEvent:
        envelope = {"session": self.session, "agent": self.observation.subagent, "feed": feeds.OTLP, "type": kind}
        return envelope | {"id": fitted(f"{kind}:{name}"), "at": at.isoformat()} | fields
