"""The files that an agent changed. The main agent's include its subagents'."""

from typing import Any

from django.db.models import Count, QuerySet, Sum, TextField, Value
from django.db.models.functions import Replace

from sessions.models import AgentSession, FileChange


def changes_of(session: AgentSession) -> QuerySet[Any]:
    """Each has a `name`, which is the same whether a call gave the whole path or one within the working folder."""
    changes = FileChange.objects.filter(**{"session" if session.parent_id else "root": session})
    return changes.annotate(name=Replace("path", Value(session.folder_prefix), output_field=TextField()))


def files_of(session: AgentSession) -> QuerySet[Any, dict[str, Any]]:
    totals = {"edits": Count("pk"), "lines_added": Sum("added"), "lines_removed": Sum("removed")}
    files: QuerySet[Any, dict[str, Any]] = changes_of(session).values("name").annotate(**totals)
    return files.order_by("name")


def file_count(session: AgentSession) -> int:
    return changes_of(session).values("name").distinct().count()
