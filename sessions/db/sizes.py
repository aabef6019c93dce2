"""Keeps a statement within the database's limits, however large the batch that it is for.

SQLite refuses more than 32,766 parameters, and conditions nested more than 1,000 deep, as a chain of ORs is.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

import orjson
from django.db.models import Field, ForeignObject, Q
from django.db.models.fields.related_lookups import RelatedIn
from django.db.models.lookups import In

T = TypeVar("T")

_CONDITIONS_PER_QUERY = 100
_LONGEST_LIST = 512


def in_batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Like `itertools.batched`, which Python 3.11 lacks."""
    remaining = iter(items)
    while some := list(islice(remaining, size)):
        yield some


def any_of(conditions: Iterable[Q]) -> Iterator[Q]:
    """Filters that between them match what any of the conditions does. Make one query with each."""
    return (Q(*some, _connector=Q.OR) for some in in_batches(conditions, _CONDITIONS_PER_QUERY))


class _AnyLengthIn(In):  # type: ignore[type-arg]
    """`__in`, passing a long list to SQLite as one JSON parameter. PostgreSQL's driver has no such limit."""

    def process_rhs(self, compiler: Any, connection: Any) -> Any:
        sql, values = super().process_rhs(compiler, connection)
        is_long = connection.vendor == "sqlite" and len(values) > _LONGEST_LIST and self.rhs_is_direct_value()
        if is_long and all(isinstance(value, int | str) for value in values):
            return "(SELECT value FROM json_each(%s))", [orjson.dumps(values).decode()]
        return sql, values


class _AnyLengthRelatedIn(_AnyLengthIn, RelatedIn):
    pass


def allow_long_lists() -> None:
    """Replace Django's `__in`, so that no query has to think of its list's length."""
    Field.register_lookup(_AnyLengthIn)
    ForeignObject.register_lookup(_AnyLengthRelatedIn)
