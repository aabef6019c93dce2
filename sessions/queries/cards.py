"""A top-level session as the board shows it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, QuerySet, Subquery, Sum, TextChoices
from django.utils import timezone

from sessions.db.bulk import candidates
from sessions.db.prepared import prepared
from sessions.models import AgentSession, Dismissal, Finding, PlanStep, ToolCall
from sessions.models.session import SILENT_AFTER
from sessions.queries.agents import subagents_named
from sessions.queries.calls import calls_by_key
from sessions.queries.card_outcomes import Changes, changes_of, last_replies_of
from sessions.queries.checklist import FAULTS, Checklist
from sessions.queries.collisions import Collision, collisions_of, may_collide
from sessions.queries.needs import Need, needs_of
from sessions.queries.presence import Presence, has_presence, presences_of
from sessions.queries.review_marks import Marks, has_marks, marks_of
from sessions.queries.spending import total_spending_of
from todoboard.audit.rules import FINDING_KINDS, stuck
from todoboard.events.shortening import shorten
from todoboard.events.types import SessionState
from todoboard.pricing.spending import Spending

ON_BOARD_FOR = timedelta(days=1)

_RECENT = {f"recent_call_{age}": age for age in (3, 2, 1, 0)}
_SUBAGENTS_SHOWN = 3
_BRIEF_CHARS = 160
_OTHER_FINDINGS_SHOWN = 2


class Section(TextChoices):
    """The board's parts, in order. The values are those of the `state` filter."""

    WAITING = "waiting", "Needs you"
    OLD_WAITS = "old_waits", "Waiting for over a day"
    WORKING = "working", "Working"
    IDLE = "idle", "Your turn"
    SILENT = "silent", "Quiet"
    ENDED = "ended", "Ended in the last 24 hours"
    EARLIER = "earlier", "Earlier"


