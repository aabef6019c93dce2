"""Project the calls that the server's own todo tools answered."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from django.db.models import QuerySet

from sessions.db.bulk import candidates
from sessions.db.prepared import prepared
from sessions.models import AgentSession, ListVersion, LogEvent, ToolCall
from sessions.models.todo_lists import list_key
from sessions.projections.batch import Batch, LoggedEvent
from todoboard.events.types import CallEvent, ToolCallEvent
from todoboard.tools.mcp_names import is_echo
from todoboard.tools.record import MCP_FEED, SERVER_FEEDS, Record
from todoboard.tools.styles import STYLES

_SERVED = "served:"
"""Among a top-level session's channels, followed by the name of a tool that it calls by MCP."""

_CallKey = tuple[int, str, str]
"""The top-level session, the agent and the call id."""


def save_versions(batch: Batch) -> None:
    """Rows only point into the log, so a rebuild has nothing to forget."""
    versions = []
    for logged, record in _decided_calls(batch):
        session = logged.record.session
        if record.number:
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


def set_echoes_aside(batch: Batch) -> set[AgentSession]:
    """Count an MCP call once, though the agent's hooks and transcript report it too, under an id of their own.

    The server sees every call of its tools, so from the first one on, it is the session's authority for them. Returns
    the sessions in which an echo has already been counted.
    """
    overruled = {root for root in _note_served_tools(batch) if _has_counted_echo(root)}
    echoes = _echoes(batch)
    if not echoes:
        return overruled
    call_ids = defaultdict(set)
    for root_id, agent, call_id in echoes:
        call_ids[batch.sessions[root_id, agent].pk].add(call_id)
    # A result that came ahead of its call had no name to know it by.
    counted = candidates(_keys_of_calls, call_ids)
    batch.events = [logged for logged in batch.events if _key_of(logged.record) not in echoes]
    return overruled | {batch.sessions[key[0], ""] for key in counted if key in echoes}


def _decided_calls(batch: Batch) -> Iterator[tuple[LoggedEvent, Record]]:
    for logged in batch.events:
        event = logged.event
        if event.feed in SERVER_FEEDS and isinstance(event, ToolCallEvent) and (record := Record.read(event.data)):
            yield logged, record


def _note_served_tools(batch: Batch) -> set[AgentSession]:
    """Returns the sessions for which that is news."""
    newcomers = set()
    for logged, record in _decided_calls(batch):
        if logged.event.feed == MCP_FEED and record.style in STYLES:
            root = batch.agent_of(logged).root
            channels = {_SERVED + tool for tool in STYLES[record.style]().tools}
            if not channels <= root.summary.channels:
                root.summary.channels |= channels
                newcomers.add(root)
    return newcomers


def _served_tools(root: AgentSession) -> list[str]:
    return [channel.removeprefix(_SERVED) for channel in root.summary.channels if channel.startswith(_SERVED)]


def _has_counted_echo(root: AgentSession) -> bool:
    tools = tuple(_served_tools(root))
    return any(name.endswith(tools) for name in root.all_calls.values_list("tool", flat=True).distinct())


def _echoes(batch: Batch) -> set[_CallKey]:
    served = {pk: tools for (pk, agent), root in batch.sessions.items() if not agent and (tools := _served_tools(root))}
    wanted = {
        _key_of(logged.record)
        for logged in batch.events
        if logged.record.session_id in served
        and isinstance(logged.event, CallEvent)
        and logged.event.feed not in SERVER_FEEDS
    }
    call_ids = defaultdict(set)
    for root_id, _, call_id in wanted:
        call_ids[root_id].add(call_id)
    echoes, shared_ids = set(), set()
    for record in candidates(_starts_that_may_be_todo_calls, call_ids):
        event = record.as_event(batch.sessions[record.session_id, ""].name)
        if record.feed in SERVER_FEEDS:  # With one id between them, the two accounts merge as any others do.
            shared_ids.add(_key_of(record))
        elif isinstance(event, ToolCallEvent) and is_echo(event.tool, event.feed, served[record.session_id]):
            echoes.add(_key_of(record))
    return (echoes & wanted) - shared_ids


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
