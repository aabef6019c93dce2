"""Queries whose SQL is built once.

The ORM takes ten times as long to build a small query as the database takes to run it, and every write and every
live frame makes a dozen.
"""

from collections.abc import Callable, Collection
from copy import copy
from dataclasses import dataclass
from datetime import datetime
from functools import cache, wraps
from typing import Any, Generic, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model, QuerySet
from django.db.models.expressions import RawSQL

P = ParamSpec("P")
M = TypeVar("M", bound=Model)
Row = TypeVar("Row")

_MOST_VALUES = 512


def prepared(build: Callable[P, QuerySet[M, Row]]) -> Callable[P, list[Row]]:
    """Make a function that builds a queryset return its rows.

    It is called with stand-ins, so all it may do with an argument is filter by it, and it must read nothing else that
    can change, such as the time. Each argument is a number, text or time, or else a collection of numbers or texts
    for `__in`. An empty collection gives no rows, and costs no query.
    """

    @cache
    def compiled(sizes: tuple[int, ...]) -> _Compiled[Row]:
        stand_ins: Any = [_stand_in(position, size) for position, size in enumerate(sizes)]
        return _Compiled(build(*stand_ins))  # type: ignore[call-arg]

    @wraps(build)
    def rows(*arguments: P.args, **named: P.kwargs) -> list[Row]:
        values = [_padded(argument) for argument in arguments]
        if not all(values):
            return []
        if named or any(len(each) > _MOST_VALUES for each in values):
            return list(build(*arguments, **named))
        return compiled(tuple(map(len, values))).run(values)

    return rows


@dataclass(frozen=True, slots=True)
class _Slot:
    argument: int
    position: int


class _Compiled(Generic[Row]):
    """A queryset with its SQL cached. Django's converters and iterators make its rows as usual."""

    def __init__(self, queryset: QuerySet[Any, Row]) -> None:
        self.queryset: Any = queryset
        self.compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = self.compiler.as_sql()
        converters = self.compiler.get_converters([column for column, *_ in self.compiler.select])
        self.converters = [(place, step, column) for place, (steps, column) in converters.items() for step in steps]

    def run(self, values: list[list[Any]]) -> list[Row]:
        filled = [values[each.argument][each.position] if type(each) is _Slot else each for each in self.parameters]
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.execute(self.sql, filled)
            if not (found := cursor.fetchall()):
                return []
        compiler = copy(self.compiler)
        compiler.execute_sql = lambda *_, **__: None
        compiler.results_iter = lambda *_, **__: map(self._converted, found)
        queryset = self.queryset.all()
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)

    def _converted(self, row: tuple[Any, ...]) -> tuple[Any, ...]:
        values = list(row[: self.compiler.col_count])  # Any further ones are there to order by.
        for place, convert, column in self.converters:
            values[place] = convert(values[place], column, self.compiler.connection)
        return tuple(values)


def _stand_in(argument: int, size: int) -> RawSQL:
    return RawSQL(", ".join(["%s"] * size), [_Slot(argument, position) for position in range(size)])


def _padded(argument: object) -> list[Any]:
    """An argument as a list of parameters, padded to a power of two so that a few statements serve every size."""
    if isinstance(argument, datetime):
        return [connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(argument)]
    if isinstance(argument, str) or not isinstance(argument, Collection):
        return [argument]
    values = list(argument)
    size = 1 << (len(values) - 1).bit_length()
    return values + values[:1] * (size - len(values))
