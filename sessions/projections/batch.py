"""A batch of logged events, with the working state that the projection stages pass on to each other."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from django.db.models import F

from sessions.models import AgentSession, Finding, LogEvent, ToolCall
from sessions.models.log import LogEventQuerySet
from todoboard.audit.timeline import Weakening
from todoboard.events.calls import Call
from todoboard.events.types import Event
from todoboard.events.waits.wait import Wait
from todoboard.plans.plan import Outcome, Plan, Step


class LoggedEvent(NamedTuple):
    record: LogEvent
    event: Event


@dataclass(slots=True)
class MergedCall:
    row: ToolCall
    call: Call
    earlier_start: datetime
    """Its start before this batch. A call whose result came first has been placed at that result's time until now."""
    earlier_end: datetime | None = None
    is_same_request: bool = False
    """Its tool, subject and start are as they were, so the batch can only have told how it ended."""
    changes_outcome: bool = False
    """The session's outcome may differ now."""
    outcome: Outcome | None = None
    """What it did to the plan, for a todo call."""

    @property
    def changed_from(self) -> datetime:
        return min(self.earlier_start, self.row.started_at)


@dataclass(frozen=True)
class Fold:
    """Todo calls applied in order on top of `base`."""

    session: AgentSession
    base: Plan
    outcomes: list[tuple[ToolCall, Outcome]]
    replaces_revisions: bool
    folded_until: datetime | None
    """The time of the latest todo call that had been folded before these."""

    @cached_property
    def changed_steps(self) -> list[Step]:
        """Each as it last stood. Where revisions are replaced, any step may have changed."""
        before = {step.id: step for step in self.base.steps}
        latest = before | {step.id: step for _, outcome in self.outcomes for step in outcome.plan.steps}
        return [step for key, step in latest.items() if self.replaces_revisions or step is not before.get(key)]


class Place(NamedTuple):
    """An event's place in order of time."""

    at: datetime
    pk: int


class Stretch(NamedTuple):
    """Those of a log's events up to a position that lie between two places. None leaves that end open."""

    until: int
    after: Place | None = None
    last: Place | None = None

    def events_of(self, root: AgentSession) -> LogEventQuerySet:
        # Adding 0 keeps the planner on the index by time.
        events = root.log.by_agents().alias(position=F("seq") + 0).filter(position__lte=self.until)
        if after := self.after:
            events = events.filter(at__gte=after.at).exclude(at=after.at, pk__lte=after.pk)
        if last := self.last:
            events = events.filter(at__lte=last.at).exclude(at=last.at, pk__gt=last.pk)
        return events


@dataclass
class Batch:
    events: list[LoggedEvent] = field(default_factory=list)
    sessions: dict[tuple[int, str], AgentSession] = field(default_factory=dict)
    """Each agent that the events concern, and its parent, by top-level session and agent name."""
    calls: dict[tuple[int, str], MergedCall] = field(default_factory=dict)
    """By the calling agent's session and the call id."""
    folds: list[Fold] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """Those that this batch made, or made again."""
    new_waits: list[tuple[AgentSession, Wait]] = field(default_factory=list)
    """Those that were not known before this batch, each with its agent."""
    weakenings: dict[int, list[Weakening]] = field(default_factory=dict)
    """All those of each agent whose timeline the batch changes."""
    needs_rebuild: set[AgentSession] = field(default_factory=set)
    """Top-level sessions in which this batch has shown that something counted earlier should not have been."""
    is_replay: bool = True
    """False only for events that have just arrived. A replay notifies nobody."""
    stretch: Stretch | None = None
    """What it holds, if it is a piece of a replay in order of time. Otherwise it follows all earlier positions."""

    def agent_of(self, logged: LoggedEvent) -> AgentSession:
        return self.sessions[logged.record.session_id, logged.record.agent]