@dataclass
class Card:
    session: AgentSession
    recent_calls: list[ToolCall]
    """Oldest first."""
    review: Marks
    now: datetime
    subagents: list[AgentSession] = field(default_factory=list)
    """Only those that the card may name: at work, waiting or stuck. A session can have thousands of others."""
    subagent_count: int = 0
    subagents_calls: int = 0
    findings: list[Finding] = field(default_factory=list)
    """Its subagents' too."""
    judged_steps: dict[str, PlanStep] = field(default_factory=dict)
    dismissed_by: set[int] = field(default_factory=set)
    last_reply: str = ""
    """Loaded, like `changes`, only once the turn has ended."""
    changes: Changes = field(default_factory=Changes)
    presence: Presence | None = None
    """None unless its agent has listened for answers from the board."""
    collisions: list[Collision] = field(default_factory=list)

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
        # A step's badge stands for one finding, that of the earliest rule.
        by_rule = sorted(self.findings, key=lambda finding: FINDING_KINDS.index(finding.kind), reverse=True)
        badged = {finding.step_id: finding for finding in by_rule if finding.step_id in shown}
        return [finding for finding in self.findings if finding not in badged.values()][-_OTHER_FINDINGS_SHOWN:]

    @cached_property
    def needs(self) -> list[Need]:
        """Those of the agent and its subagents, oldest first. Only a wait outlasts a day's silence."""
        needs = needs_of(self.session, self.subagents, self.findings)
        return [need for need in needs if not need.trouble or need.session.updated_at > self.now - ON_BOARD_FOR]

    @property
    def need(self) -> Need | None:
        return self.needs[0] if self.needs else None

    @property
    def plan_in_brief(self) -> str:
        """The title of its prose plan, or else the steps that are left."""
        steps = [step.content for step in self.session.plan.todos if step.status not in ("completed", "cancelled")]
        return shorten(self.review.prose or " · ".join(steps), _BRIEF_CHARS)

    @property
    def running_call(self) -> ToolCall | None:
        """The latest call, if it has no result and its turn goes on. One that was left at a prompt never ran."""
        call, turn_began = next(reversed(self.recent_calls), None), self.session.summary.turn_changed_at
        return call if call and not call.finished_at and call.started_at >= (turn_began or call.started_at) else None

    @cached_property
    def section(self) -> Section:
        if self.need:
            return Section.OLD_WAITS if self._has_only_old_waits else Section.WAITING
        return Section(self.state) if self.session.updated_at > self.now - ON_BOARD_FOR else Section.EARLIER

    @property
    def order(self) -> int:
        """The longest wait comes first, and the latest old wait or end. Other cards keep their first places."""
        if self.need:
            return _milliseconds(self.need.since) * (-1 if self.section == Section.OLD_WAITS else 1)
        if self.section in (Section.ENDED, Section.EARLIER):
            return -_milliseconds(self.session.updated_at)
        return _milliseconds(self.session.started_at)

    @cached_property
    def active_subagents(self) -> list[tuple[AgentSession, Checklist]]:
        return [(agent, Checklist.of(agent.plan)) for agent in self._subagents_at_work[:_SUBAGENTS_SHOWN]]

    @property
    def more_subagents(self) -> int:
        """How many are at work besides those in `active_subagents`."""
        return len(self._subagents_at_work[_SUBAGENTS_SHOWN:])

    @property
    def more_dropped(self) -> int:
        """How many dropped steps do not fit on the card."""
        return self.checklist.dropped - sum(row.look == "dropped" for row in self.checklist.excerpt)

    @property
    def call_count(self) -> int:
        """With its subagents', as on its page."""
        return self.session.call_count + self.subagents_calls

    @property
    def leads_with_review(self) -> bool:
        """There is room for one badge at the top, and findings or work in progress come first."""
        return bool(self.review.badge) and not self.findings and self.is_at_rest

    @property
    def has_outcome(self) -> bool:
        """An agent that has only begun to look around has none yet, and nor has one that reports no calls."""
        outcome = self.session.outcome
        has_done_something = outcome.changed_files or outcome.edits or outcome.runs
        return bool(has_done_something) or (self.is_at_rest and (outcome.coverage.calls or bool(self.checklist.rows)))

    @property
    def leads_with_outcome(self) -> bool:
        return self.has_outcome and self.is_at_rest and not self.findings and not self.leads_with_review

    @property
    def is_at_rest(self) -> bool:
        return self.state in ("idle", "ended")

    @cached_property
    def spending(self) -> Spending:
        return total_spending_of(self.session)

    @property
    def _has_only_old_waits(self) -> bool:
        """An agent that works on beside an old question stays in sight."""
        last_sign = max(filter(None, (self.needs[-1].since, self.session.summary.active_at)))
        return last_sign <= self.now - ON_BOARD_FOR and not any(need.trouble for need in self.needs)

    @cached_property
    def _subagents_at_work(self) -> list[AgentSession]:
        return [agent for agent in self.subagents if agent.current_state(self.now) == "working"]


def load_cards(session_ids: Collection[int], collisions: Mapping[int, list[Collision]] | None = None) -> list[Card]:
    """In a few queries, however long the sessions are. Leaves out those that are being rebuilt.

    `collisions` spares working out those of the sessions that it has.
    """
    sessions = {session.pk: session for session in _sessions(session_ids)}

    def having(part: str) -> list[int]:
        return [pk for pk, session in sessions.items() if getattr(session, f"has_{part}")]

    call_ids = {pk: [each for name in _RECENT if (each := getattr(session, name))] for pk, session in sessions.items()}
    calls = {call.pk: call for call in calls_by_key([each for ids in call_ids.values() for each in ids])}
    now, reviews = timezone.now(), marks_of([sessions[pk] for pk in having("reviews")])
    cards = {
        pk: Card(session, [calls[each] for each in call_ids[pk] if each in calls], reviews.get(pk, Marks()), now)
        for pk, session in sessions.items()
    }
    for finding in _raised_findings(having("findings")):
        cards[finding.root_id].findings.append(finding)
    _add_subagents({pk: cards[pk] for pk in having("subagents")}, now)
    settled = {pk: [step.id for step in each.plan.steps if step.settled_at] for pk, each in sessions.items()}
    for step in candidates(_judged_steps, settled):
        cards[step.session_id].judged_steps[step.step_id] = step
    for pk, user_id in current_dismissals(having("dismissals")):
        cards[pk].dismissed_by.add(user_id)
    _add_collisions({pk: card for pk, card in cards.items() if may_collide(card.session)}, collisions or {})
    for pk, presence in presences_of([sessions[pk] for pk in having("presence")]).items():
        cards[pk].presence = presence
    _add_results([card for card in cards.values() if card.is_at_rest])
    return list(cards.values())


