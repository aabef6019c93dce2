"""What the rules may ask about a session. The server answers from its database, and `todoboard check` from memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from todoboard.audit.calls.facts import Facts
from todoboard.events.summary import Summary

MAX_PROMPTS = 10


def has_complete_feed(summary: Summary) -> bool:
    """A transcript holds every call, so one that shows only todo calls proves that no others were made."""
    return "call:transcript" in summary.channels


@dataclass(frozen=True, slots=True)
class CallRecord:
    """One call."""

    call_id: str
    tool: str
    headline: str
    at: datetime
    facts: Facts
    by_subagent: bool = False
    plan_problem: str = ""
    """Why a todo call was refused or is unreadable."""

    @property
    def is_work(self) -> bool:
        return self.facts.role != "plan"


class Timeline(Protocol):
    """One agent's history. The main agent's includes its subagents' calls."""

    @property
    def reports_calls(self) -> bool:
        """False for an agent that has sent nothing but its todo list."""

    def calls_until(self, moment: datetime) -> Iterator[CallRecord]:
        """The calls that started by then, latest first. The rules read only as far as they need."""

    def prompts_between(self, start: datetime, end: datetime) -> Sequence[str]:
        """What the person said after `start` and up to `end`: the latest `MAX_PROMPTS`."""
