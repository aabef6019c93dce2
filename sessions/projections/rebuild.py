"""Recompute a session's projections from its log: at once, or in pieces that each make a short transaction.

Between pieces the session `is_rebuilding`. Its new events are then only logged, and the rebuild comes to them in turn.
"""

from django.apps import apps
from django.db import transaction
from django.db.models import Sum
from django.db.models.functions import Length
from pydantic import BaseModel

from sessions import projections
from sessions.log_entries.base import SessionEntry, entry_of
from sessions.models import AgentSession, LogEvent
from sessions.models.log import EntryProjection
from sessions.models.session import AgentSessionQuerySet
from sessions.projections import summaries
from sessions.projections.batch import Batch, LoggedEvent
from sessions.signals import announce
from todoboard.events.limits import MIB

EVENTS_PER_PIECE = 500
_CHARS_PER_PIECE = 2 * MIB
_RECORDS_PER_FETCH = 20
_LISTED_BY = ("title", "source", "repository", "branch", "person", "state", "started_at", "updated_at")
"""The columns by which lists name and place a session. They keep their values until its rebuild is complete."""


class Replay(BaseModel):
    """How far a rebuild has come. It is stored in `replay_data`, so any process can carry on with it."""

    version: int = 0
    """That of the projections which it fills. Until the old ones are gone, 0."""
    until: int = 0
    """The last position that it has replayed."""
    needs_another_pass: bool = False
    unseen_from: int | None = None
    """The first event that was only logged. From there on, the replay tells people of waits and findings."""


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
    root.replay_data = Replay(unseen_from=_replay_of(root).unseen_from).model_dump()
    root.save(update_fields=["projection_version", "is_rebuilding", "replay_data"])
    announce([root])


def leave_to_rebuild(record: LogEvent) -> None:
    """Note that a new event is not being projected. The caller saves its session."""
    root = record.session
    root.is_rebuilding, root.updated_at = True, max(root.updated_at, record.at)
    root.replay_data = root.replay_data | {"unseen_from": root.replay_data.get("unseen_from") or record.seq}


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
    root.replay_data = Replay(version=projections.VERSION, unseen_from=_replay_of(root).unseen_from).model_dump()
    projections.forget([root, *root.subagents.all()])


def _replay_piece(root: AgentSession) -> bool:
    replay, listed_by = _replay_of(root), {name: getattr(root, name) for name in _LISTED_BY}
    if replay.until:
        summaries.copy_to_columns(root)  # Stages take these for the state before their batch.
    is_unseen = replay.unseen_from is not None and replay.until + 1 >= replay.unseen_from
    end = root.log_length if is_unseen or replay.unseen_from is None else replay.unseen_from - 1
    records, replay.until = _next_records(root, replay.until, min(end, replay.until + EVENTS_PER_PIECE))
    batch = Batch([LoggedEvent(record, record.as_event(root.name)) for record in records], is_replay=not is_unseen)
    projections.project(batch)
    if is_unseen:
        replay.unseen_from = replay.until + 1
    # A pass that meets a feed which replaces another has counted too much. The next knows of it from the start.
    replay.needs_another_pass |= bool(batch.needs_rebuild)
    row = AgentSession.objects.filter(pk=root.pk)
    if replay.until < root.log_length or replay.needs_another_pass:
        root.replay_data = (
            replay if replay.until < root.log_length else Replay(unseen_from=replay.unseen_from)
        ).model_dump()
        row.update(replay_data=root.replay_data, **listed_by)
        return False
    columns = {name: getattr(root, name) for name in _LISTED_BY}  # The last piece may have had no events to save them.
    row.update(projection_version=projections.VERSION, is_rebuilding=False, replay_data={}, **columns)
    replay_entries(root.pk)
    announce([root])
    return True


def _next_records(root: AgentSession, after: int, end: int) -> tuple[list[LogEvent], int]:
    """Agents' events between two positions, or as many as make a piece, and the position that they reach."""
    records, chars = [], 0
    for record in root.log.by_agents().filter(seq__gt=after, seq__lte=end).order_by("seq").iterator(_RECORDS_PER_FETCH):
        records.append(record)
        if (chars := chars + len(record.payload)) > _CHARS_PER_PIECE:
            return records, record.seq
    return records, end


def replay_entries(session_id: int) -> None:
    """Recompute what comes from log entries, such as comments."""
    for model in apps.get_models():
        if issubclass(model, EntryProjection):
            model._default_manager.filter(record__session=session_id).delete()
    for record in AgentSession.objects.get(pk=session_id).log.entries().order_by("seq"):
        if isinstance(entry := entry_of(record), SessionEntry):
            entry.project(record)
