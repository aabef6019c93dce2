"""Opens and ends the waits of a session and its subagents, by reading their events in order of time.

The result depends only on which events there are. Tracking can resume at any moment from the waits that were then open.
"""

from collections.abc import Callable, Iterable
from datetime import datetime
from hashlib import blake2b
from typing import Protocol

import orjson

from todoboard.events import feeds
from todoboard.events.headline import headline
from todoboard.events.shortening import shorten
from todoboard.events.timing import time_of
from todoboard.events.types import BaseEvent, CallEvent, Event, MarkerEvent, MessageEvent, StateEvent, ToolCallEvent
from todoboard.events.waits.matching import KnownCall, best_call, likeness
from todoboard.events.waits.wait import Ending, Wait

MAX_OPEN = 50
"""Past this many open waits in a session, a new one replaces the oldest."""
CALLS_SEARCHED = 64
REASON_CHARS = 4000


class History(Protocol):
    """What the tracker asks about the rest of the session. An agent's name is "" for the main one."""

    def open_calls(self, agent: str, at: datetime) -> Iterable[KnownCall]:
        """Of the agent's last `CALLS_SEARCHED` calls up to a moment, those that then had no result."""

    def has_finished(self, agent: str, call_id: str, at: datetime) -> bool:
        """Whether a call had its result by a moment."""

    def runs_in_background(self, subagent: str, at: datetime) -> bool:
        """Whether the call that started a subagent had already succeeded, and so was not waiting for it."""

    def had_wait(self, key: str) -> bool:
        """Whether a wait with this key had ended before tracking resumed."""


def track(events: Iterable[Event], history: History, still_open: Iterable[Wait] = ()) -> list[Wait]:
    """Return the waits that were open before these events and those that they open, oldest first."""
    tracker = _Tracker(history, still_open)
    for event in sorted(events, key=_place):
        tracker.read(event)
    return sorted([*tracker.ended.values(), *tracker.open], key=lambda wait: (wait.at, wait.key))


def opens_wait(event: Event) -> bool:
    """Whether an event reports a wait."""
    return isinstance(event, StateEvent) and event.state == "waiting"


class _Tracker:
    def __init__(self, history: History, still_open: Iterable[Wait]) -> None:
        self.history = history
        not_ended = {"ended_at": None, "ending": None, "answer_was_reported": False}
        self.open = [wait.model_copy(update=not_ended) for wait in still_open]
        self.open.sort(key=lambda wait: (wait.at, wait.key))
        self.ended: dict[str, Wait] = {}

    def read(self, event: Event) -> None:
        if isinstance(event, StateEvent) and event.state == "waiting":
            self._report(event)
        elif not self.open:
            return
        elif isinstance(event, StateEvent):
            self._state(event)
        elif isinstance(event, CallEvent):
            self._call(event)
        elif isinstance(event, MessageEvent):
            self._message(event)
        elif isinstance(event, MarkerEvent) and event.kind == "resume" and not event.agent:
            self._end(event, "abandoned", lambda wait: bool(wait.agent))

    def _report(self, event: StateEvent) -> None:
        if event.reminder and any(wait.blocking for wait in self.open):
            return
        new = _wait_of(event)
        own = [wait for wait in self.open if (wait.agent, wait.hold) == (new.agent, new.hold)]
        if known := self._tie(new, own) or next((wait for wait in own if _is_same(wait, new)), None):
            self._merge(known, new)
            return
        if new.blocking and new.call_id and self.history.has_finished(new.agent, new.call_id, new.at):
            if not new.wait_id:
                return
            new.call_id = None  # The model has used the id before.
        if self._is_used(new.key):
            if new.wait_id:
                return
            new.key = _key_of_report(event)
        self._end_own(event, "replaced", lambda wait: not new.hold and _is_replaced(wait, new))
        if len(self.open) >= MAX_OPEN:
            oldest = self.open[0]
            self._end(event, "replaced", lambda wait: wait is oldest)
        self.open.append(new)
        self.open.sort(key=lambda wait: (wait.at, wait.key))

    def _tie(self, new: Wait, own: list[Wait]) -> Wait | None:
        """Give a new wait the call that its text or tool points to, or return the open wait that it only repeats."""
        if new.call_id or new.wait_id or not new.blocking:
            return None
        taken = {wait.call_id for wait in own}
        call = best_call(self.history.open_calls(new.agent, new.at), new.tool, new.reason, taken)
        is_another = call and call.call_id not in taken and (not new.reason or likeness(call, new.tool, new.reason))
        if not is_another and (twin := next((wait for wait in own if _reads_alike(wait, new)), None)):
            return twin
        if call:
            new.call_id = call.call_id
            # Our own released clients name no tool, but they do report the end of each call.
            new.is_loose &= new.feed not in (feeds.HOOK, feeds.PLUGIN)
        return None

    def _merge(self, wait: Wait, again: Wait) -> None:
        before = wait.model_copy()
        # A hook's report usually arrives first, so its key has been announced before the transcript's is known.
        if wait.feed == feeds.TRANSCRIPT != again.feed and (again.key == wait.key or not self._is_used(again.key)):
            wait.key, wait.feed, wait.wait_id = again.key, again.feed, again.wait_id
        wait.reason = max(wait.reason, again.reason, key=lambda reason: len(reason or ""))
        wait.call_id, wait.tool = wait.call_id or again.call_id, wait.tool or again.tool
        wait.is_loose &= again.is_loose
        if wait != before:
            wait.amended_at = again.at

    def _is_used(self, key: str) -> bool:
        return key in self.ended or any(wait.key == key for wait in self.open) or self.history.had_wait(key)

    def _state(self, event: StateEvent) -> None:
        if event.hold:
            self._end(event, "answered", lambda wait: wait.hold)
        elif event.state == "ended":
            self._end(event, "abandoned", lambda wait: not event.agent or wait.agent == event.agent)
        elif event.state == "idle":
            self._end_own(event, "abandoned", lambda wait: wait.blocking)
            if not event.agent and (running := event.background) is not None:
                self._end(event, "abandoned", lambda wait: bool(wait.agent) and wait.agent not in running)
        elif event.wait_id:
            self._end_own(event, "answered", lambda wait: wait.wait_id == event.wait_id)
        elif event.call_id:
            self._end_own(event, "answered", lambda wait: wait.call_id == event.call_id)
        else:
            self._end_own(event, "answered", lambda wait: wait.blocking)

    def _call(self, event: CallEvent) -> None:
        if isinstance(event, ToolCallEvent):
            self._adopt(event)

        def is_over(wait: Wait) -> bool:
            if wait.call_id == event.call_id:
                return wait.blocking and event.has_result
            return wait.is_loose and not (wait.call_id and event.has_result)

        self._end_own(event, "answered", is_over)

    def _adopt(self, event: ToolCallEvent) -> None:
        """Tie a wait to a call that is reported only after it."""
        own = [wait for wait in self.open if wait.agent == (event.agent or "")]
        untied = [wait for wait in own if wait.tool == event.tool and not wait.call_id]
        if not untied or any(wait.call_id == event.call_id for wait in own):
            return
        call = KnownCall(event.call_id, event.tool, headline(event.input), time_of(event))
        for wait in untied:
            if not (wait.reason and call.headline) or likeness(call, wait.tool, wait.reason):
                wait.call_id, wait.amended_at = call.call_id, call.started_at
                return

    def _message(self, event: MessageEvent) -> None:
        if event.role == "user":
            self._end_own(event, "abandoned", lambda wait: wait.blocking and not wait.is_loose)
            self._end_own(event, "answered", lambda wait: True)
            if not event.agent:
                at = time_of(event)
                outlasts = self.history.runs_in_background
                self._end(event, "abandoned", lambda wait: not (wait.hold or outlasts(wait.agent, at)))
        elif event.role == "assistant":
            # The model has replied again, so a call that was never reported is over.
            self._end_own(event, "answered", lambda wait: wait.is_loose or (bool(event.text) and _lacks_call(wait)))

    def _end_own(self, event: BaseEvent, ending: Ending, is_over: Callable[[Wait], bool]) -> None:
        self._end(event, ending, lambda wait: wait.agent == (event.agent or "") and not wait.hold and is_over(wait))

    def _end(self, event: BaseEvent, ending: Ending, is_over: Callable[[Wait], bool]) -> None:
        for wait in filter(is_over, self.open):
            wait.ended_at, wait.ending = time_of(event), ending
            wait.answer_was_reported = ending == "answered" and isinstance(event, StateEvent)
            self.ended[wait.key] = wait
        self.open = [wait for wait in self.open if not wait.ended_at]


