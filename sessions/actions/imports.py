"""Noting how far an import has come, for the board to show."""

from django.utils import timezone

from sessions.db.bulk import save_rows
from sessions.models import ApiKey, ImportProgress


def note_progress(key: ApiKey, done: int, total: int) -> None:
    progress = ImportProgress(key_id=key.pk, done=min(done, total), total=total, heard_at=timezone.now())
    save_rows(ImportProgress, [progress], unique=["key"])
