"""An agent's calls and messages in order of time: from the database on the server, from memory in `todoboard check`."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple, Protocol

from pydantic import BaseModel, ConfigDict

from todoboard.audit.calls.facts import Facts
from todoboard.audit.checks.tables import Kind
from todoboard.events import feeds
from todoboard.events.summary import Summary

MAX_MESSAGES = 10
EARLIEST = datetime(1970, 1, 1, tzinfo=UTC) - timedelta(days=1)
"""Before every event."""


def has_complete_feed(summary: Summary) -> bool:
    """Whether every call of this agent is reported, so that a missing one was really not made."""
    return f"call:{feeds.COMPLETE}" in summary.channels


def shows_work(tool: str, facts: Facts) -> bool:
    """Whether a call shows that its agent reports more than its todo list. A result alone may be a todo call's."""
    return bool(tool) and facts.role != "plan"


class CallRef(NamedTuple):
    """Identifies a call within a session. An id alone does not, since each agent may number its calls from 1."""

    agent: str
    """The subagent's name, or "" for the main agent."""
    call_id: str


@dataclass(frozen=True, slots=True)
class CallRecord:
    """One tool call, as the rules see it."""

    agent: str
    call_id: str
    tool: str
    headline: str
    at: datetime
    facts: Facts
    by_subagent: bool = False
    """It was made by a subagent of the agent that is being audited."""
    plan_problem: str = ""
    """Why a todo call was refused or is unreadable."""

    @property
    def ref(self) -> CallRef:
        return CallRef(self.agent, self.call_id)

    @property
    def is_work(self) -> bool:
        return self.facts.role != "plan"


class Weakening(BaseModel):
    """A call that made a failing check unable to fail, and the span of time in which its runs prove nothing."""

    model_config = ConfigDict(frozen=True)

    since: datetime
    """When the call started."""
    until: datetime | None = None
    """The last call that it covers, if it has ended."""
    read_until: datetime | None = None
    """No later call can change it."""
    is_excused: bool = False
    """The person allowed it, or the tested code went too. It is kept because a late event may change that."""

    def covers(self, moment: datetime) -> bool:
        return not self.is_excused and self.since <= moment and (self.until is None or moment <= self.until)


def is_weakened(weakenings: Iterable[Weakening], kinds: Collection[Kind], moment: datetime) -> bool:
    """Whether a run that started then proves nothing. Only tests stay weakened after the call that did it."""
    lasts = "test" in kinds or "any" in kinds
    return any(each.covers(moment) and (lasts or each.since == each.until) for each in weakenings)


class Timeline(Protocol):
    """One agent's timeline. The main agent's includes its subagents' calls."""

    @property
    def reports_calls(self) -> bool:
        """False for an agent that has sent nothing but its todo list."""

    @property
    def is_forked(self) -> bool:
        """Whether it continues another session, whose calls it does not hold."""

    @property
    def weakenings(self) -> Sequence[Weakening]:
        """What the rules on single calls have found, so those rules must run first."""

    def calls_until(self, moment: datetime) -> Iterator[CallRecord]:
        """The calls that started by then, latest first. The rules read only as far as they need."""

    def calls_from(self, moment: datetime, limit: int) -> Sequence[CallRecord]:
        """The first calls that started then or later, oldest first."""

    def prompts_between(self, start: datetime, end: datetime) -> Sequence[str]:
        """What the person said after `start` and up to `end`: the latest `MAX_MESSAGES`, with "" for a withheld one."""

    def replies_between(self, start: datetime, end: datetime) -> Sequence[str]:
        """The same for what the agent said."""

    def notes_between(self, start: datetime, end: datetime) -> Sequence[str]:
        """The same for what the agent's client added: system messages, and the summaries of compactions."""
