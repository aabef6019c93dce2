"""The two bulk operations that the write path is made of."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypeVar

from django.db.models import Model, QuerySet

M = TypeVar("M", bound=Model)
Row = TypeVar("Row")

_GROUPS_PER_QUERY = 40


def save_rows(model: type[M], rows: Collection[M], unique: Sequence[str] = ("id",), fields: Sequence[str] = ()) -> None:
    """Insert the rows, or update `fields` (by default, all) of those that exist.

    An upsert is several times faster than `bulk_update`, which builds a CASE for every field.
    """
    if rows:
        fields = fields or [f.name for f in model._meta.fields if not f.primary_key and f.name not in unique]
        model._default_manager.bulk_create(rows, update_conflicts=True, unique_fields=unique, update_fields=fields)


def candidates(
    rows: QuerySet[M, Row], group_field: str, field: str, wanted: Mapping[int, Collection[str]]
) -> Iterator[Row]:
    """The rows that have one of their group's wanted values, and perhaps some that have another group's."""
    groups = [group for group, values in wanted.items() if values]
    # The database tries every value in every group of a query, so a query takes only a few groups.
    for start in range(0, len(groups), _GROUPS_PER_QUERY):
        some = groups[start : start + _GROUPS_PER_QUERY]
        values = {value for group in some for value in wanted[group]}
        yield from rows.filter(**{f"{group_field}__in": some, f"{field}__in": values})
