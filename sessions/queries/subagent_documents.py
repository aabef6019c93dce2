"""What subagents' documents are made of, loaded for all of a session's subagents at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from django.db.models import F, Min, Q

from sessions.models import AgentSession, BranchVisit, FileChange, Finding, PlanStep, ToolCall
from sessions.queries.audit import own_records, report_from
from sessions.queries.commits import commit_documents, reports_of
from sessions.queries.needs import stuck_findings_of
from sessions.queries.review_documents import reviews_by_agent
from sessions.queries.session_page.files import line_totals
from todoboard.audit.changes.commits import branches_in_order, current
from todoboard.audit.changes.documents import FileDocument
from todoboard.audit.changes.files import changed_files
from todoboard.audit.outcome.documents import OutcomeDocument
from todoboard.audit.report import Report
from todoboard.audit.review_documents import ReviewsDocument

Key = TypeVar("Key")
Row = TypeVar("Row")


@dataclass(frozen=True, slots=True)
class Parts:
    agent: AgentSession
    is_stuck: bool
    report: Report
    outcome: OutcomeDocument
    branches: list[str]
    reviews: ReviewsDocument


def parts_of_subagents(root: AgentSession) -> Iterator[Parts]:
    """The queries do not grow with the subagents, but for those about a commit or a review."""
    if not (agents := list(root.subagents.order_by("started_at", "agent"))):
        return
    theirs = Q(session__parent=root)
    steps = _grouped((row.session_id, row) for row in PlanStep.objects.filter(theirs))
    findings = _grouped((row.session_id, row) for row in Finding.objects.filter(theirs).order_by("at", "finding_id"))
    calls = ToolCall.objects.filter(theirs).order_by("started_at", "seq")
    evidence = _grouped(own_records(calls.filter(Q(session__in=list(steps)) | Q(plan_of=F("session")))))
    actions = _grouped(own_records(calls.filter(has_actions=True)))
    changes = _grouped(line_totals(FileChange.objects.filter(root=root), by="session"))
    reports = _grouped((commit.agent, commit) for commit in reports_of(root))
    first_visits = BranchVisit.objects.filter(root=root).values_list("session", "name").annotate(Min("at"))
    visits = _grouped((pk, (at, name)) for pk, name, at in first_visits)
    stuck, reviews = stuck_findings_of(agents), reviews_by_agent(root, agents)
    for agent in agents:
        pk, commits = agent.pk, current(reports[agent.agent])
        files = [FileDocument.of(file) for file in changed_files(changes[pk], commits, agent.folder_prefix)]
        yield Parts(
            agent,
            bool(stuck[pk]),
            report_from(agent, steps[pk], findings[pk], evidence[pk]),
            OutcomeDocument.of(agent.outcome, actions[pk], files, commit_documents(agent, commits)),
            branches_in_order(visits[pk], commits),
            reviews[pk],
        )


def _grouped(pairs: Iterable[tuple[Key, Row]]) -> dict[Key, list[Row]]:
    groups = defaultdict(list)
    for key, row in pairs:
        groups[key].append(row)
    return groups
