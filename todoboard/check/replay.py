"""Projects events into sessions in memory, from the same parts as the server and with the same result."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property

from todoboard.audit.calls.reducing import facts_of
from todoboard.audit.changes.documents import CommitDocument, FileDocument
from todoboard.audit.checks.tables import Tables
from todoboard.audit.documents import SessionDocument, SessionSummary, WaitDocument
from todoboard.audit.judging import judge_latest_calls, judge_session_end, judge_step
from todoboard.audit.outcome.documents import OutcomeDocument, OutcomeSummary, UsageDocument
from todoboard.audit.outcome.fold import awaited_calls, coverage_of, outcome_of
from todoboard.audit.outcome.model import Outcome
from todoboard.audit.outcome.working_time import Moment, Pause, in_order, moment_of, pauses_between, worked_between
from todoboard.audit.report import Report
from todoboard.audit.rules import stuck
from todoboard.audit.timeline import CallRecord, has_complete_feed, shows_work
from todoboard.check.changes import Changes, commit_documents
from todoboard.check.timeline import MemoryTimeline, MessageOrMarker, judge_calls_and_replies
from todoboard.events.calls import Call, merge_call
from todoboard.events.headline import headline
from todoboard.events.payloads import payload_of, source_id_of
from todoboard.events.summary import Summary
from todoboard.events.timing import after, time_of
from todoboard.events.tokens import add_usage
from todoboard.events.types import (
    CallEvent,
    Event,
    MarkerEvent,
    MessageEvent,
    StateEvent,
    ToolCallEvent,
    ToolResultEvent,
)
from todoboard.events.waits.memory import settle_waits
from todoboard.plans.fold import apply_call, concerns_plan
from todoboard.plans.plan import Plan, Step
from todoboard.pricing.spending import Spending
from todoboard.tools.echoes import echoes_among, mcp_tools_shown_by


@dataclass(frozen=True)
class Audited:
    """One agent, audited."""

    summary: SessionSummary
    report: Report
    subagents: list["Audited"]
    outcome: Outcome
    moments: list[Moment]
    """The times of its events, in order."""
    changes: Changes
    commits: list[CommitDocument]

    @cached_property
    def pauses(self) -> list[Pause]:
        return list(pauses_between(self.moments))

    @property
    def working_time(self) -> timedelta:
        return worked_between(self.moments[0].at, self.moments[-1].at, self.pauses) if self.moments else timedelta()

    @cached_property
    def outcome_document(self) -> OutcomeDocument:
        files = [FileDocument.of(file) for file in self.changes.files]
        return OutcomeDocument.of(self.outcome, self.report.records, files, self.commits)

    def document(self) -> SessionDocument:
        subagents = (each.document() for each in self.subagents)
        return self.report.document(self.summary, self.outcome_document, subagents, self.changes.branches)


@dataclass
class _Agent:
    summary: Summary = field(default_factory=Summary)
    messages: list[MessageOrMarker] = field(default_factory=list)
    responses: list[MessageEvent] = field(default_factory=list)
    """The messages that tell their tokens."""
    moments: list[Moment] = field(default_factory=list)
    plan: Plan = field(default_factory=Plan)
    steps: dict[str, Step] = field(default_factory=dict)


class Replay:
    """One session. Add all its events, in any order and with any repetition, then audit it."""

    def __init__(self, name: str, tables: Tables) -> None:
        self.name = name
        self._tables = tables
        self._agents: dict[str, _Agent] = defaultdict(_Agent, {"": _Agent()})
        self._call_events: list[ToolCallEvent | ToolResultEvent] = []
        self._events: list[Event] = []
        self._seen: set[tuple[str, str, str]] = set()
        self._received_at: datetime | None = None
        self._problems: dict[tuple[str, str], str] = {}

    def add(self, event: Event) -> None:
        name, source_id = event.agent or "", event.id or source_id_of(event, payload_of(event))
        if source_id and (name, event.feed, source_id) in self._seen:
            return
        self._seen.add((name, event.feed, source_id))
        self._received_at = after(self._received_at, datetime.now(UTC))
        if event.at is None or event.id is None:
            event = event.model_copy(update={"at": event.at or self._received_at, "id": source_id or None})
        self._events.append(event)
        self._agents[name].summary.add(event)
        self._agents[""].summary.widen(time_of(event))
        if moment := moment_of(event):
            for each in {name, ""}:
                self._agents[each].moments.append(moment)
        if isinstance(event, MessageEvent) and event.usage:
            self._agents[name].responses.append(event)
        if isinstance(event, CallEvent):
            self._call_events.append(event)
        elif isinstance(event, MarkerEvent) or (
            isinstance(event, MessageEvent) and (event.text.strip() or (event.withheld and not event.usage))
        ):
            self._agents[name].messages.append(event)

    def end(self) -> None:
        """Take the session as over, whatever its events say."""
        last = self._agents[""].summary.updated_at
        self.add(StateEvent(session=self.name, state="ended", at=last))

    @cached_property
    def audited(self) -> Audited:
        self._fold()
        settle_waits(self._events, self._calls, {name: agent.summary for name, agent in self._agents.items()})
        self._count_tokens()
        names = sorted(filter(None, self._agents), key=lambda name: (self._agents[name].summary.started_at, name))
        return self._audit("", [self._audit(name, []) for name in names])

    @cached_property
    def _calls(self) -> list[tuple[str, Call]]:
        """With each caller's name, in order of their start, and then of arrival."""
        mcp_tools = {tool for event in self._call_events for tool in mcp_tools_shown_by(event)}
        echoes = echoes_among(self._call_events, mcp_tools)
        events = defaultdict(list)
        for event in self._call_events:
            name = event.agent or ""
            if self._agents[name].summary.counts(event) and (name, event.call_id) not in echoes:
                events[name, event.call_id].append(event)
        calls = [(name, merge_call(of_call)) for (name, _), of_call in events.items()]
        return sorted(calls, key=lambda pair: pair[1].started_at)

    def _fold(self) -> None:
        for name, call in self._calls:
            if concerns_plan(call):
                holder = self._agents["" if call.parent_list else name]
                outcome = apply_call(holder.plan, call)
                holder.plan = outcome.plan
                holder.steps |= {step.id: step for step in outcome.plan.steps}
                if outcome.effect in {"refused", "unreadable"}:
                    self._problems[name, call.call_id] = outcome.note

    def _count_tokens(self) -> None:
        for agent in self._agents.values():
            for response in filter(agent.summary.counts, agent.responses):
                add_usage(agent.summary.tokens, response)

    def _audit(self, name: str, subagents: list[Audited]) -> Audited:
        agent = self._agents[name]
        calls = [(caller, call) for caller, call in self._calls if name in ("", caller)]
        records = [self._record(call, caller, name) for caller, call in calls] if name else self._all_records
        messages = sorted(filter(agent.summary.counts, agent.messages), key=time_of)
        reports_calls = has_complete_feed(agent.summary) or any(shows_work(each.tool, each.facts) for each in records)
        timeline = MemoryTimeline(records, messages, reports_calls, bool(agent.summary.label("forked_from")))
        found, replies = judge_calls_and_replies(timeline, is_main=not name)
        own = [(call, record) for (caller, call), record in zip(calls, records, strict=True) if caller == name]
        found += judge_latest_calls([record for call, record in reversed(own) if call.finished])
        if not name and agent.summary.state == "ended":
            found += judge_session_end(agent.plan)
        steps = sorted(agent.steps.values(), key=lambda step: step.number)
        judgements = {step.id: judge_step(step, timeline) for step in steps}
        is_waiting = agent.summary.state == "waiting" and self._agents[""].summary.state != "ended"
        report = Report(
            agent.plan, steps, judgements, found, records, replies, agent.summary.waits if is_waiting else ()
        )
        awaited = awaited_calls(agent.summary)
        begun = [record for record in records if record.ref not in awaited]
        outcome = outcome_of(begun, coverage_of(agent.summary, records), timeline.weakenings)
        is_stuck = any(finding.kind == stuck.RULE.kind for finding in found)
        summary = self._summary(name, sum(bool(call.tool) for call, _ in own), outcome, is_stuck=is_stuck)
        summary.stuck |= any(subagent.summary.stuck for subagent in subagents)
        changes = self._changes(name, zip((call for _, call in calls), records, strict=True))
        return Audited(summary, report, subagents, outcome, in_order(agent.moments), changes, self._commits(changes))

    def _changes(self, name: str, calls: Iterable[tuple[Call, CallRecord]]) -> Changes:
        events = [event for event in self._events if name in ("", event.agent)]
        return Changes.of(calls, events, self._working_folder(name))

    def _working_folder(self, name: str) -> str:
        return self._agents[name].summary.label("cwd") or self._agents[""].summary.label("cwd")

    def _commits(self, changes: Changes) -> list[CommitDocument]:
        """A subagent's commit, too, is judged by the whole session's calls."""
        if not changes.commits:
            return []
        records = self._all_records
        root = self._agents[""]
        timeline = MemoryTimeline(records, sorted(filter(root.summary.counts, root.messages), key=time_of))
        judge_calls_and_replies(timeline, is_main=False)
        return commit_documents(changes.commits, records, coverage_of(root.summary, records), timeline.weakenings)

    @cached_property
    def _all_records(self) -> list[CallRecord]:
        return [self._record(call, caller, "") for caller, call in self._calls]

    def _record(self, call: Call, caller: str, reader: str) -> CallRecord:
        problem = self._problems.get((caller, call.call_id), "")
        facts = facts_of(call, self._tables, self._working_folder(caller))
        return CallRecord(
            caller, call.call_id, call.tool, headline(call.input), call.started_at, facts, caller != reader, problem
        )

    def _summary(self, name: str, tool_calls: int, outcome: Outcome, *, is_stuck: bool) -> SessionSummary:
        own, root, now = self._agents[name].summary, self._agents[""].summary, datetime.now(UTC)
        state = "ended" if root.state == "ended" else own.state
        waits = [WaitDocument.of(wait) for wait in own.waits] if state == "waiting" else []
        return SessionSummary(
            id=f"{self.name}/{name}" if name else self.name,
            session=self.name,
            agent=name or None,
            url=None,
            source=own.label("source") or root.label("source") or None,
            title=own.title or None,
            project=None,
            repository=own.repository or root.repository or None,
            branch=own.label("branch") or root.label("branch") or None,
            model=own.label("model") or None,
            person=root.label("user") or None,
            started_at=own.started_at or now,
            updated_at=own.updated_at or now,
            state=state,
            waiting=waits[0] if waits else None,
            waits=waits,
            stuck=is_stuck and state == "working",
            error=own.error.reason if own.error else None,
            revision=self._agents[name].plan.revision,
            tool_calls=tool_calls,
            outcome=OutcomeSummary(state=outcome.state),
            usage=UsageDocument.of(
                Spending.of([self._agents[name]] if name else self._agents.values(), lambda agent: agent.responses)
            ),
        )
