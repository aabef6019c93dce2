"""Keyset paging, newest first. Its cost does not grow with the page, and new rows do not shift it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Generic, TypeVar

from django.core.exceptions import BadRequest
from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)
Item = TypeVar("Item")

BAD_CURSOR = "cursor: not one that this server gave out. Pass the previous page's `next`."

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_MAX_PROJECTS_APART = 50


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next: str | None


def newest(rows: QuerySet[M], field: str, limit: int, projects: Collection[int] = ()) -> QuerySet[M]:
    """The latest rows by the time in `field`. Only the filters of `rows` carry over.

    An index on project and time is in order for one project only. So given the projects that the rows are in, this
    takes the latest of each, where the database would sort them all.
    """
    order = (f"-{field}", "-pk")
    if not 1 < len(projects) <= _MAX_PROJECTS_APART:
        return rows.order_by(*order)[:limit]
    table = rows.model._default_manager.all()
    # SQLite allows no LIMIT directly inside a union.
    first, *others = (
        table.filter(pk__in=rows.filter(project=project).order_by(*order).values("pk")[:limit]).values("pk")
        for project in projects
    )
    return table.filter(pk__in=first.union(*others, all=True)).order_by(*order)[:limit]


def newest_first(
    rows: QuerySet[M], field: str, cursor: str | None, size: int, projects: Collection[int] = ()
) -> Page[M]:
    """The page of rows after `cursor`, newest first. See `newest` for `projects`."""
    if cursor:
        moment, pk = decode(cursor)
        rows = rows.filter(**{f"{field}__lte": moment}).exclude(**{field: moment, "pk__gte": pk})
    items = list(newest(rows, field, size + 1, projects))
    if len(items) <= size:
        return Page(items, None)
    last = items[size - 1]
    return Page(items[:size], f"{(getattr(last, field) - _EPOCH) // _MICROSECOND}_{last.pk}")


def decode(cursor: str) -> tuple[datetime, int]:
    try:
        microseconds, pk = map(int, cursor.split("_"))
        return _EPOCH + microseconds * _MICROSECOND, pk
    except (ValueError, OverflowError):
        raise BadRequest(BAD_CURSOR) from None
