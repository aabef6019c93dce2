"""Runs the audit's rules on whatever a batch may have changed, scope by scope, and stores the findings."""

from collections.abc import Collection, Iterator
from datetime import datetime

from django.db.models import Q, QuerySet

from sessions.db.bulk import save_rows
from sessions.db.prepared import prepared
from sessions.models import AuditState, Finding, PlanStep
from sessions.projections import plans
from sessions.projections.batch import Batch
from sessions.queries.audit import StoredTimeline, latest_finished
from todoboard.audit import judging
from todoboard.audit.rules import kinds_of, rules_of
from todoboard.audit.scopes import LatestCallsRule, Rule, SessionEndRule
from todoboard.audit.timeline import has_complete_feed
from todoboard.events.types import MessageEvent


def save(batch: Batch) -> None:
    """Needs the calls saved, and the sessions' rows still in their state from before the batch."""
    audit = _Audit(batch)
    audit.judge_steps()
    audit.judge_latest_calls()
    audit.judge_session_ends()
    audit.save()
    batch.findings += audit.found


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
        timelines = {pk: StoredTimeline(self.agents[pk], self.states[pk].reports_calls) for pk, _ in rows}
        for row in sorted(rows.values(), key=lambda row: row.settled_at or row.step.planned_at, reverse=True):
            judgement = judging.judge_step(row.step, timelines[row.session_id])
            row.verdict, row.badge = judgement.verdict or "", judgement.badge
            if at := row.settled_at:
                self.found += [Finding.of(each, self.agents[row.session_id], at, row) for each in judgement.findings]
        fields = ["step_data", "settled_at", "verdict", "badge"]
        save_rows(PlanStep, list(rows.values()), unique=["session", "step_id"], fields=fields)
        if rows:
            self.outdated |= Q(step__in=[row.pk for row in rows.values()])

    def judge_latest_calls(self) -> None:
        rules = rules_of(LatestCallsRule)
        agents = {
            row.session_id: row.session
            for row in (merged.row for merged in self.batch.calls.values() if merged.call.finished)
            if self.states[row.session_id].is_watched or any(rule.is_triggered_by(row.facts) for rule in rules)
        }
        self._replace_findings(LatestCallsRule, [pk for pk in agents if self.states[pk].is_watched])
        for pk, agent in agents.items():
            latest, state = latest_finished(agent), self.states[pk]
            for finding in judging.judge_latest_calls(latest):
                since = min((call.at for call in latest if call.ref in finding.evidence), default=latest[0].at)
                self.found.append(Finding.of(finding, agent, since))
            if state.is_watched != any(rule.keeps_watching(latest) for rule in rules):
                state.is_watched = not state.is_watched
                self.changed_states[pk] = state

    def judge_session_ends(self) -> None:
        roots = [agent for agent in self.agents.values() if agent.parent_id is None]
        self._replace_findings(SessionEndRule, [agent.pk for agent in roots if agent.state == "ended"])
        for agent in roots:
            if (ending := agent.summary.declared) and agent.summary.state == "ended":
                self.found += [Finding.of(each, agent, ending.at) for each in judging.judge_session_end(agent.plan)]

    def save(self) -> None:
        if self.outdated:
            Finding.objects.filter(self.outdated).delete()
        save_rows(Finding, self.found, unique=["session", "finding_id"])
        save_rows(AuditState, list(self.changed_states.values()), unique=["session"])

    def _replace_findings(self, scope: type[Rule], agents: Collection[int]) -> None:
        if agents:
            self.outdated |= Q(session__in=agents, kind__in=kinds_of(scope))

    def _earliest_changes(self) -> dict[int, datetime]:
        """For each agent whose timeline the batch changes, the time of the earliest change."""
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
