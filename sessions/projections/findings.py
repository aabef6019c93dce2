"""Judge the steps that a batch bears on, and keep each agent's findings current."""

from collections.abc import Collection, Iterator
from datetime import datetime

from django.db.models import Q, QuerySet

from sessions.db.bulk import save_rows
from sessions.db.prepared import prepared
from sessions.models import AgentSession, AuditState, Finding, PlanStep
from sessions.projections import plans
from sessions.projections.batch import Batch
from sessions.queries.audit import StoredTimeline, latest_finished
from todoboard.audit import findings
from todoboard.audit.judging import judge
from todoboard.audit.rules import left_open, stuck
from todoboard.audit.timeline import has_complete_feed
from todoboard.events.types import MessageEvent


def save(batch: Batch) -> None:
    """Runs once calls are saved, and while sessions' rows still hold their state from before the batch."""
    audit = _Audit(batch)
    audit.judge_steps()
    audit.find_stuck_agents()
    audit.find_open_endings()
    audit.save()
    batch.findings += audit.found


def forget(agents: Collection[AgentSession]) -> None:
    Finding.objects.filter(session__in=agents).delete()
    AuditState.objects.filter(session__in=agents).delete()


@prepared
def _stored_states(agents: Collection[int]) -> QuerySet[AuditState]:
    return AuditState.objects.filter(pk__in=agents)


class _Audit:
    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.agents = {agent.pk: agent for agent in batch.sessions.values()}
        self.changed_from = self._earliest_changes()
        stored = {state.pk: state for state in _stored_states(self.changed_from)}
        self.states = {pk: stored.get(pk) or AuditState(session_id=pk) for pk in self.changed_from}
        self.changed_states: dict[int, AuditState] = {}
        self.outdated = Q()
        self.found: list[Finding] = []

    def judge_steps(self) -> None:
        rows = {(row.session_id, row.step_id): row for row in self._steps_with_new_evidence()}
        rows |= {(row.session_id, row.step_id): row for row in plans.changed_steps(self.batch)}
        found = []
        timelines = {pk: StoredTimeline(self.agents[pk], self.states[pk].reports_calls) for pk, _ in rows}
        for row in sorted(rows.values(), key=lambda row: row.settled_at or row.step.planned_at, reverse=True):
            judgement = judge(row.step, timelines[row.session_id])
            row.verdict, row.badge = judgement.verdict or "", judgement.badge
            if judgement.finding and row.settled_at:
                found.append((row, judgement.finding, row.settled_at))
        fields = ["step_data", "settled_at", "verdict", "badge"]
        save_rows(PlanStep, list(rows.values()), unique=["session", "step_id"], fields=fields)
        if rows:
            self.outdated |= Q(step__in=[row.pk for row in rows.values()])
        for row, finding, at in found:
            self._add(self.agents[row.session_id], finding, at, row)

    def find_stuck_agents(self) -> None:
        suspects = {
            merged.row.session_id: merged.row.session
            for merged in self.batch.calls.values()
            if merged.call.finished and (merged.row.facts.failure or self.states[merged.row.session_id].keeps_failing)
        }
        for pk, agent in suspects.items():
            latest, state = latest_finished(agent), self.states[pk]
            if state.keeps_failing:
                self.outdated |= Q(session=agent, kind=Finding.Kind.STUCK)
            if finding := stuck.find(latest):
                self._add(agent, finding, min(record.at for record in latest if record.call_id in finding.evidence))
            if state.keeps_failing != stuck.may_be_near(latest):
                state.keeps_failing = not state.keeps_failing
                self.changed_states[pk] = state

    def find_open_endings(self) -> None:
        roots = [agent for agent in self.agents.values() if agent.parent_id is None and agent.plan_folded_until]
        if had_ended := [agent for agent in roots if agent.state == "ended"]:
            self.outdated |= Q(session__in=had_ended, kind=Finding.Kind.LEFT_OPEN)
        for agent in roots:
            ending = agent.summary.declared
            if ending and agent.summary.state == "ended" and (finding := left_open.find(agent.plan, "ended")):
                self._add(agent, finding, ending.at)

    def save(self) -> None:
        if self.outdated:
            Finding.objects.filter(self.outdated).delete()
        save_rows(Finding, self.found, unique=["session", "finding_id"])
        save_rows(AuditState, list(self.changed_states.values()), unique=["session"])

    def _earliest_changes(self) -> dict[int, datetime]:
        """For each agent whose history has changed, from when."""
        earliest: dict[int, datetime] = {}
        for agent, at in self._changes():
            earliest[agent] = min(at, earliest.get(agent, at))
        return earliest

    def _changes(self) -> Iterator[tuple[int, datetime]]:
        for merged in self.batch.calls.values():
            yield merged.row.session_id, merged.changed_from
            yield merged.row.root_id, merged.changed_from
        for logged in self.batch.events:
            if isinstance(logged.event, MessageEvent) and logged.event.role == "user":
                yield self.batch.agent_of(logged).pk, logged.record.at

    def _steps_with_new_evidence(self) -> Iterator[PlanStep]:
        """Settled steps that a late event bears on, and all those of an agent that has just begun to report calls."""
        working = {
            pk
            for merged in self.batch.calls.values()
            if merged.row.facts.role != "plan"
            for pk in (merged.row.session_id, merged.row.root_id)
        }
        folded_until = {fold.session.pk: fold.folded_until for fold in self.batch.folds}
        for pk, at in self.changed_from.items():
            if (agent := self.agents.get(pk)) is None:
                continue
            state = self.states[pk]
            is_first_report = not state.reports_calls and (pk in working or has_complete_feed(agent.summary))
            if is_first_report:
                state.reports_calls = True
                self.changed_states[pk] = state
            last_settled = folded_until.get(pk, agent.plan_folded_until)
            if last_settled and (is_first_report or at <= last_settled):
                settled = Q(settled_at__isnull=False) if is_first_report else Q(settled_at__gte=at)
                yield from (plans.step_row(agent, row.step) for row in agent.steps.filter(settled))

    def _add(self, agent: AgentSession, finding: findings.Finding, at: datetime, step: PlanStep | None = None) -> None:
        self.found.append(
            Finding(
                session=agent,
                root_id=agent.root_id,
                step=step,
                finding_id=finding.id,
                kind=finding.kind,
                at=at,
                title=finding.title,
                message=finding.message,
                todo_id=finding.todo_id or "",
                todo=finding.todo or "",
                evidence=list(finding.evidence),
            )
        )
