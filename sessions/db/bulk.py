"""Fast bulk inserts, upserts and look-ups for the write path.

`bulk_create` spends three times as long building its SQL as the database spends running it, so `insert_rows` and
`save_rows` send the same statements themselves. Like it, they set primary keys and skip `save()` and signals.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache, partial
from operator import itemgetter
from typing import Any, TypeVar

import orjson
from django.db import connection, connections
from django.db.models import (
    BooleanField,
    CharField,
    DateTimeField,
    Field,
    ForeignKey,
    IntegerField,
    JSONField,
    Model,
    TextField,
)

from sessions.db.sizes import in_batches

M = TypeVar("M", bound=Model)
Row = TypeVar("Row")
Value = TypeVar("Value", str, int)

_GROUPS_PER_QUERY = 32
_VALUES_PER_STATEMENT = 8000


def insert_rows(model: type[M], rows: Collection[M]) -> None:
    _insert(model, rows, "")


def save_rows(model: type[M], rows: Collection[M], unique: Sequence[str] = ("id",), fields: Sequence[str] = ()) -> None:
    """Insert the rows, or update `fields` (by default, all) of those that exist."""
    _insert(model, rows, _on_conflict(model, tuple(unique), tuple(fields)))


def delete_rows(model: type[Model], keys: Collection[int]) -> None:
    """By primary key, for a model that no other refers to."""
    for some in in_batches(keys, _VALUES_PER_STATEMENT):
        with connection.cursor() as cursor:
            table, key = _quoted(model._meta.db_table), _quoted(model._meta.pk.column)
            cursor.execute(f"DELETE FROM {table} WHERE {key} IN ({', '.join(['%s'] * len(some))})", some)


def candidates(
    find: Callable[[Collection[int], Collection[Value]], Iterable[Row]], wanted: Mapping[int, Collection[Value]]
) -> Iterator[Row]:
    """Look up rows by (group, value) in batches, calling `find(groups, values)` for each batch.

    The result may include rows whose value was wanted only for another group, so the caller filters it.
    """
    groups = [group for group, values in wanted.items() if values]
    # The database tries every value in every group of a query, so a query takes only a few groups.
    for some in in_batches(groups, _GROUPS_PER_QUERY):
        values = {value for group in some for value in wanted[group]}
        yield from find(some, values)


def _insert(model: type[M], rows: Collection[M], on_conflict: str) -> None:
    stored = [row for row in rows if row.pk is not None]
    new = [row for row in rows if row.pk is None]
    for some, with_key in ((stored, True), (new, False)):
        if some:
            _statement(model, with_key).run(some, on_conflict)


class _Insert:
    def __init__(self, model: type[Model], with_key: bool) -> None:
        fields = [field for field in model._meta.fields if with_key or not field.primary_key]
        self.with_key = with_key
        self.head = f"INSERT INTO {_quoted(model._meta.db_table)} ({', '.join(_quoted(f.column) for f in fields)})"
        self.tail = "" if with_key else f"RETURNING {_quoted(model._meta.pk.column)}"
        self.placeholders = f"({', '.join(['%s'] * len(fields))})"
        self.rows_per_statement = _VALUES_PER_STATEMENT // len(fields)
        self.read = itemgetter(*(field.attname for field in fields))
        self.adapters = [(position, adapt) for position, field in enumerate(fields) if (adapt := _adapter(field))]
        self.relations = [(position, field) for position, field in enumerate(fields) if isinstance(field, ForeignKey)]

    def run(self, rows: Sequence[Model], on_conflict: str) -> None:
        with connection.cursor() as cursor:
            for some in in_batches(rows, self.rows_per_statement):
                sql = f"{self.head} VALUES {', '.join([self.placeholders] * len(some))} {on_conflict} {self.tail}"
                cursor.execute(sql, [value for row in some for value in self._values(row)])
                if not self.with_key:
                    for row, (pk,) in zip(some, cursor.fetchall(), strict=True):
                        row.pk, row._state.adding, row._state.db = pk, False, cursor.db.alias

    def _values(self, row: Model) -> list[Any]:
        values = list(self.read(vars(row)))
        for position, field in self.relations:
            # The related row may have got its key only after it was assigned.
            if values[position] is None and (related := field.get_cached_value(row, None)) is not None:
                setattr(row, field.name, related)
                values[position] = related.pk
        for position, adapt in self.adapters:
            if values[position] is not None:
                values[position] = adapt(values[position])
        return values


_statement = cache(_Insert)


def _adapter(field: "Field[Any, Any]") -> Callable[[Any], Any] | None:
    if isinstance(field, CharField | TextField):
        return str  # A `TextChoices` member becomes its value.
    if isinstance(field, IntegerField | BooleanField | ForeignKey):
        return None
    if isinstance(field, DateTimeField):
        return _sqlite_time if connection.vendor == "sqlite" else None
    if isinstance(field, JSONField):
        return _json_text  # PostgreSQL casts it, since a string parameter has no type of its own.
    return partial(field.get_db_prep_save, connection=connections["default"])


def _json_text(value: object) -> str:
    return orjson.dumps(value).decode()


@lru_cache(maxsize=8192)  # An event gives its time to several rows.
def _sqlite_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(" ").removesuffix("+00:00")


@cache
def _on_conflict(model: type[Model], unique: tuple[str, ...], fields: tuple[str, ...]) -> str:
    columns = {field.name: _quoted(field.column) for field in model._meta.fields}
    updated = fields or [
        field.name for field in model._meta.fields if not field.primary_key and field.name not in unique
    ]
    changes = ", ".join(f"{columns[name]} = EXCLUDED.{columns[name]}" for name in updated)
    return f"ON CONFLICT ({', '.join(columns[name] for name in unique)}) DO UPDATE SET {changes}"


def _quoted(name: str | None) -> str:
    return connection.ops.quote_name(name or "")
