"""Runs the audit's rules on whatever a batch may have changed, scope by scope, and stores the findings."""

from collections.abc import Collection, Iterator
from datetime import datetime

from django.db.models import Q, QuerySet

from sessions.db.bulk import delete_rows, save_rows
from sessions.db.prepared import prepared
from sessions.db.sizes import any_of
from sessions.models import AgentSession, AuditState, Finding, JudgedReply, PlanStep
from sessions.projections import plans
from sessions.projections.batch import Batch
from sessions.projections.changes import Changes, changes_in
from sessions.queries.audit import latest_finished
from sessions.queries.timeline import StoredTimeline, TimeSpan
from todoboard.audit import judging
from todoboard.audit.replies.statements import Statement, statements_in
from todoboard.audit.replies.verdicts import reply_of
from todoboard.audit.rules import kinds_of, rules_of
from todoboard.audit.scopes import CallRule, LatestCallsRule, MessageRule, Rule, SessionEndRule
from todoboard.audit.timeline import EARLIEST, Weakening, has_complete_feed, shows_work
from todoboard.events.types import MessageEvent


def save(batch: Batch) -> None:
    """Needs the calls saved, and the sessions' rows still in their state from before the batch."""
    audit = _Audit(batch)
    audit.note_first_reports()
    audit.judge_calls()
    audit.judge_steps()
    audit.judge_replies()
    audit.judge_latest_calls()
    audit.judge_session_ends()
    audit.save()
    batch.findings += audit.found
    batch.weakenings = {pk: state.weakenings for pk, state in audit.states.items()}


@prepared
def _stored_states(agents: Collection[int]) -> QuerySet[AuditState]:
    return AuditState.objects.filter(pk__in=agents)


@prepared
def _findings_on(steps: Collection[int]) -> QuerySet[Finding, int]:
    return Finding.objects.filter(step__in=steps).values_list("pk", flat=True)


@prepared
def _findings_of(agents: Collection[int], kinds: Collection[str]) -> QuerySet[Finding, int]:
    return Finding.objects.filter(session__in=agents, kind__in=kinds).values_list("pk", flat=True)


