"""Project the files that calls changed onto one row per call and file."""

from collections import Counter
from collections.abc import Iterator

from sessions.db.bulk import insert_rows
from sessions.models import FileChange
from sessions.projections.batch import Batch, MergedCall
from todoboard.audit.calls.edits import edits_in


def save(batch: Batch) -> None:
    """Needs the calls saved."""
    finished = [merged for merged in batch.calls.values() if merged.call.finished]
    # A second feed may tell that an edit failed after all.
    if touched := [merged for merged in finished if merged.row.facts.files or merged.call.failed]:
        FileChange.objects.filter(call__in=[merged.row.pk for merged in touched]).delete()
        insert_rows(FileChange, [change for merged in touched for change in _changes(merged)])


def _changes(merged: MergedCall) -> Iterator[FileChange]:
    row = merged.row
    added: Counter[str] = Counter()
    removed: Counter[str] = Counter()
    for edit in edits_in(merged.call) if row.facts.files else ():
        added[edit.path] += edit.added
        removed[edit.path] += edit.removed
    for path in row.facts.files:
        yield FileChange(
            root_id=row.root_id,
            session_id=row.session_id,
            call_id=row.pk,
            at=row.started_at,
            seq=row.seq,
            path=path,
            added=added[path],
            removed=removed[path],
        )
