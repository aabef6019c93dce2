"""The imports that are running, or have just finished."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from sessions.db.prepared import prepared
from sessions.models import ImportProgress

SHOWN_FOR = timedelta(seconds=30)
"""After an import's last report. A running one reports every second."""


class Import(NamedTuple):
    project_id: int
    done: int
    total: int


class Progress(NamedTuple):
    """Of all the imports that one reader may see, in files."""

    done: int = 0
    total: int = 0

    @classmethod
    def of(cls, imports: Iterable[Import], project_ids: Collection[int]) -> "Progress":
        seen = [each for each in imports if each.project_id in project_ids]
        return cls(sum(each.done for each in seen), sum(each.total for each in seen))


def recent_imports() -> list[Import]:
    return [Import(*row) for row in _heard_since(timezone.now() - SHOWN_FOR)]


@prepared
def _heard_since(moment: datetime) -> QuerySet[ImportProgress, Any]:
    return ImportProgress.objects.filter(heard_at__gt=moment).values_list("key__project", "done", "total")
