"""The files that an agent changed, and each file's diffs. The main agent's include its subagents'."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, Count, F, Max, QuerySet, Sum, TextField, When
from django.db.models.functions import Substr

from sessions.models import AgentSession, FileChange
from sessions.queries.calls import logged_events
from sessions.queries.commits import commits_of
from todoboard.audit.calls.edits import Edit, edits_in
from todoboard.audit.changes.commits import Commit
from todoboard.audit.changes.files import Change, ChangedFile, changed_files
from todoboard.events.calls import Call, merge_call


@dataclass(frozen=True)
class FileEdit:
    """What one call did to one file."""

    change: FileChange
    call: Call
    edits: list[Edit]
    """Empty if the call does not say, as with `sed`."""


def changes_of(session: AgentSession) -> QuerySet[Any]:
    """The agent's file changes, each annotated with `name`: its path relative to the working folder."""
    prefix = session.folder_prefix
    inside = When(head=prefix, then=Substr("path", len(prefix) + 1))
    changes = _rows_of(session).alias(head=Substr("path", 1, len(prefix)))
    return changes.annotate(name=Case(inside, default=F("path"), output_field=TextField()))


def files_of(session: AgentSession, commits: Sequence[Commit] | None = None) -> list[ChangedFile]:
    """Each changed file with its line totals, by path. Pass the session's commits if they are at hand."""
    changes = [change for _, change in line_totals(_rows_of(session), by="root")]
    if commits is None:
        commits = commits_of(session) if any(change.added is None for change in changes) else ()
    return changed_files(changes, commits, session.folder_prefix)


def line_totals(rows: QuerySet[FileChange], by: str) -> Iterator[tuple[int, Change]]:
    """Each file's changes as one, apart for each value of a column."""
    sums = (Sum("added"), Sum("removed"), Max("at"))
    totals = rows.values_list(by, "path").annotate(*sums, calls=Count("pk"), counted=Count("added"))
    for key, path, added, removed, at, calls, counted in totals:
        yield key, Change(path, added, removed, at, calls) if counted == calls else Change(path, None, None, at, calls)


def file_count(session: AgentSession) -> int:
    return changes_of(session).values("name").distinct().count()


def changes_to(session: AgentSession, name: str) -> QuerySet[FileChange]:
    """One file's changes, oldest first."""
    return changes_of(session).filter(name=name).select_related("call__session").order_by("at", "seq")


def with_diffs(changes: Sequence[FileChange]) -> list[FileEdit]:
    """Load the calls behind some changes from the log."""
    events = logged_events([change.call for change in changes])
    found = []
    for change in changes:
        call = merge_call(events[change.session_id, change.call.call_id])
        edits = [edit for edit in edits_in(call) if change.path in _names_of(edit)]
        found.append(FileEdit(change, call, edits))
    return found


def _names_of(edit: Edit) -> set[str]:
    return {posixpath.normpath(path) for path in (edit.path, edit.moved_to) if path}


def _rows_of(session: AgentSession) -> QuerySet[FileChange]:
    return FileChange.objects.filter(**{"session" if session.parent_id else "root": session})
