"""Recompute a session's projections from its log: at once, or in pieces that each make a short transaction.

Between pieces the session `is_rebuilding`. Its new events are then only logged, and the rebuild comes to them in turn.

The events that were logged when a pass began are replayed in order of time. In the log's order, a late one would make
its piece redo all that came after it.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import Literal

from django.apps import apps
from django.db import transaction
from django.db.models import Sum
from django.db.models.functions import Length
from pydantic import AwareDatetime, BaseModel

from sessions import projections
from sessions.log_entries.base import SessionEntry, entry_of
from sessions.models import AgentSession, LogEvent
from sessions.models.log import EntryProjection, LogEventQuerySet
from sessions.models.session import AgentSessionQuerySet
from sessions.projections import lateness, notifications, summaries
from sessions.projections.batch import Batch, LoggedEvent, Place, Stretch
from sessions.signals import announce
from todoboard.events.limits import MIB

EVENTS_PER_PIECE = 500
_CHARS_PER_PIECE = 2 * MIB
_RECORDS_PER_FETCH = 20
_MOST_RESTARTS = 3
"""Or a feed whose clock is far behind would keep a rebuild from ever ending."""
_LISTED_BY = ("title", "source", "repository", "branch", "person", "state", "started_at", "updated_at")
"""The columns by which lists name and place a session. They keep their values until its rebuild is complete."""


class Replay(BaseModel):
    """How far a rebuild has come. It is stored in `replay_data`, so any process can carry on with it."""

    version: int = 0
    """That of the projections which it fills. Until the old ones are gone, 0."""
    until: int = 0
    """The last position that it has replayed in the log's order, or that it is replaying in order of time."""
    is_by_time: bool = True
    reached: Place | None = None
    """The last event that it has replayed in order of time."""
    needs_another_pass: bool = False
    restarts: int = 0
    """How often it has begun again for the sake of late events."""
    unseen_since: AwareDatetime | None = None
    """The time of the earliest event that was only logged. From there on, it tells people of waits and findings."""
    retold: list[str] = []
    """The agents whose history has first changed meanwhile. People are told at its end, when the finding is there."""

    def again(self, **fields: int) -> "Replay":
        return Replay.model_validate(self.model_dump(include={"restarts", "unseen_since", "retold"}) | fields)


def outdated_sessions() -> AgentSessionQuerySet:
    """The top-level sessions that await a rebuild, that an older release projected, or whose projection failed."""
    return AgentSession.objects.top_level().filter(projection_version__lt=projections.VERSION)


def is_short(root: AgentSession) -> bool:
    """Whether its whole rebuild is no more than one piece."""
    if root.log_length > EVENTS_PER_PIECE:
        return False
    return (root.log.aggregate(chars=Sum(Length("payload")))["chars"] or 0) <= _CHARS_PER_PIECE


def begin(root: AgentSession) -> None:
    """Have a locked top-level session rebuilt from its first event. `advance` does the work."""
    root.projection_version, root.is_rebuilding = 0, True
    root.replay_data = _replay_of(root).again().model_dump(mode="json")
    root.save(update_fields=["projection_version", "is_rebuilding", "replay_data"])
    announce([root])


def leave_to_rebuild(record: LogEvent) -> None:
    """Note that a new event is not being projected. The caller saves its session."""
    root = record.session
    root.is_rebuilding, root.updated_at = True, max(root.updated_at, record.at)
    replay = _replay_of(root)
    replay.unseen_since = min(record.at, replay.unseen_since or record.at)
    root.replay_data = replay.model_dump(mode="json")


def leave_changed_history(session_id: int, agent: str) -> None:
    """Note an agent's first retelling, in a session that is being rebuilt."""
    replay = _replay_of(root := _locked(session_id))
    replay.retold.append(agent)
    _pause(root, replay, {})


@transaction.atomic
def rebuild(session: AgentSession) -> None:
    """Recompute all projections of a top-level session and its subagents, in one transaction however long it is."""
    _start_pass(_locked(session.pk))
    while not _replay_piece(root := _locked(session.pk)):
        if _needs_clearing(root):
            _start_pass(_locked(session.pk))


@transaction.atomic
def advance(session_id: int) -> bool:
    """Do the next piece of an outdated session's rebuild. Returns whether the session is up to date."""
    root = _locked(session_id)
    if root.projection_version >= projections.VERSION:
        return True
    if not _needs_clearing(root):
        return _replay_piece(root)
    if is_short(root):
        rebuild(root)
        return True
    if not root.is_rebuilding:
        begin(root)
    elif not projections.delete_some(root):
        _start_pass(root)
    return False


