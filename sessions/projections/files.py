"""Project the files that calls changed onto one row per call and file."""

from collections.abc import Iterator

from sessions.db.bulk import insert_rows
from sessions.models import FileChange
from sessions.projections.batch import Batch, MergedCall
from todoboard.audit.calls.arguments import folder_of
from todoboard.audit.calls.facts import short
from todoboard.audit.changes.files import changes_by
from todoboard.audit.changes.locations import file_name


def save(batch: Batch) -> None:
    """Needs the calls saved."""
    finished = [merged for merged in batch.calls.values() if merged.call.finished]
    # A second feed may tell that an edit failed, or was refused, after all.
    if touched := [merged for merged in finished if merged.row.facts.files or _may_have_had_files(merged)]:
        FileChange.objects.filter(call__in=[merged.row.pk for merged in touched]).delete()
        insert_rows(FileChange, [change for merged in touched for change in _rows(merged)])


def _may_have_had_files(merged: MergedCall) -> bool:
    facts = merged.row.facts
    return merged.call.failed or facts.failure is not None or facts.role == "edit"


def _rows(merged: MergedCall) -> Iterator[FileChange]:
    row = merged.row
    for change in changes_by(merged.call, row.facts.files):
        yield FileChange(
            root_id=row.root_id,
            session_id=row.session_id,
            call_id=row.pk,
            at=row.started_at,
            seq=row.seq,
            path=change.path,
            basename=file_name(change.path),
            folder=short(folder_of(merged.call)),
            added=change.added,
            removed=change.removed,
        )
