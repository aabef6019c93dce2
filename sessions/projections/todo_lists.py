"""Project the calls that the server's own todo tools answered."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import QuerySet

from sessions.db.bulk import candidates
from sessions.db.prepared import prepared
from sessions.models import AgentSession, ListVersion, LogEvent, ToolCall
from sessions.models.todo_lists import list_key
from sessions.projections.batch import Batch
from todoboard.events import feeds
from todoboard.events.types import CallEvent
from todoboard.tools.echoes import echoes_among, mcp_tools_shown_by, served_record

_SERVED = "served:"
"""Among a top-level session's channels, followed by the name of a tool that it calls by MCP."""

_CallKey = tuple[int, str, str]
"""The top-level session, the agent and the call id."""


def save_versions(batch: Batch) -> None:
    """Index the calls on lists that the server keeps, so that a list's latest call can be found."""
    versions = []
    for logged in batch.events:
        session, record = logged.record.session, served_record(logged.event)
        if record and record.number:
            key = list_key(
                session.project_id,
                session.owner_id,
                record.style,
                session=session.name,
                agent=logged.record.agent,
                name=record.list_name,
                handle=record.handle,
            )
            versions.append(ListVersion(event=logged.record, key=key, number=record.number))
    ListVersion.objects.bulk_create(versions, ignore_conflicts=True)


def drop_echoes(batch: Batch) -> None:
    """Take echoes out of the batch, and ask for a rebuild of any session in which one has already been counted."""
    batch.needs_rebuild |= {root for root in _note_mcp_tools(batch) if _has_counted_echo(root)}
    echoes = _echoes(batch)
    if not echoes:
        return
    call_ids = defaultdict(set)
    for root_id, agent, call_id in echoes:
        call_ids[batch.sessions[root_id, agent].pk].add(call_id)
    # A result that came ahead of its call had no tool name to recognise it by, and was counted.
    counted = candidates(_keys_of_calls, call_ids)
    batch.events = [logged for logged in batch.events if _key_of(logged.record) not in echoes]
    batch.needs_rebuild |= {batch.sessions[key[0], ""] for key in counted if key in echoes}


def _note_mcp_tools(batch: Batch) -> set[AgentSession]:
    """Record which of our tools each session calls over MCP. Returns the sessions whose set has grown."""
    grown = set()
    for logged in batch.events:
        if channels := {_SERVED + tool for tool in mcp_tools_shown_by(logged.event)}:
            root = batch.agent_of(logged).root
            if not channels <= root.summary.channels:
                root.summary.channels |= channels
                grown.add(root)
    return grown


def _mcp_tools(root: AgentSession) -> list[str]:
    return [channel.removeprefix(_SERVED) for channel in root.summary.channels if channel.startswith(_SERVED)]


def _has_counted_echo(root: AgentSession) -> bool:
    tools = tuple(_mcp_tools(root))
    return any(name.endswith(tools) for name in root.all_calls.values_list("tool", flat=True).distinct())


def _echoes(batch: Batch) -> set[_CallKey]:
    tools = {pk: names for (pk, agent), root in batch.sessions.items() if not agent and (names := _mcp_tools(root))}
    wanted = {
        _key_of(logged.record)
        for logged in batch.events
        if logged.record.session_id in tools
        and isinstance(logged.event, CallEvent)
        and logged.event.feed not in feeds.SERVED
    }
    call_ids, starts = defaultdict(set), defaultdict(list)
    for root_id, _, call_id in wanted:
        call_ids[root_id].add(call_id)
    for record in candidates(_starts_that_may_be_todo_calls, call_ids):
        starts[record.session_id].append(record.as_event(batch.sessions[record.session_id, ""].name))
    return wanted & {(pk, *echo) for pk, events in starts.items() for echo in echoes_among(events, tools[pk])}


@prepared
def _keys_of_calls(agents: Collection[int], call_ids: Collection[str]) -> QuerySet[ToolCall, _CallKey]:
    calls = ToolCall.objects.filter(session__in=agents, call_id__in=call_ids)
    return calls.values_list("root_id", "session__agent", "call_id")


@prepared
def _starts_that_may_be_todo_calls(sessions: Collection[int], call_ids: Collection[str]) -> QuerySet[LogEvent]:
    records = LogEvent.objects.filter(session__in=sessions, call_id__in=call_ids)
    return records.filter(type="tool_call", payload__contains="todo")


def _key_of(record: LogEvent) -> _CallKey:
    return record.session_id, record.agent, record.call_id
