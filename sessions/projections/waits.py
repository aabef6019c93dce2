"""Project waits onto rows, and the open ones onto their agents' summaries.

Tracking resumes just before a batch's earliest event. If no wait was open from then on, and the batch reports none,
the session costs no query.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from django.db.models import F, QuerySet

from sessions.db.bulk import insert_rows
from sessions.db.prepared import prepared
from sessions.models import AgentSession, LogEvent, ToolCall, WaitPeriod
from sessions.projections.batch import Batch, LoggedEvent, Stretch
from sessions.queries.calls import calls_by_id
from todoboard.events.types import CallEvent, ConversationEvent, Event, MarkerEvent, SessionEvent, StateEvent
from todoboard.events.waits.matching import KnownCall
from todoboard.events.waits.tracker import CALLS_SEARCHED, opens_wait, track
from todoboard.events.waits.wait import Wait


def save(batch: Batch) -> None:
    """Needs the calls saved, and the summaries not saved yet."""
    by_root = defaultdict(list)
    for logged in batch.events:
        by_root[logged.record.session_id].append(logged)
    for root_id, news in by_root.items():
        root, since = batch.sessions[root_id, ""], min(_moments_changed(batch, news), default=None)
        if since and (root.summary.has_waited_since(since) or any(opens_wait(logged.event) for logged in news)):
            _track_again(batch, root, news, since)
    for agent in batch.sessions.values():
        if agent.parent:
            agent.parent.summary.note_subagent(agent.agent, agent.summary)


def _moments_changed(batch: Batch, news: Sequence[LoggedEvent]) -> Iterator[datetime]:
    """The moments from which each event may change the waits."""
    for logged in news:
        agent, event = batch.agent_of(logged), logged.event
        if isinstance(event, ConversationEvent | StateEvent | MarkerEvent):
            yield logged.record.at
        elif isinstance(event, SessionEvent) and event.parent_call_id and agent.summary.started_at:
            yield agent.summary.started_at
        if isinstance(event, CallEvent) and (merged := batch.calls.get((agent.pk, event.call_id))):
            if not merged.is_same_request:
                yield merged.changed_from
            # A result changes no wait from before it, however long its call ran.
            yield from filter(None, (merged.earlier_end, merged.row.finished_at))


def _track_again(batch: Batch, root: AgentSession, news: Sequence[LoggedEvent], since: datetime) -> None:
    since, before = _checkpoint(root, since)
    history = _StoredHistory(batch, root, since)
    after = track(
        _events_since(root, news, since, batch.stretch), history, [wait for wait in before if wait.at < since]
    )
    old, new = ({wait.key: wait for wait in waits} for waits in (before, after))
    outdated = [wait for wait in before if new.get(wait.key) != wait]
    changed = [wait for wait in after if old.get(wait.key) != wait]
    if outdated:
        WaitPeriod.objects.filter(root=root, key__in=[wait.key for wait in outdated]).delete()
    insert_rows(WaitPeriod, [_row(history.agent(wait.agent), wait) for wait in changed])
    for name in {"", *(wait.agent for wait in (*outdated, *changed))}:
        history.agent(name).summary.set_waits(name, after, since)
    batch.new_waits += [(history.agent(wait.agent), wait) for wait in changed if wait.key not in old]


def _checkpoint(root: AgentSession, since: datetime) -> tuple[datetime, list[Wait]]:
    """The latest moment up to `since` from which tracking can resume, and the waits that had not ended before it."""
    while True:
        has_ended = root.summary.wait_ended_at and root.summary.wait_ended_at >= since
        ended = [row.wait for row in _waits_ended_since(root.pk, since)] if has_ended else []
        waits = [*ended, *root.summary.waits]
        # What a wait was like before an amendment is not stored, so such a wait is tracked from its start.
        amended = [wait.at for wait in waits if wait.amended_at and wait.at < since <= wait.amended_at]
        if not amended:
            return since, waits
        since = min(amended)


def _events_since(
    root: AgentSession, news: Sequence[LoggedEvent], since: datetime, stretch: Stretch | None
) -> list[Event]:
    earlier: Iterable[LogEvent] = ()
    if stretch is None:
        earlier = _records_since(root.pk, since, min(logged.record.seq for logged in news))
    elif stretch.after:
        earlier = Stretch(stretch.until, last=stretch.after).events_of(root).filter(at__gte=since)
    return [*(record.as_event(root.name) for record in earlier), *(logged.event for logged in news)]


def _row(agent: AgentSession, wait: Wait) -> WaitPeriod:
    return WaitPeriod(
        session_id=agent.pk,
        root_id=agent.root_id,
        key=wait.key,
        kind=wait.kind or "",
        call_id=wait.call_id or "",
        started_at=wait.at,
        ended_at=wait.ended_at,
        wait_data=wait.model_dump(mode="json", exclude_defaults=True),
    )


class _StoredHistory:
    def __init__(self, batch: Batch, root: AgentSession, since: datetime) -> None:
        self._batch, self._root, self._since = batch, root, since

    def agent(self, name: str) -> AgentSession:
        """One of the session's agents. It joins the batch, so that a change to its summary is saved."""
        if (key := (self._root.pk, name)) not in self._batch.sessions:
            self._batch.sessions[key] = subagent = self._root.subagents.get(agent=name)
            subagent.owner = self._root.owner
        return self._batch.sessions[key]

    def open_calls(self, agent: str, at: datetime) -> list[KnownCall]:
        calls = _latest_calls(self.agent(agent).pk, at)
        return [KnownCall(*known) for *known, finished_at in calls if not finished_at or finished_at > at]

    def has_finished(self, agent: str, call_id: str, at: datetime) -> bool:
        return self._finished_call(agent, call_id, at) is not None

    def runs_in_background(self, subagent: str, at: datetime) -> bool:
        call = self._finished_call("", self.agent(subagent).summary.label("parent_call_id"), at)
        return call is not None and call.outcome == ToolCall.Outcome.OK

    def had_wait(self, key: str) -> bool:
        return bool(self._root.summary.wait_ended_at and _ended_wait(self._root.pk, key, self._since))

    def _finished_call(self, agent: str, call_id: str, at: datetime) -> ToolCall | None:
        calls = calls_by_id({self.agent(agent).pk: [call_id]})
        return next((call for call in calls if call.finished_at and call.finished_at <= at), None)


@prepared
def _waits_ended_since(root: int, since: datetime) -> QuerySet[WaitPeriod]:
    return WaitPeriod.objects.filter(root=root, ended_at__gte=since)


@prepared
def _ended_wait(root: int, key: str, before: datetime) -> QuerySet[WaitPeriod, int]:
    return WaitPeriod.objects.filter(root=root, key=key, ended_at__lt=before).values_list("pk", flat=True)


@prepared
def _records_since(root: int, since: datetime, before_seq: int) -> QuerySet[LogEvent]:
    # The sum keeps SQLite from choosing the index of positions, which would walk the whole log.
    records = LogEvent.objects.by_agents().alias(position=F("seq") + 0)
    return records.filter(session=root, at__gte=since, position__lt=before_seq)


@prepared
def _latest_calls(agent: int, at: datetime) -> QuerySet[ToolCall, Any]:
    calls = ToolCall.objects.filter(session=agent, started_at__lte=at).order_by("-started_at", "-seq")
    return calls.values_list(*KnownCall._fields, "finished_at")[:CALLS_SEARCHED]
