"""A top-level session as the board shows it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from django.db.models import OuterRef, Prefetch, Subquery, TextChoices
from django.utils import timezone

from sessions.models import AgentSession, ToolCall
from sessions.models.session import AgentSessionQuerySet
from sessions.queries.checklist import Checklist
from todoboard.audit.documents import SessionState

ON_BOARD_FOR = timedelta(days=1)

_RECENT_CALLS = 4
_SUBAGENTS_SHOWN = 3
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


@dataclass
class Card:
    session: AgentSession
    recent_calls: list[ToolCall]
    """Oldest first."""
    now: datetime

    @cached_property
    def state(self) -> SessionState:
        return self.session.current_state(self.now)

    @cached_property
    def checklist(self) -> Checklist:
        return Checklist.of(self.session.plan)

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

    @cached_property
    def dismissed_by(self) -> set[int]:
        return {each.user_id for each in self.session.dismissals.all() if each.log_length == self.session.log_length}

    def _needs(self) -> Iterator[Need]:
        for agent in (self.session, *self.session.subagents.all()):
            if wait := agent.wait:
                label = _WAITS.get(wait.kind or "", "Waiting")
                yield Need(agent, label, wait.reason or "", wait.at, is_command=wait.kind == "permission")


def load_cards(sessions: AgentSessionQuerySet) -> list[Card]:
    """In four queries, however many sessions there are and however long."""
    newest = ToolCall.objects.filter(session=OuterRef("pk")).order_by("-started_at", "-seq").values("pk")
    # A sliced prefetch would rank every call of every session. These each read a few entries of an index.
    recent = {f"recent_call_{age}": Subquery(newest[age : age + 1]) for age in reversed(range(_RECENT_CALLS))}
    subagents = Prefetch("subagents", AgentSession.objects.order_by("started_at"))
    rows = sessions.select_related("project").prefetch_related(subagents, "dismissals").annotate(**recent)
    call_ids = {session: [pk for name in recent if (pk := getattr(session, name))] for session in rows}
    calls = ToolCall.objects.in_bulk([pk for pks in call_ids.values() for pk in pks])
    now = timezone.now()
    return [Card(session, [calls[pk] for pk in pks if pk in calls], now) for session, pks in call_ids.items()]


def _milliseconds(moment: datetime) -> int:
    return int(moment.timestamp() * 1000)
