"""Keyset paging, newest first. Its cost does not grow with the page, and new rows do not shift it."""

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


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next: str | None


def newest_first(rows: QuerySet[M], field: str, cursor: str | None, size: int) -> Page[M]:
    """The page after `cursor`, ordered by the time in `field`."""
    rows = rows.order_by(f"-{field}", "-pk")
    if cursor:
        moment, pk = _decode(cursor)
        rows = rows.filter(**{f"{field}__lte": moment}).exclude(**{field: moment, "pk__gte": pk})
    items = list(rows[: size + 1])
    if len(items) <= size:
        return Page(items, None)
    last = items[size - 1]
    return Page(items[:size], f"{(getattr(last, field) - _EPOCH) // _MICROSECOND}_{last.pk}")


def _decode(cursor: str) -> tuple[datetime, int]:
    try:
        microseconds, pk = map(int, cursor.split("_"))
        return _EPOCH + microseconds * _MICROSECOND, pk
    except (ValueError, OverflowError):
        raise BadRequest(BAD_CURSOR) from None
