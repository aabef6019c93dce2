"""The files that an agent changed. The main agent's include its subagents'."""

from typing import Any

from django.db.models import Count, QuerySet, Sum, TextField, Value
from django.db.models.functions import Replace

from sessions.models import AgentSession, FileChange


def changes_of(session: AgentSession) -> QuerySet[Any]:
    """The agent's file changes, each annotated with `name`: its path relative to the working folder."""
    changes = FileChange.objects.filter(**{"session" if session.parent_id else "root": session})
    return changes.annotate(name=Replace("path", Value(session.folder_prefix), output_field=TextField()))


def files_of(session: AgentSession) -> QuerySet[Any, dict[str, Any]]:
    """Edit and line totals for each changed file."""
    totals = {"edits": Count("pk"), "lines_added": Sum("added"), "lines_removed": Sum("removed")}
    files: QuerySet[Any, dict[str, Any]] = changes_of(session).values("name").annotate(**totals)
    return files.order_by("name")


def file_count(session: AgentSession) -> int:
    return changes_of(session).values("name").distinct().count()
