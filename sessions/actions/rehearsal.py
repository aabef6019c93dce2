"""A private copy of one session, on which an erasure can be tried while SQLite's write lock stays free."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.apps import apps
from django.db import connection, transaction
from django.db.models import Model, Q, QuerySet

from sessions.db import scratch
from sessions.models import AgentSession, LogEvent, Passage, Policy
from sessions.search.backends import sqlite as search_index


@contextmanager
def on_a_copy(root_id: int) -> Iterator[None]:
    """Make this thread's queries see the session as it is now. Whatever they change is thrown away."""
    rows = {model: theirs for model in apps.get_models() if (theirs := _rows_of(model, root_id)) is not None}
    with scratch.scratch_database({model._meta.db_table: range(1, 2) for model in rows}, on_disk=True):
        search_index.create_in_scratch()
        with transaction.atomic():  # So that all tables are read at one moment.
            scratch.copy_to_scratch(theirs for model, theirs in rows.items() if model is not Passage)
        yield


def is_possible() -> bool:
    """A copy would not see what an open transaction has written. PostgreSQL locks only the session anyway."""
    return connection.vendor == "sqlite" and not connection.in_atomic_block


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
