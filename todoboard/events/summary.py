"""A running summary of one agent's events: its labels, state, times and tokens.

Events may be added in any order: each field remembers the time of the event that set it.
"""

import re
from datetime import datetime
from typing import Any

from pydantic import Field

from todoboard.events.activity import Activity
from todoboard.events.prompts import subject_of
from todoboard.events.repositories import repository_at
from todoboard.events.shortening import shorten
from todoboard.events.timing import time_of
from todoboard.events.tokens import Tally
from todoboard.events.types import (
    BaseEvent,
    CallEvent,
    ConversationEvent,
    Event,
    MessageEvent,
    SessionEvent,
    StateEvent,
)

_LABELS = frozenset(SessionEvent.model_fields) - frozenset(BaseEvent.model_fields) - {"type"}
_LABEL_CHARS = 500
_TITLE_CHARS = 100
# Bounded input (1000 characters): a title is made from the start of a prompt, and `_headline` cuts it there.
_MARKUP = re.compile(r"^#{1,6} |\[([^]\n]+)\]\(https?://[^)\s]+\)", re.MULTILINE)


class Summary(Activity):
    """The accumulated summary, stored as JSON with the session."""

    labels: dict[str, tuple[datetime, Any]] = Field(default_factory=dict)
    first_prompt: tuple[datetime, str] | None = None
    started_at: datetime | None = None
    updated_at: datetime | None = None
    channels: set[str] = Field(default_factory=set)
    """Which feeds have sent calls and which messages, as `call:FEED` and `message:FEED`."""
    awaited_channels: set[str] = Field(default_factory=set)
    """The channels that some event yields to."""
    tokens: list[Tally] = Field(default_factory=list)
    """Not filled by `add`: whether a message counts may depend on the events that came with it."""
    subagents_tokens: list[Tally] = Field(default_factory=list)
    """The sum of its subagents' `shares_of`. Only the server keeps it."""

    def add(self, event: Event) -> None:
        """Update the summary with one event."""
        at = time_of(event)
        self.widen(at)
        if isinstance(event, SessionEvent):
            self._add_labels(event, at)
        elif isinstance(event, StateEvent):
            self._add_state(event)
        elif isinstance(event, ConversationEvent):
            self._add_activity(event, at)

    def widen(self, at: datetime) -> None:
        """Make the session's span include this moment, as it must a subagent's events."""
        if self.started_at is None or at < self.started_at:
            self.started_at = at
        if self.updated_at is None or at > self.updated_at:
            self.updated_at = at

    def counts(self, event: Event) -> bool:
        """Whether an event is used. One that yields to another feed is not, once that feed has reported."""
        if not isinstance(event, ConversationEvent) or event.yields_to is None:
            return True
        return _channel(event, event.yields_to) not in self.channels

    @property
    def title(self) -> str:
        return self.label("title") or (self.first_prompt[1] if self.first_prompt else "")

    @property
    def repository(self) -> str:
        return self.label("repository") or repository_at(self.label("cwd"))

    def label(self, name: str) -> str:
        """Return the latest value of a session field such as `cwd`, or ""."""
        return str(self.labels[name][1]) if name in self.labels else ""

    def _add_labels(self, event: SessionEvent, at: datetime) -> None:
        for name in _LABELS:
            value = getattr(event, name)
            if value and not str(value).isspace() and (name not in self.labels or at >= self.labels[name][0]):
                self.labels[name] = (at, value[:_LABEL_CHARS])

    def _add_activity(self, event: MessageEvent | CallEvent, at: datetime) -> None:
        if event.yields_to:
            self.awaited_channels.add(_channel(event, event.yields_to))
        else:
            self.channels.add(_channel(event, event.feed))
        if isinstance(event, MessageEvent) and event.role == "system":
            return
        self._add_work(event)
        prompt = event.text if isinstance(event, MessageEvent) and event.role == "user" else None
        if (
            prompt
            and (self.first_prompt is None or at < self.first_prompt[0])
            and (title := _headline(subject_of(prompt)))
        ):
            self.first_prompt = (at, title)


def _channel(event: ConversationEvent, feed: str) -> str:
    return f"{'message' if isinstance(event, MessageEvent) else 'call'}:{feed}"


def _headline(prompt: str) -> str:
    """Its first lines, as far as they are needed to say something, without Markdown's marks."""
    words = ""
    for line in _MARKUP.sub(r"\1", prompt[: _TITLE_CHARS * 10]).split("\n"):
        if len(words) < _TITLE_CHARS // 2 or (line.strip() and line.lstrip()[0].islower()):
            words = " ".join([*words.split(), *line.split()])
        else:
            break
    return shorten(words, _TITLE_CHARS, close_up=True)
