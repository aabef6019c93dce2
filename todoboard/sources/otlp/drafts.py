"""A span that has been read, and whose events still lack their final session and agent."""

from dataclasses import dataclass

from todoboard.events import feeds
from todoboard.events.cleaning import valid_text
from todoboard.events.limits import MAX_NAME_CHARS
from todoboard.events.types import Event, SessionEvent, StateEvent, parse_event
from todoboard.sources.base.values import digest, first, fitted
from todoboard.sources.otlp.decoding import Span
from todoboard.sources.otlp.facts import ModelRequest, Observation, Run, ToolUse
from todoboard.sources.otlp.mapping import FOR_SUBAGENT, SESSION_KEYS, SpanReader, moment_of, named_session
from todoboard.sources.otlp.outline import Node, Place
from todoboard.sources.otlp.placing import Link

# pydantic-ai gives a nested run a conversation id of its own, and the outermost run's in this.
_OUTER_SESSION = "pydantic_ai.root_conversation_id"
_CONTEXT_SESSIONS = tuple(f"ai.settings.context.{key}" for key in SESSION_KEYS)
_CONVENTION_PREFIXES = ("gen_ai.", "openinference.", "ai.")


@dataclass(frozen=True, slots=True)
class Draft:
    trace_id: str
    span_id: str
    node: Node
    events: list[Event]
    """Addressed as if the span stood alone."""
    concerns_agents: bool
    """False for a span, such as a database query's, that matters only in a trace with others that do."""


def draft_of(reader: SpanReader, index: int) -> Draft:
    """Read one of a request's spans. Raises `InvalidSpanError` or `InvalidEventError`."""
    span, observation = reader.observed[index]
    events = [parse_event(raw) for raw in reader.events_of(index)]
    node = Node(parent=_storable(span.parent_id), session=_session_of(span))
    if observation:
        _describe(node, span, observation)
    concerns_agents = (
        observation or node.session or any(key.startswith(_CONVENTION_PREFIXES) for key in span.attributes)
    )
    return Draft(_storable(span.trace_id), _storable(span.span_id), node, events, bool(concerns_agents))


def addressed(events: list[Event], place: Place) -> list[Event]:
    """A draft's events, for the place that its span was given."""
    moved = []
    for event in events:
        changes = {"session": place.session, "agent": place.agent}
        if place.agent and isinstance(event, StateEvent):
            changes["state"] = "ended"
        if place.agent or not (event.id or "").startswith(FOR_SUBAGENT):
            moved.append(event.model_copy(update=changes))
    return moved


def event_of(link: Link) -> Event:
    """The event that ties a subagent to its call."""
    return SessionEvent(
        session=link.place.session,
        agent=link.place.agent,
        feed=feeds.OTLP,
        id=f"session:call:{digest(link.call_id)}",
        at=moment_of(link.start),
        parent_call_id=link.call_id,
    )


def _session_of(span: Span) -> str:
    named = span.attributes.get(_OUTER_SESSION) or named_session(span) or first(span.attributes, *_CONTEXT_SESSIONS)
    name = valid_text(str(named or ""))
    return name if len(name) <= MAX_NAME_CHARS else ""


def _describe(node: Node, span: Span, observation: Observation) -> None:
    node.start, node.end = span.start, span.end
    node.subagent = _storable(observation.subagent or "")
    has_outer_session = span.attributes.get(_OUTER_SESSION) not in (None, "", named_session(span))
    node.is_nested = has_outer_session or observation.is_nested
    node.agent_digest = observation.agent_name and digest(observation.agent_name)
    match fact := observation.fact:
        case ToolUse():
            node.kind, node.calls = "tool", [_storable(fact.call_id or span.span_id)]
        case ModelRequest():
            node.kind = "model"
            node.calls = _call_ids(fact.reply.calls if fact.reply else [])
            node.answers = _call_ids([result for message in fact.news for result in message.results])
        case Run():
            node.kind = "run"


def _call_ids(uses: list[ToolUse]) -> list[str]:
    return [_storable(use.call_id) for use in uses if use.call_id]


def _storable(name: str) -> str:
    return fitted(valid_text(name))
