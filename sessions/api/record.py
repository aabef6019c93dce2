"""Read API routes that list a session's events, calls and plan revisions, paged and oldest first."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Literal, TypeVar

from django.core.exceptions import BadRequest
from django.http import HttpRequest
from ninja import Query, Router
from pydantic import BaseModel, Field

from sessions.api.sessions import find_session
from sessions.db.sizes import in_batches
from sessions.hosts import origin_of
from sessions.models import AgentSession, TodoSnapshot, ToolCall
from sessions.queries.calls import logged_events
from sessions.queries.session_page.positions import BAD_CURSOR, START, Position, Span
from todoboard.audit.documents import TodoDocument
from todoboard.events.calls import merge_call
from todoboard.events.limits import MIB
from todoboard.events.types import TaggedEvent
from todoboard.plans.plan import Change

router = Router(tags=["Read"])

Item = TypeVar("Item", bound=BaseModel)

_PAGE_BYTES = 8 * MIB
_ROWS_AT_ONCE = 50
_MAX_DIGITS = 9


class PageQuery(BaseModel):
    cursor: str = Field("", description="The previous page's `next`.")
    limit: int = Field(100, ge=1, le=500, description="A page also ends once it has passed 8 MiB.")


class LoggedEvent(BaseModel):
    seq: int = Field(description="Its position in the log. Log entries, such as comments, take positions too.")
    received_at: datetime
    hash: str
    erased: bool
    event: TaggedEvent


class CallDocument(BaseModel):
    call_id: str
    url: str
    tool: str = Field(description="Empty while only the result has arrived.")
    started_at: datetime
    finished_at: datetime | None
    outcome: Literal["running", "ok", "failed", "refused", "unreadable"]
    exit_code: int | None
    withheld: bool
    files: list[str] = Field(description="The files that it changed.")
    input: Any
    output: str
    data: Any


class RevisionDocument(BaseModel):
    revision: int
    url: str
    at: datetime
    call_id: str = Field(description="The call that made it.")
    reason: str | None
    changes: list[Change]
    todos: list[TodoDocument] = Field(description="The list after the change.")


class EventPage(BaseModel):
    items: list[LoggedEvent]
    next: str | None


class CallPage(BaseModel):
    items: list[CallDocument]
    next: str | None


class RevisionPage(BaseModel):
    items: list[RevisionDocument]
    next: str | None


@router.get("/sessions/{session_id}/events", response=EventPage, summary="List a session's events")
def list_events(request: HttpRequest, session_id: str, query: Query[PageQuery]) -> EventPage:
    """Every feed's events, in the order received. A top-level session's include its subagents'."""
    session = find_session(request, session_id)
    records = session.root.log.by_agents().filter(seq__gt=_number(query.cursor)).order_by("seq")
    if session.parent_id:
        records = records.filter(agent=session.agent)
    events = (
        LoggedEvent(
            seq=r.seq, received_at=r.received_at, hash=r.hash, erased=r.is_erased, event=r.as_event(session.name)
        )
        for r in records[: query.limit + 1].iterator(_ROWS_AT_ONCE)
    )
    items, cursor = _page(((event, event.seq) for event in events), query.limit)
    return EventPage(items=items, next=cursor)


@router.get("/sessions/{session_id}/calls", response=CallPage, summary="List an agent's calls")
def list_calls(request: HttpRequest, session_id: str, query: Query[PageQuery]) -> CallPage:
    """Each call once, merged from every feed, in the order started. A subagent's are under its own `id`."""
    session = find_session(request, session_id)
    after = Position.parse(query.cursor) if query.cursor else START
    rows = session.calls.filter(Span(after).condition("started_at")).order_by("started_at", "seq")
    items, cursor = _page(_calls(session, rows[: query.limit + 1], origin_of(request)), query.limit)
    return CallPage(items=items, next=cursor)


@router.get("/sessions/{session_id}/revisions", response=RevisionPage, summary="List a plan's revisions")
def list_revisions(request: HttpRequest, session_id: str, query: Query[PageQuery]) -> RevisionPage:
    """An event that arrives late may renumber the revisions after it."""
    session = find_session(request, session_id)
    first = _number(query.cursor) + 1
    revisions = (
        RevisionDocument(
            revision=snapshot.revision,
            url=origin_of(request) + session.url_at(revision=snapshot.revision),
            at=snapshot.at,
            call_id=snapshot.call.call_id,
            reason=snapshot.reason or None,
            changes=snapshot.changes,
            todos=[TodoDocument.of(step) for step in snapshot.plan.todos],
        )
        for snapshot in TodoSnapshot.between(session, first, first + query.limit)
    )
    items, cursor = _page(((each, each.revision) for each in revisions), query.limit)
    return RevisionPage(items=items, next=cursor)


def _calls(session: AgentSession, rows: Iterable[ToolCall], origin: str) -> Iterator[tuple[CallDocument, Position]]:
    for some in in_batches(rows, _ROWS_AT_ONCE):
        events = logged_events(some)
        for row in some:
            call = merge_call(events[row.session_id, row.call_id])
            document = CallDocument.model_validate(
                {name: getattr(call, name) for name in CallDocument.model_fields if hasattr(call, name)}
                | {"url": origin + session.url_at(call=row.call_id), "outcome": row.outcome, "files": row.facts.files}
            )
            yield document, Position(row.started_at, row.seq)


def _page(found: Iterable[tuple[Item, object]], limit: int) -> tuple[list[Item], str | None]:
    """Take one page from (item, cursor) pairs. The cursor returned is None on the last page."""
    items: list[Item] = []
    size, last = 0, None
    for item, cursor in found:
        if len(items) == limit or size > _PAGE_BYTES:
            return items, str(last)
        items.append(item)
        size, last = size + len(item.model_dump_json()), cursor
    return items, None


def _number(cursor: str) -> int:
    if cursor and not (cursor.isdecimal() and len(cursor) <= _MAX_DIGITS):
        raise BadRequest(BAD_CURSOR)
    return int(cursor or 0)
