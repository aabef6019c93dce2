"""The audit's queries: the calls that its rules read, and the report on what they found."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from django.db.models import F, QuerySet

from sessions.db.prepared import prepared
from sessions.models import AgentSession, Finding, PlanStep, ToolCall
from todoboard.audit.calls.facts import Facts
from todoboard.audit.findings import Judgement
from todoboard.audit.report import Report
from todoboard.audit.scopes import LATEST_CALLS
from todoboard.audit.timeline import CallRecord, CallRef

_COLUMNS = ("session__agent", "call_id", "tool", "headline", "started_at", "facts_json", "outcome", "plan_note")
_PROBLEMS = (ToolCall.Outcome.REFUSED, ToolCall.Outcome.UNREADABLE)


def report_of(session: AgentSession) -> Report:
    """One agent's steps with their verdicts and calls, its findings, notices and claims, in four queries."""
    rows = list(session.steps.all())
    calls = calls_of(session) if rows else calls_of(session).filter(plan_of=session)
    records = records_of(calls.order_by("started_at", "seq"), session)
    return report_from(session, rows, session.findings.order_by("at", "finding_id"), records)


def report_from(
    session: AgentSession, rows: Sequence[PlanStep], stored: Iterable[Finding], records: Sequence[CallRecord]
) -> Report:
    findings = defaultdict(list)
    for finding in stored:
        findings[finding.step_id].append(finding.finding)
    judgements = {
        row.step_id: Judgement.model_validate(
            {"verdict": row.verdict or None, "badge": row.badge, "findings": findings[row.pk]}
        )
        for row in rows
    }
    return Report(
        session.plan,
        [row.step for row in rows],
        judgements,
        findings[None],
        records,
        [] if session.parent_id else [row.reply for row in session.judged_replies.order_by("at", "seq")],
        session.waits,
    )


def calls_of(session: AgentSession) -> QuerySet[ToolCall]:
    """The calls that may be evidence for an agent's steps. The main agent's include its subagents'."""
    return ToolCall.objects.filter(session=session) if session.parent_id else ToolCall.objects.filter(root=session)


def cited_calls(session: AgentSession, cited: Collection[CallRef]) -> dict[CallRef, ToolCall]:
    """The rows of calls that findings cite, by any agent of this session."""
    agents = AgentSession.objects.filter(project=session.project_id, name=session.name)
    rows = ToolCall.objects.filter(
        session__in=agents.filter(agent__in={call.agent for call in cited}),
        call_id__in={call.call_id for call in cited},
    )
    return {CallRef(row.agent_name, row.call_id): row for row in rows.annotate(agent_name=F("session__agent"))}


def records_of(calls: QuerySet[ToolCall], session: AgentSession) -> list[CallRecord]:
    return _records(calls.values_list(*_COLUMNS), session.agent)


def own_records(calls: QuerySet[ToolCall]) -> Iterator[tuple[int, CallRecord]]:
    """Calls of several agents, each with its agent's key, and as that agent sees it."""
    for pk, *row in calls.values_list("session", *_COLUMNS):
        yield pk, _records([row], reader=row[0])[0]


class StoredCall(NamedTuple):
    key: int
    seq: int
    record: CallRecord


def stored_calls(keys: Collection[int]) -> list[StoredCall]:
    """Calls of any sessions, by primary key. Their records are as the main agent sees them."""
    rows = _calls_by_key(keys)
    records = _records((row[2:] for row in rows), reader="")
    return [StoredCall(row[0], row[1], record) for row, record in zip(rows, records, strict=True)]


@prepared
def _calls_by_key(keys: Collection[int]) -> QuerySet[ToolCall, Any]:
    return ToolCall.objects.filter(pk__in=keys).values_list("pk", "seq", *_COLUMNS)


def latest_finished(session: AgentSession) -> list[CallRecord]:
    """An agent's own finished calls as a `LatestCallsRule` takes them."""
    return _records(_latest_finished(session.pk), session.agent)


@prepared
def _latest_finished(agent: int) -> QuerySet[ToolCall, Any]:
    calls = ToolCall.objects.filter(session=agent).exclude(finished_at=None)
    return calls.order_by("-started_at", "-seq").values_list(*_COLUMNS)[:LATEST_CALLS]


def _records(rows: Iterable[Any], reader: str) -> list[CallRecord]:
    return [
        CallRecord(
            agent,
            call_id,
            tool,
            headline,
            at,
            _facts(facts),
            agent != reader,
            note if outcome in _PROBLEMS else "",
        )
        for agent, call_id, tool, headline, at, facts, outcome, note in rows
    ]


@lru_cache(maxsize=256)
def _facts(text: str) -> Facts:
    """Most calls are reads, whose facts are all alike."""
    return Facts.model_validate_json(text)
