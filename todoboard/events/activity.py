"""An agent's state (working, waiting, idle or ended), accumulated from its events in any order."""

from collections.abc import Collection
from datetime import datetime

from pydantic import BaseModel, Field

from todoboard.events.shortening import shorten
from todoboard.events.timing import time_of
from todoboard.events.types import CallEvent, MessageEvent, State, StateEvent, ToolCallEvent
from todoboard.events.waits.wait import Wait

_ERROR_CHARS = 500
_SUBAGENTS_REMEMBERED = 20


class Declaration(BaseModel):
    """The state that the agent last reported for itself."""

    state: State
    at: datetime
    background: list[str] = Field(default_factory=list)


class Failure(BaseModel):
    """An error that ended a turn, such as the model's rate limit."""

    at: datetime
    reason: str = ""


class Activity(BaseModel):
    """The part of a summary that gives the state. Each field keeps its latest value, so order does not matter."""

    declared: Declaration | None = None
    failure: Failure | None = None
    active_at: datetime | None = None
    """The latest message, call or result."""
    work_began_at: datetime | None = None
    """The latest prompt or call. Replies and results may trail the end of a turn, and these cannot."""
    went_on_at: datetime | None = None
    """The latest sign that an earlier failure is past."""
    turn_changed_at: datetime | None = None
    """The latest prompt or end of a turn. No call from before it is still running."""
    idle_reminder_at: datetime | None = None
    waits: list[Wait] = Field(default_factory=list)
    """The open waits, oldest first. The main agent's include its subagents'."""
    wait_ended_at: datetime | None = None
    """No wait ended later than this."""
    abandoned_at: datetime | None = None
    """When a subagent's wait was last left unanswered, which is the only sign that it was interrupted."""
    subagents_at_work: dict[str, datetime] = Field(default_factory=dict)
    """Those that have not ended, each with the last time that it began some work."""

    @property
    def state(self) -> State:
        own = self._own_state
        if own != "ended" and self.waits:
            return "waiting"
        return "working" if own == "idle" and self._awaits_subagent else own

    @property
    def error(self) -> Failure | None:
        """The error that ended the last turn, while the agent has not gone on."""
        is_current = self.failure and self.failure.at >= (self.went_on_at or self.failure.at)
        return self.failure if is_current and self.state == "idle" else None

    def has_waited_since(self, moment: datetime) -> bool:
        """Whether any wait may have been open at or after a moment."""
        return bool(self.waits or (self.wait_ended_at and self.wait_ended_at >= moment))

    def set_waits(self, agent: str, waits: Collection[Wait], since: datetime | None = None) -> None:
        """Take this agent's share of a session's waits: all that had not ended before `since`."""
        own = [wait for wait in waits if agent in ("", wait.agent)]
        self.waits = [wait for wait in own if not wait.ended_at]
        self.wait_ended_at = max((wait.ended_at for wait in own if wait.ended_at), default=self.wait_ended_at)
        if agent:
            earlier = self.abandoned_at if since and self.abandoned_at and self.abandoned_at < since else None
            self.abandoned_at = _latest(earlier, *(wait.ended_at for wait in own if wait.ending == "abandoned"))

    def note_subagent(self, name: str, subagent: "Activity") -> None:
        """Record whether a subagent is still at work."""
        began_at = _latest(subagent.work_began_at, subagent.declared.at if subagent.declared else None)
        if began_at and subagent.state in ("working", "waiting"):
            self.subagents_at_work[name] = began_at
        else:
            self.subagents_at_work.pop(name, None)
        if len(self.subagents_at_work) > _SUBAGENTS_REMEMBERED:
            del self.subagents_at_work[min(self.subagents_at_work, key=self.subagents_at_work.__getitem__)]

    def _add_state(self, event: StateEvent) -> None:
        if event.hold:
            return
        at = time_of(event)
        if event.state in ("idle", "ended"):
            self.turn_changed_at = _latest(at, self.turn_changed_at)
        if event.state in ("working", "ended"):
            self.went_on_at = _latest(at, self.went_on_at)
        if event.failed and (self.failure is None or at >= self.failure.at):
            self.failure = Failure(at=at, reason=shorten(event.reason or "", _ERROR_CHARS, close_up=True))
        if event.reminder and event.state == "idle":
            self.idle_reminder_at = _latest(at, self.idle_reminder_at)
        elif not event.reminder and (self.declared is None or at >= self.declared.at):
            self.declared = Declaration(state=event.state, at=at, background=event.background or [])

    def _add_work(self, event: MessageEvent | CallEvent) -> None:
        at, is_prompt = time_of(event), isinstance(event, MessageEvent) and event.role == "user"
        self.active_at = _latest(at, self.active_at)
        if is_prompt:
            self.turn_changed_at = _latest(at, self.turn_changed_at)
        if is_prompt or isinstance(event, ToolCallEvent):
            self.work_began_at = _latest(at, self.work_began_at)
        if is_prompt or isinstance(event, ToolCallEvent) or (isinstance(event, MessageEvent) and event.text):
            self.went_on_at = _latest(at, self.went_on_at)

    @property
    def _own_state(self) -> State:
        """The state, leaving aside open waits and subagents."""
        declared = self.declared
        last_sign = _latest(declared.at if declared else None, self.work_began_at)
        if declared and declared.state in ("idle", "ended") and declared.at == last_sign:
            return declared.state
        if self.abandoned_at and last_sign and self.abandoned_at > last_sign:
            return "ended"
        reminded_at = self.idle_reminder_at
        return "idle" if reminded_at and reminded_at >= (last_sign or reminded_at) else "working"

    @property
    def _awaits_subagent(self) -> bool:
        """Whether a subagent has outlived the turn: the agent said so, or the subagent has begun work since."""
        declared = self.declared
        said_idle = declared and declared.state == "idle" and declared.at >= (self.work_began_at or declared.at)
        idle_since = declared.at if declared and said_idle else self.idle_reminder_at
        named = declared.background if declared and said_idle else ()
        return any(name in named or (idle_since and at > idle_since) for name, at in self.subagents_at_work.items())


def _latest(*moments: datetime | None) -> datetime | None:
    return max(filter(None, moments), default=None)
