"""Scratch databases, which let several processes compute rows for SQLite, where only one may write at a time.

A scratch database is in memory, and has empty copies of some tables. The real one is attached read-only behind it, so
code that runs there reads all other tables as they are, and fails if it writes to one. Its rows get ids that were
reserved in the real database. So they are copied as they stand, even if they hold an id in JSON or in a text.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from graphlib import TopologicalSorter
from pathlib import Path

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Model, QuerySet

Ids = Mapping[str, range]
"""Those that are reserved, by table."""

_TABLE_READ = re.compile(r'\b(FROM|JOIN) (?=")')
"""Where Django's SQL names a table. Left alone, the name would mean the scratch database's, which is still empty."""


class OutOfIdsError(Exception):
    """A table got more rows than ids were reserved for."""


def tables_of(models: Collection[type[Model]]) -> list[str]:
    """Each after those that it refers to. While a reference dangles, SQLite searches for it at every insert."""
    referred = {model: {field.related_model for field in model._meta.fields} for model in models}
    earlier = {model: [other for other in models if other in referred[model] - {model}] for model in models}
    return [model._meta.db_table for model in TopologicalSorter(earlier).static_order()]


def reserve_ids(tables: Collection[str], count: int) -> Ids:
    """Call it in a transaction. Ids that stay unused are only a gap."""
    reserved = {}
    with connection.cursor() as cursor:
        last_ids = dict(cursor.execute("SELECT name, seq FROM sqlite_sequence").fetchall())
        for table in tables:
            reserved[table] = ids = range(first := last_ids.get(table, 0) + 1, first + count)
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, ids[-1]])
    return reserved


@contextmanager
def scratch_database(ids: Ids, *, on_disk: bool = False) -> Iterator[None]:
    """Make this thread's queries go to a new scratch database, which has the tables of `ids`.

    Work there needs no transaction, and had better have none: one would hold up the real database's checkpoints.
    """
    real = connections[DEFAULT_DB_ALIAS]
    settings = copy(real.settings_dict)
    name = "file:" if on_disk else ":memory:"  # With no path, it is a temporary file that nobody else can open.
    settings.update(NAME=name, OPTIONS={"timeout": settings["OPTIONS"]["timeout"]})
    scratch = connections[DEFAULT_DB_ALIAS] = type(real)(settings, DEFAULT_DB_ALIAS)
    try:
        _set_up(Path(real.settings_dict["NAME"]).absolute(), ids)
        yield
    finally:
        connections[DEFAULT_DB_ALIAS] = real
        if scratch.connection:
            scratch.connection.close()  # Django never closes a database that is in memory.


def image_of_scratch(ids: Ids) -> bytes:
    """All that the scratch database holds, for `attached`."""
    with connection.cursor() as cursor:
        for table, last_id in cursor.execute("SELECT name, seq FROM main.sqlite_sequence").fetchall():
            if last_id >= ids[table].stop:
                raise OutOfIdsError(table)
    return bytes(connection.connection.serialize())


@contextmanager
def attached(image: bytes) -> Iterator[None]:
    """Make a scratch database's image readable as the schema `scratch`. Enter it before the transaction."""
    with connection.cursor() as cursor:
        cursor.execute("ATTACH ':memory:' AS scratch")
        try:
            connection.connection.deserialize(image, name="scratch")
            yield
        finally:
            cursor.execute("DETACH scratch")


def copy_from_scratch(tables: Collection[str]) -> None:
    with connection.cursor() as cursor:
        for table in map(connection.ops.quote_name, tables):
            cursor.execute(f"INSERT INTO main.{table} SELECT * FROM scratch.{table}")


def copy_to_scratch(querysets: Iterable[QuerySet[Model]]) -> None:
    """Fill the scratch database's tables with these rows of the real ones."""
    with connection.cursor() as cursor:
        for rows in querysets:
            meta = rows.model._meta
            sql, parameters = rows.order_by().values("pk").query.sql_with_params()
            table, key = (connection.ops.quote_name(name or "") for name in (meta.db_table, meta.pk.column))
            keys = _TABLE_READ.sub(r"\1 real.", sql)
            cursor.execute(f"INSERT INTO main.{table} SELECT * FROM real.{table} WHERE {key} IN ({keys})", parameters)


def _set_up(real_file: Path, ids: Ids) -> None:
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA foreign_keys = OFF")  # They are checked when the rows are copied.
        cursor.execute("PRAGMA journal_mode = OFF")
        cursor.execute("ATTACH %s AS real", [f"{real_file.as_uri()}?mode=ro"])
        cursor.execute(
            "SELECT tbl_name, sql FROM real.sqlite_master WHERE type IN ('table', 'index') AND sql IS NOT NULL "
            "ORDER BY type = 'index'"
        )
        for table, definition in cursor.fetchall():
            if table in ids:
                cursor.execute(definition)
        before_first = [(table, reserved.start - 1) for table, reserved in ids.items()]
        cursor.executemany("INSERT INTO main.sqlite_sequence VALUES (%s, %s)", before_first)
