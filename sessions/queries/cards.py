"""A top-level session as the board shows it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from django.db.models import OuterRef, Prefetch, Subquery, TextChoices
from django.utils import timezone

from sessions.bulk import candidates
from sessions.models import AgentSession, Finding, PlanStep, ToolCall
from sessions.models.session import AgentSessionQuerySet
from sessions.queries.checklist import FAULTS, Checklist
from sessions.queries.review_marks import Marks, marks_of
from sessions.queries.spending import Spending
from todoboard.audit.documents import SessionState

ON_BOARD_FOR = timedelta(days=1)

_RECENT_CALLS = 4
_SUBAGENTS_SHOWN = 3
_OTHER_FINDINGS_SHOWN = 2
_WAITS = {"question": "Asks a question", "permission": "Needs permission", "plan": "Wants plan approval"}


class Section(TextChoices):
    """The board's parts, in order. The values are those of the `state` filter."""

    WAITING = "waiting", "Needs you"
    WORKING = "working", "Working"
    IDLE = "idle", "Your turn"
    SILENT = "silent", "Quiet"
    ENDED = "ended", "Ended today"
    EARLIER = "earlier", "Earlier"


@dataclass(frozen=True, slots=True)
class Need:
    """Why a session cannot go on without a person."""

    session: AgentSession
    label: str
    text: str
    since: datetime
    is_command: bool = False
    is_stuck: bool = False


@dataclass
class Card:
    session: AgentSession
    recent_calls: list[ToolCall]
    """Oldest first."""
    findings: list[Finding]
    """Its subagents' too."""
    judged_steps: dict[str, PlanStep]
    review: Marks
    now: datetime

    @cached_property
    def state(self) -> SessionState:
        return self.session.current_state(self.now)

    @cached_property
    def checklist(self) -> Checklist:
        # A step whose finding a reviewer has dismissed is disputed no longer.
        raised = {finding.step_id for finding in self.findings}
        audits = {key: row for key, row in self.judged_steps.items() if row.verdict not in FAULTS or row.pk in raised}
        return Checklist.of(self.session.plan, audits)

    @cached_property
    def findings_off_the_list(self) -> list[Finding]:
        """The latest findings that no step on the card shows."""
        shown = {self.judged_steps[row.step.id].pk for row in self.checklist.excerpt if row.audit}
        return [finding for finding in self.findings if finding.step_id not in shown][-_OTHER_FINDINGS_SHOWN:]

    @cached_property
    def need(self) -> Need | None:
        """The oldest, among the agent and its subagents."""
        return min(self._needs(), key=lambda need: need.since, default=None)

    @cached_property
    def section(self) -> Section:
        if self.need:
            return Section.WAITING
        return Section(self.state) if self.session.updated_at > self.now - ON_BOARD_FOR else Section.EARLIER

    @property
    def order(self) -> int:
        """The longest wait comes first, and the latest end. Other cards keep the places that they started in."""
        if self.need:
            return _milliseconds(self.need.since)
        if self.section in (Section.ENDED, Section.EARLIER):
            return -_milliseconds(self.session.updated_at)
        return _milliseconds(self.session.started_at)

    @cached_property
    def active_subagents(self) -> list[tuple[AgentSession, Checklist]]:
        active = [agent for agent in self.session.subagents.all() if agent.current_state(self.now) == "working"]
        return [(agent, Checklist.of(agent.plan)) for agent in active[:_SUBAGENTS_SHOWN]]

    @property
    def leads_with_review(self) -> bool:
        """There is room for one badge at the top, and findings or work in progress come first."""
        return bool(self.review.badge) and not self.findings and self.state in ("idle", "ended")

    @cached_property
    def spending(self) -> Spending:
        return Spending.of([self.session, *self.session.subagents.all()])

    @cached_property
    def dismissed_by(self) -> set[int]:
        return {each.user_id for each in self.session.dismissals.all() if each.log_length == self.session.log_length}

    def _needs(self) -> Iterator[Need]:
        for agent in (self.session, *self.session.subagents.all()):
            if wait := agent.wait:
                label = _WAITS.get(wait.kind or "", "Waiting")
                yield Need(agent, label, wait.reason or "", wait.at, is_command=wait.kind == "permission")
            elif self._is_at_work(agent):
                for stuck in (f for f in self.findings if f.kind == Finding.Kind.STUCK and f.session_id == agent.pk):
                    yield Need(agent, stuck.title, stuck.message, stuck.at, is_stuck=True)

    def _is_at_work(self, agent: AgentSession) -> bool:
        return agent.current_state(self.now) in ("working", "silent") and agent.updated_at > self.now - ON_BOARD_FOR


def load_cards(sessions: AgentSessionQuerySet) -> list[Card]:
    """In a few queries, however long the sessions are."""
    newest = ToolCall.objects.filter(session=OuterRef("pk")).order_by("-started_at", "-seq").values("pk")
    # A sliced prefetch would rank every call of every session. These each read a few entries of an index.
    recent = {f"recent_call_{age}": Subquery(newest[age : age + 1]) for age in reversed(range(_RECENT_CALLS))}
    subagents = Prefetch("subagents", AgentSession.objects.order_by("started_at"))
    rows = sessions.select_related("project").prefetch_related(subagents, "dismissals").annotate(**recent)
    call_ids = {session: [pk for name in recent if (pk := getattr(session, name))] for session in rows}
    calls = ToolCall.objects.in_bulk([pk for pks in call_ids.values() for pk in pks])
    now = timezone.now()
    findings, steps, reviews = _findings_of(call_ids), _judged_steps_of(call_ids), marks_of(list(call_ids))
    return [
        Card(
            session,
            recent_calls=[calls[pk] for pk in pks if pk in calls],
            findings=findings[session.pk],
            judged_steps=steps[session.pk],
            review=reviews[session.pk],
            now=now,
        )
        for session, pks in call_ids.items()
    ]


def _findings_of(sessions: Collection[AgentSession]) -> dict[int, list[Finding]]:
    findings = defaultdict(list)
    for finding in Finding.objects.raised().filter(root__in=list(sessions)).defer("evidence", "todo").order_by("at"):
        findings[finding.root_id].append(finding)
    return findings


def _judged_steps_of(sessions: Collection[AgentSession]) -> dict[int, dict[str, PlanStep]]:
    settled = {session.pk: [step.id for step in session.plan.steps if step.settled_at] for session in sessions}
    steps: dict[int, dict[str, PlanStep]] = defaultdict(dict)
    for row in candidates(PlanStep.objects.exclude(badge="").defer("step_data"), "session", "step_id", settled):
        steps[row.session_id][row.step_id] = row
    return steps


def _milliseconds(moment: datetime) -> int:
    return int(moment.timestamp() * 1000)
