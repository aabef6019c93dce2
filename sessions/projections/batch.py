"""A batch of logged events, with the working state that the projection stages pass on to each other."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sessions.models import AgentSession, Finding, LogEvent, ToolCall
from todoboard.audit.timeline import Weakening
from todoboard.events.calls import Call
from todoboard.events.types import Event
from todoboard.events.waits.wait import Wait
from todoboard.plans.plan import Outcome, Plan


class LoggedEvent(NamedTuple):
    record: LogEvent
    event: Event


@dataclass(slots=True)
class MergedCall:
    row: ToolCall
    call: Call
    changed_from: datetime
    """The earlier of its start now and its start before this batch."""
    changes_outcome: bool = False
    """The session's outcome may differ now."""
    outcome: Outcome | None = None
    """What it did to the plan, for a todo call."""


@dataclass(frozen=True, slots=True)
class Fold:
    """Todo calls applied in order on top of `base`."""

    session: AgentSession
    base: Plan
    outcomes: list[tuple[ToolCall, Outcome]]
    replaces_revisions: bool
    folded_until: datetime | None
    """The time of the latest todo call that had been folded before these."""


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

    def agent_of(self, logged: LoggedEvent) -> AgentSession:
        return self.sessions[logged.record.session_id, logged.record.agent]
