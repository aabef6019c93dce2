"""The commits and branches of a session, and the sessions behind a commit."""

from collections.abc import Collection, Iterable
from dataclasses import fields

from django.db.models import F, Min, Q, QuerySet

from sessions.models import AgentSession, BranchVisit, CommitReport
from sessions.queries.outcome import outcome_of_commit
from todoboard.audit.changes.commits import SHORTEST_SHA, Commit, branches_in_order, current
from todoboard.audit.changes.documents import CommitDocument

COMMIT_COLUMNS = [field.name for field in fields(Commit) if field.name != "agent"]
_LONGEST_ABBREVIATION = 16


def reports_of(session: AgentSession) -> list[Commit]:
    """Every report of an agent's commits. The main agent's include its subagents'."""
    rows = CommitReport.objects.filter(_of(session)).values(*COMMIT_COLUMNS, agent=F("session__agent"))
    return [Commit(**row) for row in rows]


def commits_of(session: AgentSession) -> list[Commit]:
    """An agent's commits as they now stand, oldest first."""
    return current(reports_of(session))


def commit_documents(session: AgentSession, commits: Iterable[Commit]) -> list[CommitDocument]:
    """The commits, each with whether it was checked. That costs two small queries for each."""
    return [CommitDocument.of(commit, outcome_of_commit(session.root, commit)) for commit in commits]


def branches_of(session: AgentSession, commits: Iterable[Commit]) -> list[str]:
    """Every branch that an agent worked on, in the order in which it came to them."""
    visits = BranchVisit.objects.filter(_of(session)).values("name").annotate(first=Min("at"))
    return branches_in_order(visits.values_list("first", "name"), commits)


def worked_on_branch(name: str) -> Q:
    """A condition on top-level sessions."""
    visits = BranchVisit.objects.filter(name=name)
    commits = CommitReport.objects.filter(branch=name, made_by="agent").exclude(call_id="")
    return Q(pk__in=visits.values("root")) | Q(pk__in=commits.values("root"))


def linked_to_commit(sha: str) -> Q:
    """A condition on top-level sessions. The id may be abbreviated."""
    return Q(pk__in=reports_matching([sha]).values("root"))


def reports_matching(shas: Collection[str], patch_ids: Collection[str] = ()) -> QuerySet[CommitReport]:
    """The reports, in any project, with one of these ids or patch ids. Either side's id may be abbreviated."""
    condition = Q(patch_id__in=[each for each in patch_ids if each])
    for sha in map(str.lower, shas):
        condition |= Q(sha__in={sha[:length] for length in range(SHORTEST_SHA, _LONGEST_ABBREVIATION + 1)})
        condition |= Q(sha__gte=sha, sha__lt=sha + "g", sha__startswith=sha)  # The range is for the index.
    return CommitReport.objects.filter(condition)


def _of(session: AgentSession) -> Q:
    return Q(session=session) if session.parent_id else Q(root=session)
