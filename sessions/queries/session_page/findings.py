"""The audit's findings and notices, each with the calls that bear it out."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from sessions.models import AgentSession, ToolCall
from sessions.queries.audit import calls_of, cited_calls, records_of
from sessions.queries.session_page.family import Family
from todoboard.audit.findings import Finding
from todoboard.audit.notices import notices_on
from todoboard.audit.rules import QUIET_KINDS, history_changed
from todoboard.audit.timeline import CallRef
from todoboard.plans.plan import Step

SHOWN = 30

_RECENT_CALLS = 300
_EVIDENCE_SHOWN = 5


@dataclass(frozen=True)
class FindingWithEvidence:
    """A finding or a notice, with the agent that it is about and the calls to show for it."""

    agent: AgentSession
    finding: Finding
    evidence: list[ToolCall]

    @property
    def is_quiet(self) -> bool:
        """Whether it is shown among the notices."""
        return self.finding.is_notice or self.finding.kind in QUIET_KINDS

    @property
    def url(self) -> str:
        if self.evidence:
            return self.evidence[0].get_absolute_url()
        return self.agent.url_at(step=self.finding.todo_id) if self.finding.todo_id else ""


def findings_and_notices(family: Family, steps: Sequence[Step]) -> list[FindingWithEvidence]:
    """The latest findings, subagents' too, and then the notices."""
    session = family.session
    rows = (session.findings if session.parent_id else session.all_findings).order_by("-at", "-pk")
    is_finding = Q(kind__in=rows.model.LOUD_KINDS)
    stored = [row for which in (is_finding, ~is_finding) for row in list(rows.filter(which)[:SHOWN])[::-1]]
    found = [(family.member(row.session_id), row.finding) for row in stored]
    recent = records_of(calls_of(session).order_by("-started_at", "-seq")[:_RECENT_CALLS], session)[::-1]
    found += [(session, notice) for notice in notices_on(session.plan, steps, recent)]

    calls = cited_calls(session, {ref for _, finding in found for ref in _shown_evidence(finding)})
    for call in calls.values():
        call.session = family.member(call.session_id)
    return [
        FindingWithEvidence(agent, finding, [calls[ref] for ref in _shown_evidence(finding) if ref in calls])
        for agent, finding in found
    ]


def _shown_evidence(finding: Finding) -> tuple[CallRef, ...]:
    evidence = finding.evidence
    if len(evidence) <= _EVIDENCE_SHOWN or finding.kind == history_changed.RULE.kind:  # Its calls are the finding.
        return evidence
    return (*evidence[: _EVIDENCE_SHOWN - 1], evidence[-1])