def _wait_of(event: StateEvent) -> Wait:
    agent = event.agent or ""
    if event.wait_id:
        key = _digest(agent, "wait", event.wait_id)
    else:
        key = _digest(agent, "call", event.call_id, event.kind) if event.call_id else _key_of_report(event)
    return Wait(
        key=key,
        agent=agent,
        at=time_of(event),
        reason=event.reason and shorten(event.reason, REASON_CHARS, close_up=True),
        is_loose=event.blocking and not (event.call_id or event.tool or event.wait_id),
        **event.model_dump(include={"kind", "call_id", "tool", "wait_id", "feed", "blocking", "hold"}),
    )


def _key_of_report(event: StateEvent) -> str:
    return _digest(event.agent, "report", event.feed, event.id or time_of(event))


def _digest(*parts: object) -> str:
    return blake2b(orjson.dumps(parts), digest_size=10).hexdigest()


def _is_same(wait: Wait, new: Wait) -> bool:
    if wait.wait_id and new.wait_id:
        return wait.wait_id == new.wait_id
    if (wait.kind, wait.blocking) != (new.kind, new.blocking):
        return False
    if wait.call_id and new.call_id:
        return wait.call_id == new.call_id
    # Each feed has its own words for a wait.
    return wait.feed != new.feed or (_reads_alike(wait, new) and not new.wait_id)


def _reads_alike(wait: Wait, new: Wait) -> bool:
    same_tool = wait.tool == new.tool or not (wait.tool and new.tool)
    return same_tool and (wait.kind, wait.reason, wait.blocking) == (new.kind, new.reason, new.blocking)


def _is_replaced(wait: Wait, new: Wait) -> bool:
    is_about_same_call = bool(new.call_id) and wait.call_id == new.call_id and not (wait.wait_id and new.wait_id)
    return is_about_same_call or (wait.is_loose and not wait.call_id) or wait.kind == new.kind == "plan"


def _lacks_call(wait: Wait) -> bool:
    return wait.blocking and not (wait.call_id or wait.wait_id)


def _place(event: Event) -> tuple[object, ...]:
    """Of events with one time, a wait follows the activity that led to it, and precedes its own answer."""
    rank = 0
    if isinstance(event, StateEvent):
        is_answer = event.state == "ended" or event.wait_id or event.call_id
        rank = 2 if event.state == "waiting" else 3 if is_answer else 1
    return time_of(event), rank, event.agent or "", event.feed, event.id or ""