class _Audit:
    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        # A late todo call replays later ones, which may be by a subagent that has no event in the batch.
        callers = (merged.row.session for merged in batch.calls.values())
        self.agents = {agent.pk: agent for agent in (*callers, *batch.sessions.values())}
        self.changes = changes_in(batch)
        stored = {state.pk: state for state in _stored_states(self.changes)}
        self.states = {pk: stored.get(pk) or AuditState(session_id=pk) for pk in self.changes}
        self.timelines = {pk: StoredTimeline(self.agents[pk], state) for pk, state in self.states.items()}
        self.changed_states: dict[int, AuditState] = {}
        self.upset_from: dict[int, datetime] = {}
        """For some agents, a time from which every verdict may change, however many calls later it was given."""
        self.outdated: list[Q] = []
        self.found: list[Finding] = []

    def note_first_reports(self) -> None:
        """Until an agent has reported a call, none of its steps and claims has a verdict."""
        for pk, changes in self.changes.items():
            state, works = self.states[pk], any(shows_work(each.row.tool, each.row.facts) for each in changes.calls)
            if not state.reports_calls and (works or has_complete_feed(self.agents[pk].summary)):
                state.reports_calls = True
                self.changed_states[pk], self.upset_from[pk] = state, EARLIEST

    def judge_calls(self) -> None:
        for pk, changes in self.changes.items():
            agent, state, timeline = self.agents[pk], self.states[pk], self.timelines[pk]
            suspects = [merged.row.started_at for merged in changes.calls if judging.is_suspect(merged.row.facts)]
            if suspects:
                state.last_suspect_at = max([*suspects, state.last_suspect_at or EARLIEST])
                self.changed_states[pk] = state
            for start, end in _spans_of_calls(changes, state, timeline):
                judged = [(call.at, judging.judge_call(call, timeline)) for call in timeline.calls_within(start, end)]
                self._replace_weakenings(pk, start, end, [each for _, result in judged for each in result.weakenings])
                if agent.parent_id is None:
                    kinds = [kind for rule in rules_of(CallRule) for kind in (rule.kind, *rule.notices)]
                    self.outdated.append(Q(session=pk, kind__in=kinds, at__range=(start, end)))
                    self.found += [Finding.of(each, agent, at) for at, result in judged for each in result.findings]

    def judge_replies(self) -> None:
        rows: list[JudgedReply] = []
        for pk, changes in self.changes.items():
            if (agent := self.agents[pk]).parent_id:
                continue
            state, stated = self.states[pk], [*self._replies_with_new_evidence(pk), *_new_replies(agent, changes)]
            for row, statements in sorted(stated, key=lambda pair: pair[0].at, reverse=True):
                row.reply = reply = reply_of(statements, row.at, self.timelines[pk])
                self.found += [Finding.of(each, agent, row.at) for each in judging.judge_reply(reply)]
                rows.append(row)
                if row.at > (state.last_claim_at or EARLIEST):
                    state.last_claim_at, self.changed_states[pk] = row.at, state
        save_rows(JudgedReply, rows)

    def judge_steps(self) -> None:
        rows = {(row.session_id, row.step_id): row for row in self._steps_with_new_evidence()}
        rows |= {(row.session_id, row.step_id): row for row in plans.changed_steps(self.batch)}
        for row in sorted(rows.values(), key=lambda row: row.settled_at or row.step.planned_at, reverse=True):
            judgement = judging.judge_step(row.step, self.timelines[row.session_id])
            row.verdict, row.badge = judgement.verdict or "", judgement.badge
            if at := row.settled_at:
                self.found += [Finding.of(each, self.agents[row.session_id], at, row) for each in judgement.findings]
        fields = ["step_data", "settled_at", "verdict", "badge"]
        save_rows(PlanStep, list(rows.values()), unique=["session", "step_id"], fields=fields)
        delete_rows(Finding, _findings_on([row.pk for row in rows.values()]))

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
        for outdated in any_of(self.outdated):
            Finding.objects.filter(outdated).delete()
        self.found = list({(row.session_id, row.finding_id): row for row in self.found}.values())
        save_rows(Finding, self.found, unique=["session", "finding_id"])
        save_rows(AuditState, list(self.changed_states.values()), unique=["session"])

    def _replace_findings(self, scope: type[Rule], agents: Collection[int]) -> None:
        delete_rows(Finding, _findings_of(agents, kinds_of(scope)))

    def _replace_weakenings(self, pk: int, start: datetime, end: datetime, found: list[Weakening]) -> None:
        state = self.states[pk]
        kept = [each for each in state.weakenings if not start <= each.since <= end]
        if changed := set(state.weakenings) ^ {*kept, *found}:
            state.weakenings = sorted([*kept, *found], key=lambda each: each.since)
            self.changed_states[pk] = state
            # A weakening that has only ended, or been read to its end, changes nothing before the batch's first event.
            since = max(min(each.since for each in changed), min(self.changes[pk].times))
            self.upset_from[pk] = min(since, self.upset_from.get(pk, since))

    def _steps_with_new_evidence(self) -> Iterator[PlanStep]:
        """Settled steps that a late event bears on."""
        folded_until = {fold.session.pk: fold.folded_until for fold in self.batch.folds}
        for pk, changes in self.changes.items():
            agent = self.agents[pk]
            # A prompt may excuse a drop however many calls later.
            all_from = min(filter(None, (changes.first_prompt, self.upset_from.get(pk))), default=None)
            last_settled = folded_until.get(pk, agent.plan_folded_until)
            for span in self.timelines[pk].spans_that_see(changes.call_times, last_settled, all_from):
                yield from (plans.step_row(agent, row.step) for row in agent.steps.filter(settled_at__range=span))

    def _replies_with_new_evidence(self, pk: int) -> Iterator[tuple[JudgedReply, list[Statement]]]:
        times, last = self.changes[pk].times, self.states[pk].last_claim_at
        for span in self.timelines[pk].spans_that_see(times, last, self.upset_from.get(pk)):
            self.outdated.append(Q(session=pk, kind__in=kinds_of(MessageRule), at__range=span))
            for row in self.agents[pk].judged_replies.filter(at__range=span):
                yield row, [claim.statement for claim in row.reply.claims]


def _new_replies(agent: AgentSession, changes: Changes) -> Iterator[tuple[JudgedReply, list[Statement]]]:
    for logged in changes.messages:
        event = logged.event
        if isinstance(event, MessageEvent) and event.role == "assistant" and (statements := statements_in(event.text)):
            yield JudgedReply(session=agent, seq=logged.record.seq, at=logged.record.at), statements


def _spans_of_calls(changes: Changes, state: AuditState, timeline: StoredTimeline) -> list[TimeSpan]:
    """When the calls started that a `CallRule` must judge: new ones, those after a late one, and open weakenings."""
    first_call, first_message = changes.first_call, changes.first_message
    spans = timeline.spans_that_see(changes.call_times, state.last_suspect_at)
    may_mend = any(rule.may_mend(merged.row.facts) for rule in rules_of(CallRule) for merged in changes.calls)
    for each in state.weakenings:
        reads_the_calls = first_call and (first_call <= each.read_until if each.read_until else may_mend)
        is_affected = (first_message and first_message <= each.since) or (
            reads_the_calls and each.since <= max(changes.call_times)
        )
        if is_affected and not any(start <= each.since <= end for start, end in spans):
            spans.append((each.since, each.since))
    return spans
