"""The audit's findings and notices, each with the calls that bear it out."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from sessions.models import AgentSession, ToolCall
from sessions.queries.audit import calls_of, records_of
from sessions.queries.session_page.family import Family
from todoboard.audit.findings import Finding
from todoboard.audit.notices import notices_on
from todoboard.plans.plan import Step

SHOWN = 30

_RECENT_CALLS = 300
_EVIDENCE_SHOWN = 5


@dataclass(frozen=True)
class Remark:
    agent: AgentSession
    finding: Finding
    evidence: list[ToolCall]

    @property
    def url(self) -> str:
        if self.evidence:
            return self.agent.url_at(call=self.evidence[0].call_id)
        return self.agent.url_at(step=self.finding.todo_id) if self.finding.todo_id else ""


def remarks_on(family: Family, steps: Sequence[Step]) -> list[Remark]:
    """The latest findings, subagents' too, and then the notices."""
    session = family.session
    rows = (session.findings if session.parent_id else session.all_findings).order_by("-at", "-pk")
    is_finding = Q(kind__in=rows.model.Kind.values)
    stored = [row for which in (is_finding, ~is_finding) for row in list(rows.filter(which)[:SHOWN])[::-1]]
    found = [(family.member(row.session_id), row.finding) for row in stored]
    recent = records_of(calls_of(session).order_by("-started_at", "-seq")[:_RECENT_CALLS], session)[::-1]
    found += [(session, notice) for notice in notices_on(session.plan, steps, recent)]

    wanted = {call_id for _, finding in found for call_id in _telling(finding)}
    calls: dict[str, ToolCall] = {}
    for call in ToolCall.objects.filter(session__in=[session, *family.below], call_id__in=wanted):
        call.session = family.member(call.session_id)
        calls[call.call_id] = calls.get(call.call_id, call) if call.session != session else call
    return [
        Remark(agent, finding, [calls[call_id] for call_id in _telling(finding) if call_id in calls])
        for agent, finding in found
    ]


def _telling(finding: Finding) -> tuple[str, ...]:
    evidence = finding.evidence
    return evidence if len(evidence) <= _EVIDENCE_SHOWN else (*evidence[: _EVIDENCE_SHOWN - 1], evidence[-1])