def _locked(session_id: int) -> AgentSession:
    return AgentSession.objects.top_level().select_for_update().get(pk=session_id)


def _replay_of(root: AgentSession) -> Replay:
    return Replay.model_validate(root.replay_data)


def _needs_clearing(root: AgentSession) -> bool:
    return _replay_of(root).version != projections.VERSION


def _start_pass(root: AgentSession) -> None:
    root.replay_data = (
        _replay_of(root).again(version=projections.VERSION, until=root.log_length).model_dump(mode="json")
    )
    projections.forget([root, *root.subagents.all()])


def _replay_piece(root: AgentSession) -> bool:
    replay, listed_by = _replay_of(root), {name: getattr(root, name) for name in _LISTED_BY}
    if replay.reached:
        summaries.copy_to_columns(root)  # Stages take these for the state before their batch.
    batch = (_next_by_time if replay.is_by_time else _next_in_the_log)(root, replay)
    if batch.stretch is None and replay.restarts < _MOST_RESTARTS and lateness.are_far_behind(root, batch.events):
        return _pause(root, replay.again(restarts=replay.restarts + 1), listed_by)
    projections.project(batch)
    # A pass that meets a feed which replaces another has counted too much. The next knows of it from the start.
    replay.needs_another_pass |= bool(batch.needs_rebuild)
    if replay.is_by_time or replay.until < root.log_length:
        return _pause(root, replay, listed_by)
    if replay.needs_another_pass:
        return _pause(root, replay.again(), listed_by)
    row = AgentSession.objects.filter(pk=root.pk)
    columns = {name: getattr(root, name) for name in _LISTED_BY}  # The last piece may have had no events to save them.
    row.update(projection_version=projections.VERSION, is_rebuilding=False, replay_data={}, **columns)
    replay_entries(root.pk)
    notifications.queue_changed_history(root, replay.retold)
    announce([root])
    return True


def _pause(root: AgentSession, replay: Replay, listed_by: dict[str, object]) -> Literal[False]:
    root.replay_data = replay.model_dump(mode="json")
    AgentSession.objects.filter(pk=root.pk).update(replay_data=root.replay_data, **listed_by)
    return False


def _next_by_time(root: AgentSession, replay: Replay) -> Batch:
    after, unseen_since = replay.reached, replay.unseen_since
    records, has_more = _piece_of(Stretch(replay.until, after).events_of(root).order_by("at", "pk"))
    seen = [record for record in records if unseen_since is None or record.at < unseen_since]
    taken = seen or records
    replay.is_by_time = has_more or len(taken) < len(records)
    replay.reached = Place(taken[-1].at, taken[-1].pk) if taken else after
    events = _as_events(root, sorted(taken, key=attrgetter("seq")))
    return Batch(events, is_replay=bool(seen), stretch=Stretch(replay.until, after, replay.reached))


def _next_in_the_log(root: AgentSession, replay: Replay) -> Batch:
    """Of the events that have arrived since the pass began."""
    records, has_more = _piece_of(root.log.by_agents().filter(seq__gt=replay.until).order_by("seq"))
    replay.until = records[-1].seq if has_more else root.log_length
    return Batch(_as_events(root, records), is_replay=False)


def _piece_of(records: LogEventQuerySet) -> tuple[list[LogEvent], bool]:
    """As many of the first records as make a piece, and whether there are more."""
    piece: list[LogEvent] = []
    chars = 0
    for record in records[: EVENTS_PER_PIECE + 1].iterator(_RECORDS_PER_FETCH):
        if len(piece) == EVENTS_PER_PIECE or chars > _CHARS_PER_PIECE:
            return piece, True
        piece.append(record)
        chars += len(record.payload)
    return piece, False


def _as_events(root: AgentSession, records: Sequence[LogEvent]) -> list[LoggedEvent]:
    return [LoggedEvent(record, record.as_event(root.name)) for record in records]


def replay_entries(session_id: int) -> None:
    """Recompute what comes from log entries, such as comments."""
    for model in apps.get_models():
        if issubclass(model, EntryProjection):
            model._default_manager.filter(record__session=session_id).delete()
    for record in AgentSession.objects.get(pk=session_id).log.entries().order_by("seq"):
        if isinstance(entry := entry_of(record), SessionEntry):
            entry.project(record)
