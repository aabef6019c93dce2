"""Plans that agents propose in prose, as in Claude Code's and Codex's plan modes."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta

from todoboard.events.proposed_plan import proposed_plan
from todoboard.events.shortening import shorten
from todoboard.events.timing import time_of
from todoboard.events.types import Event, MessageEvent, StateEvent, ToolCallEvent

SAME_MOMENT = timedelta(minutes=1)
"""How far apart two feeds may date one proposal."""

_SAME_MOMENT_WITHOUT_TEXT = timedelta(seconds=15)
"""Shorter, since only the time then tells a second report from a new plan, which no approval may cover."""
_TOOLS = frozenset({"ExitPlanMode", "exit_plan_mode"})
_TITLE_CHARS = 120
_QUESTION_CHARS = 300


@dataclass(frozen=True, slots=True)
class Prose:
    """One report of a proposed plan."""

    text: str
    """Empty if the plan was withheld or erased, or is in a file that only the agent's machine has."""
    question: str
    """What the agent asked in place of sending the plan."""
    digest: str
    """Of the text. Without one it is of the occasion, since the next such proposal may be another plan."""
    at: datetime
    channel: str
    call_id: str

    @property
    def title(self) -> str:
        first_line = (self.text or self.question).partition("\n")[0].strip("#* \r").removeprefix("Plan: ")
        return shorten(first_line, _TITLE_CHARS) or "A plan whose text was not sent"

    def repeats(self, other: "Prose") -> bool:
        """Whether this reports the same proposal as `other`, and says no more of it."""
        if self.call_id and other.call_id:
            return self.call_id == other.call_id and self._is_within(other)
        is_timely = abs(self.at - other.at) <= (SAME_MOMENT if self.text else _SAME_MOMENT_WITHOUT_TEXT)
        return self.channel != other.channel and (is_timely or self._is_call_of(other)) and self._is_within(other)

    def _is_call_of(self, wait: "Prose") -> bool:
        """An agent that keeps its plan in a file reports the call only once it is answered, however late that is."""
        return bool(self.call_id) and wait.channel.startswith("state:") and not wait.text and wait.at <= self.at

    def _is_within(self, other: "Prose") -> bool:
        if not self.text:
            return bool(other.text or other.question or not self.question)
        return self.text == other.text or (self.text.endswith("…") and other.text.startswith(self.text[:-1]))


def _proposes(event: StateEvent) -> bool:
    return (event.state, event.kind) == ("waiting", "plan") and not (event.reminder or event.hold)


def prose_in(event: Event) -> Prose | None:
    """Return the plan that an event proposes: by a plan tool, in a tagged reply, or as the reason for a wait."""
    question = ""
    if isinstance(event, ToolCallEvent) and event.tool in _TOOLS:
        plan = event.input.get("plan") if isinstance(event.input, dict) else None
        text = plan.strip() if isinstance(plan, str) else ""
    elif isinstance(event, MessageEvent) and event.role == "assistant" and (block := proposed_plan(event.text)):
        text = block
    elif isinstance(event, StateEvent) and _proposes(event):
        text = (event.reason or "").strip()
        if text.endswith("?") and "\n" not in text and len(text) <= _QUESTION_CHARS:
            text, question = "", text
    else:
        return None
    call_id = getattr(event, "call_id", None) or ""
    named_by = f"text:{text}" if text else f"occasion:{call_id or event.id}"
    digest = hashlib.sha256(named_by.encode()).hexdigest()[:32]
    return Prose(text, question, digest, time_of(event), f"{event.type}:{event.feed}", call_id)