def _add_collisions(cards: Mapping[int, Card], known: Mapping[int, list[Collision]]) -> None:
    found = collisions_of(cards.keys() - known.keys())
    for pk, card in cards.items():
        card.collisions = known.get(pk) or found.get(pk, [])


def _add_subagents(cards: Mapping[int, Card], now: datetime) -> None:
    for pk, count, calls in _subagent_totals(cards):
        cards[pk].subagent_count, cards[pk].subagents_calls = count, calls
    waiting = {pk: {wait.agent for wait in card.session.waits} - {""} for pk, card in cards.items()}
    troubles = (each for card in cards.values() for each in card.findings if each.kind == stuck.RULE.kind)
    named = {
        *_subagents_at_work(cards, now - SILENT_AFTER),
        *candidates(subagents_named, waiting),
        *_agents({each.session_id for each in troubles if each.session_id != each.root_id}),
    }
    for subagent in sorted(named, key=lambda each: (each.started_at, each.agent)):
        subagent.parent = cards[subagent.root_id].session
        cards[subagent.root_id].subagents.append(subagent)


def _add_results(cards: Collection[Card]) -> None:
    replies = last_replies_of([card.session.pk for card in cards if not card.checklist.rows])
    changes = changes_of([card.session.pk for card in cards if card.session.outcome.changed_files])
    for card in cards:
        card.last_reply, card.changes = replies.get(card.session.pk, ""), changes.get(card.session.pk, Changes())


@prepared
def _sessions(ids: Collection[int]) -> QuerySet[AgentSession]:
    newest = ToolCall.objects.filter(session=OuterRef("pk")).order_by("-started_at", "-seq").values("pk")
    # A sliced prefetch would rank every call of every session. These each read a few entries of an index.
    recent = {name: Subquery(newest[age : age + 1]) for name, age in _RECENT.items()}
    parts = {  # Most cards have none of these, and are spared the queries.
        "has_subagents": Exists(AgentSession.objects.filter(parent=OuterRef("pk"))),
        "has_findings": Exists(Finding.objects.filter(root=OuterRef("pk"))),
        "has_dismissals": Exists(Dismissal.objects.filter(session=OuterRef("pk"))),
        "has_reviews": has_marks(),
        "has_presence": has_presence(),
    }
    sessions = AgentSession.objects.top_level().filter(pk__in=ids, is_rebuilding=False)
    return sessions.select_related("project").annotate(**recent, **parts)


@prepared
def _subagent_totals(sessions: Collection[int]) -> QuerySet[AgentSession, Any]:
    subagents = AgentSession.objects.filter(parent__in=sessions)
    return subagents.values_list("parent").annotate(Count("pk"), Sum("call_count"))


@prepared
def _subagents_at_work(sessions: Collection[int], since: datetime) -> QuerySet[AgentSession]:
    subagents = AgentSession.objects.filter(parent__in=sessions, state="working", updated_at__gt=since)
    return subagents.exclude(parent__state="ended")


@prepared
def _agents(keys: Collection[int]) -> QuerySet[AgentSession]:
    return AgentSession.objects.filter(pk__in=keys)


@prepared
def _raised_findings(sessions: Collection[int]) -> QuerySet[Finding]:
    return Finding.objects.raised().filter(root__in=sessions).defer("evidence", "todo").order_by("at")


@prepared
def _judged_steps(sessions: Collection[int], step_ids: Collection[str]) -> QuerySet[PlanStep]:
    return PlanStep.objects.filter(session__in=sessions, step_id__in=step_ids).exclude(badge="").defer("step_data")


@prepared
def current_dismissals(sessions: Collection[int]) -> QuerySet[Dismissal, tuple[int, int]]:
    dismissals = Dismissal.objects.filter(session__in=sessions, log_length=F("session__log_length"))
    return dismissals.values_list("session", "user")


def _milliseconds(moment: datetime) -> int:
    return int(moment.timestamp() * 1000)
