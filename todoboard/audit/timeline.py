"""An agent's calls and prompts in order of time: from the database on the server, from memory in `todoboard check`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol

from todoboard.audit.calls.facts import Facts
from todoboard.events import feeds
from todoboard.events.summary import Summary

MAX_PROMPTS = 10


def has_complete_feed(summary: Summary) -> bool:
    """Whether every call of this agent is reported, so that a missing one was really not made."""
    return f"call:{feeds.COMPLETE}" in summary.channels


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


class Timeline(Protocol):
    """One agent's timeline. The main agent's includes its subagents' calls."""

    @property
    def reports_calls(self) -> bool:
        """False for an agent that has sent nothing but its todo list."""

    def calls_until(self, moment: datetime) -> Iterator[CallRecord]:
        """The calls that started by then, latest first. The rules read only as far as they need."""

    def prompts_between(self, start: datetime, end: datetime) -> Sequence[str]:
        """What the person said after `start` and up to `end`: the latest `MAX_PROMPTS`."""
