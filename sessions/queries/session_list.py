"""Top-level sessions as the rows of a list."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet, Sum

from sessions.db.prepared import prepared
from sessions.models import AgentSession, Finding, PlanStep, Proposal, ToolCall
from sessions.models.session import SOURCE_NAMES
from sessions.queries.checklist import Checklist
from sessions.queries.needs import Trouble, shown_state, stuck_findings_of
from sessions.queries.overview.totals import Totals
from sessions.queries.paging import Page, newest
from sessions.search.hits import Search
from todoboard.events.types import SessionState

_SESSIONS_SAMPLED = 200
_CALLS_SAMPLED = 300


@dataclass(frozen=True)
class SessionRow:
    """What it takes from the session's stored documents is read as it is rendered, so a fault costs no other row."""

    session: AgentSession
    stuck: Sequence[Finding]
    judged_steps: dict[str, PlanStep]
    findings: list[str]
    """Their titles."""
    call_count: int
    """With its subagents', as on its page."""
    has_written_plan: bool = False
    """Known only for a session with no todo list."""
    share: Totals | None = None
    """What it adds to the list's totals."""

    @cached_property
    def state(self) -> SessionState | Trouble:
        return shown_state(self.session, self.stuck)

    @cached_property
    def checklist(self) -> Checklist:
        return Checklist.of(self.session.plan, self.judged_steps)


def rows_of(sessions: Sequence[AgentSession], shares: Mapping[int, Totals] | None = None) -> list[SessionRow]:
    """Build list rows for sessions, in a few queries."""
    stuck = stuck_findings_of(sessions)
    findings: dict[int, list[str]] = defaultdict(list)
    if shares:
        findings.update((root, share.finding_titles) for root, share in shares.items())
    else:
        for root, title in Finding.objects.raised().filter(root__in=sessions).values_list("root", "title"):
            findings[root].append(title)
    judged: dict[int, dict[str, PlanStep]] = defaultdict(dict)
    for step in PlanStep.objects.filter(session__in=sessions, findings__isnull=False).defer("step_data"):
        judged[step.session_id][step.step_id] = step
    delegated = dict(AgentSession.objects.filter(parent__in=sessions).values_list("parent").annotate(Sum("call_count")))
    listless = [each for each in sessions if not each.revision]
    written = set(Proposal.objects.filter(session__in=listless).values_list("session", flat=True).distinct())
    return [
        SessionRow(
            each,
            stuck[each.pk],
            judged[each.pk],
            findings[each.pk],
            each.call_count + delegated.get(each.pk, 0),
            each.pk in written,
            shares[each.pk] if shares else None,
        )
        for each in sessions
    ]


def sessions_found(search: Search, cursor: str | None, size: int) -> Page[AgentSession]:
    """One page of the sessions that match a search."""
    page = search.sessions(cursor, size)
    sessions = {session.pk: session for session in _sessions([hit.root_id for hit in page.items])}
    return Page([sessions[hit.root_id] for hit in page.items if hit.root_id in sessions], page.next)


@prepared
def _sessions(ids: Collection[int]) -> QuerySet[AgentSession]:
    return AgentSession.objects.filter(pk__in=ids).select_related("project")


def label_choices(projects: Collection[int]) -> dict[str, list[str]]:
    """Suggestions for each label filter, from recent sessions. Any other value may be typed."""
    sessions = AgentSession.objects.top_level().filter(project__in=projects)
    latest = newest(sessions, "updated_at", _SESSIONS_SAMPLED, projects)
    columns = {"repository": "repository", "branch": "branch", "agent": "source", "person": "person", "model": "model"}
    rows = list(latest.values_list(*columns.values()))
    found = {name: {row[at] for row in rows} - {""} for at, name in enumerate(columns)}
    found["agent"] = {SOURCE_NAMES.get(source, source) for source in found["agent"]}
    return {name: sorted(values) for name, values in found.items()}


def tool_choices(projects: Collection[int]) -> dict[str, list[str]]:
    latest = newest(ToolCall.objects.filter(project__in=projects), "started_at", _CALLS_SAMPLED, projects)
    return {"tool": sorted(set(latest.values_list("tool", flat=True)) - {""})}
