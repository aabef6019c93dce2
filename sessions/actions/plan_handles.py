"""Moving a todo list made over MCP into the session of the agent that made it.

An MCP client that names no session is given a handle (a random id), and its calls are logged in a temporary session of
that name. They move once the handle appears in the agent's hook events or transcript.
"""

from collections.abc import Collection
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from sessions.actions.log import Submission, append
from sessions.actions.todo_tools import lock_lists
from sessions.models import AgentSession, ApiKey, LogEvent
from sessions.queries.todo_lists import Address, kept_list
from sessions.signals import announce
from todoboard.events import feeds
from todoboard.events.calls import merge_call
from todoboard.events.types import CallEvent, MarkerEvent, ToolCallEvent
from todoboard.tools.mcp_names import HANDLE, handle_in, is_echo, is_served_as
from todoboard.tools.record import Record
from todoboard.tools.styles import TOOL_NAMES


class Sighting(NamedTuple):
    """A call reported by a hook or transcript that may be a call to our MCP tools, and so hold a handle."""

    session: str
    agent: str
    call_id: str


def sightings_in(submission: Submission) -> set[Sighting]:
    """The calls that mention a handle or one of our tools, found without a query.

    Either is enough, because a call's name and its handle may come in different events.
    """
    return {
        Sighting(event.session, event.agent or "", event.call_id)
        for event, payload in zip(submission.events, submission.payloads, strict=True)
        if isinstance(event, CallEvent) and event.feed not in feeds.SERVED
        if HANDLE.search(payload) or _has_our_name(event)
    }


def link(key: ApiKey, sightings: Collection[Sighting]) -> None:
    """Move each handle's calls to the session in which it was seen. The sightings must already be logged.

    The first session to show a handle keeps it, so repeating this is harmless.
    """
    for sighting in sorted(sightings):
        handle = _handle_of(key, sighting)
        if handle and handle != sighting.session and _own_sessions(key).filter(name=handle).exists():
            _move(key, handle, sighting)


def _has_our_name(event: CallEvent) -> bool:
    if not isinstance(event, ToolCallEvent) or "todo" not in event.tool:
        return False
    return any(is_served_as(event.tool, tool) for tool in TOOL_NAMES)


def _own_sessions(key: ApiKey) -> QuerySet[AgentSession]:
    return AgentSession.objects.filter(project=key.project_id, owner=key.user_id, agent="")


def _handle_of(key: ApiKey, sighting: Sighting) -> str | None:
    """The handle in a call to our tools. One that the agent merely read in a file or a log does not count."""
    session = _own_sessions(key).filter(name=sighting.session).first()
    if session is None:
        return None
    records = session.log.filter(call_id=sighting.call_id, agent=sighting.agent).exclude(payload="")
    events = [event for record in records.by_agents() if isinstance(event := record.as_event(session.name), CallEvent)]
    starts = [event for event in events if isinstance(event, ToolCallEvent)]
    if not any(is_echo(start.tool, start.feed, TOOL_NAMES) for start in starts):
        return None
    return handle_in(merge_call(events))


@transaction.atomic
def _move(key: ApiKey, handle: str, home: Sighting) -> None:
    lock_lists(key)
    stand_in = _own_sessions(key).select_for_update().filter(name=handle).first()
    if stand_in is None:
        return
    calls = _calls_on(handle, stand_in.log.filter(feed=feeds.MCP).exclude(payload="").order_by("seq"))
    if not calls:
        return
    kept = kept_list(key, calls[-1][1].style, Address(handle, handle=handle))
    if kept.session != handle:
        return
    place = {"session": home.session, "agent": home.agent or None}
    # Number the copies after the originals, so that the last copy is the list's latest call.
    copies = [
        event.model_copy(update=place | {"data": record.model_copy(update={"number": number}).as_data()})
        for number, (event, record) in enumerate(calls, kept.number + 1)
    ]
    receipt = append([Submission(key, copies)])[0]
    if receipt.accepted == stand_in.log_length:
        announce([stand_in])
        stand_in.delete()
    elif receipt.accepted:  # It holds more than those calls, such as a reviewer's comment, so it stays.
        note = f"This plan goes on in the session {home.session}."
        append([Submission(key, [MarkerEvent(session=handle, feed=feeds.MCP, kind="handoff", text=note)])])


def _calls_on(handle: str, records: QuerySet[LogEvent]) -> list[tuple[ToolCallEvent, Record]]:
    events = (logged.as_event(handle) for logged in records)
    return [
        (event, record)
        for event in events
        if isinstance(event, ToolCallEvent) and (record := Record.read(event.data)) and record.handle == handle
    ]
