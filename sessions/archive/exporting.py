"""Exporting a session or a whole installation as a stream of lines, in constant memory."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from django.apps import apps
from django.db.models import Model, QuerySet
from django.utils import timezone

from sessions.archive import tables
from sessions.models import AgentSession, Project
from todoboard.events import export

M = TypeVar("M", bound=Model)

_ROWS_A_PAGE = 100


def session_lines(session: AgentSession) -> Iterator[export.Line]:
    """The export lines of a session. For a subagent they are its parent's, whose log holds its events."""
    yield export.Header(scope="session", exported_at=timezone.now())
    root = session.root
    # Events that arrive meanwhile are left for the next export.
    yield from _session_log(root, root.log.filter(seq__lte=root.log_length))


def installation_lines() -> Iterator[export.Line]:
    """The export lines of the whole installation. Iterate inside a `snapshot`, for a consistent result."""
    yield export.Header(scope="installation", exported_at=timezone.now())
    yield from _rows(tables.KEPT)
    for project in Project.objects.order_by("pk"):
        last = project.log.order_by("seq").last()
        length, head = (last.seq, last.hash) if last else (0, "")
        yield export.ProjectStart(project=project.name, created_at=project.created_at, length=length, head=head)
        yield from map(export.ProjectRecord.model_validate, in_pages(project.log.all(), "seq"))
    for session in in_pages(AgentSession.objects.top_level().select_related("project", "owner"), "pk"):
        yield from _session_log(session, session.log.all())
    yield from _rows(tables.KEPT_PER_SESSION)


def in_pages(rows: QuerySet[M], key: str) -> Iterator[M]:
    """Iterate over rows in `key` order, one query per page, with no cursor left open in between."""
    page = list(rows.order_by(key)[:_ROWS_A_PAGE])
    while page:
        yield from page
        if len(page) < _ROWS_A_PAGE:
            return
        page = list(rows.filter(**{f"{key}__gt": getattr(page[-1], key)}).order_by(key)[:_ROWS_A_PAGE])


def _session_log(root: AgentSession, events: QuerySet[Any]) -> Iterator[export.Line]:
    yield export.SessionStart(
        id=root.uid,
        session=root.name,
        project=root.project.name,
        owner=root.owner.username if root.owner else None,
        length=root.log_length,
        head=root.head,
    )
    yield from map(export.SessionRecord.model_validate, in_pages(events, "seq"))


def _rows(labels: Mapping[str, str]) -> Iterator[export.Row]:
    for table, label in labels.items():
        model = apps.get_model(label)
        columns = {
            field.name: f"{field.name}__uid" if field.related_model is AgentSession else field.attname
            for field in model._meta.concrete_fields
        }
        for values in model._default_manager.order_by("pk").values_list(*columns.values()):
            yield export.Row(table=table, fields=dict(zip(columns, values, strict=True)))
