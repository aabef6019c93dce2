"""A private copy of one session, on which an erasure can be tried while the session's own rows stay unlocked."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from django.apps import apps
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import Model, Q, QuerySet

from sessions.db import scratch
from sessions.models import AgentSession, LogEvent, Passage, Policy
from sessions.search.backends import sqlite as search_index


@contextmanager
def on_a_copy(root_id: int) -> Iterator[None]:
    """Make this thread's queries see the session as it is now. Whatever they change is thrown away."""
    rows = {model: theirs for model in apps.get_models() if (theirs := _rows_of(model, root_id)) is not None}
    copied = [theirs for model, theirs in rows.items() if model is not Passage]
    with (_in_scratch if connection.vendor == "sqlite" else _in_temporary_tables)(rows, copied):
        yield


def is_possible() -> bool:
    """A copy would not see what an open transaction has written."""
    return not connection.in_atomic_block


@contextmanager
def _in_scratch(models: Collection[type[Model]], copied: Collection[QuerySet[Model]]) -> Iterator[None]:
    with scratch.scratch_database({model._meta.db_table: range(1, 2) for model in models}, on_disk=True):
        search_index.create_in_scratch()
        with transaction.atomic():  # So that all tables are read at one moment.
            scratch.copy_to_scratch(copied)
        yield


@contextmanager
def _in_temporary_tables(models: Collection[type[Model]], copied: Collection[QuerySet[Model]]) -> Iterator[None]:
    """In PostgreSQL, a temporary table hides the real one of its name."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        cursor.execute("SELECT set_config('search_path', 'pg_temp, ' || current_setting('search_path'), true)")
        tables = [model._meta.db_table for model in models]
        for table in tables:  # Under other names at first, since one table's rows are found through another.
            cursor.execute(f"CREATE TEMPORARY TABLE copy_of_{table} (LIKE {table} INCLUDING ALL)")
        for rows in copied:
            table, key = rows.model._meta.db_table, rows.model._meta.pk.column
            keys, parameters = rows.order_by().values("pk").query.sql_with_params()
            cursor.execute(f"INSERT INTO copy_of_{table} SELECT * FROM {table} WHERE {key} IN ({keys})", parameters)
        for table in tables:
            cursor.execute(f"ALTER TABLE copy_of_{table} RENAME TO {table}")
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models)):
            cursor.execute(statement)
        yield
        transaction.set_rollback(True)


def _rows_of(model: type[Model], root_id: int) -> QuerySet[Model] | None:
    """None for a table that has nothing to do with sessions."""
    agents = AgentSession.objects.filter(Q(pk=root_id) | Q(parent=root_id))
    rows = model._default_manager.all()
    if model is AgentSession:
        return agents
    if model is Policy:
        return rows
    for field in model._meta.fields:
        if field.related_model is LogEvent:
            return rows.filter(**{f"{field.name}__session": root_id})
        if field.related_model is AgentSession:
            return rows.filter(**{f"{field.name}__in": agents})
    return None
