"""What a card tells of a turn that has ended: the agent's last reply, and the size of its changes."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any

import orjson
from django.db.models import Count, F, OuterRef, QuerySet, Subquery, Sum

from sessions.db.prepared import prepared
from sessions.models import AgentSession, CommitReport, FileChange, LogEvent, Message
from todoboard.audit.changes.commits import Commit, current

_SPOKEN = (Message.Kind.USER, Message.Kind.ASSISTANT)


@dataclass(frozen=True, slots=True)
class Changes:
    files: int = 0
    commits: int = 0
    added: int | None = None
    """None unless every change's lines are known."""
    removed: int | None = None


def changes_of(sessions: Collection[int]) -> Mapping[int, Changes]:
    reports = defaultdict(list)
    for row in _commit_reports(sessions):
        reports[row.pop("root")].append(Commit(**row))
    found = {}
    for root, files, changes, counted, added, removed in _changes(sessions):
        commits = len(current(reports[root]))
        found[root] = Changes(files, commits, added, removed) if counted == changes else Changes(files, commits)
    return found


def last_replies_of(sessions: Collection[int]) -> Mapping[int, str]:
    """Leaves out a session whose latest message is a prompt."""
    messages = {pk: orjson.loads(payload or "{}") for pk, payload in _last_messages(sessions)}
    return {pk: each.get("text", "") for pk, each in messages.items() if each.get("role") == Message.Kind.ASSISTANT}


@prepared
def _changes(sessions: Collection[int]) -> QuerySet[FileChange, Any]:
    totals = (Count("path", distinct=True), Count("pk"), Count("added"), Sum("added"), Sum("removed"))
    return FileChange.objects.filter(root__in=sessions).values_list("root").annotate(*totals)


@prepared
def _commit_reports(sessions: Collection[int]) -> QuerySet[CommitReport, dict[str, Any]]:
    columns = [field.name for field in fields(Commit) if field.name != "agent"]
    reports = CommitReport.objects.filter(root__in=sessions)
    rows: QuerySet[CommitReport, dict[str, Any]] = reports.values("root", *columns, agent=F("session__agent"))
    return rows


@prepared
def _last_messages(sessions: Collection[int]) -> QuerySet[AgentSession, tuple[int, str | None]]:
    latest = Message.objects.filter(session=OuterRef(OuterRef("pk")), kind__in=_SPOKEN).order_by("-at", "-seq")
    payload = LogEvent.objects.filter(session=OuterRef("pk"), seq=Subquery(latest.values("seq")[:1])).values("payload")
    return AgentSession.objects.filter(pk__in=sessions).values_list("pk", Subquery(payload))
