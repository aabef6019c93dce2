"""The record of one wait."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from todoboard.events.types import WaitKind

Ending = Literal["answered", "abandoned", "replaced"]

_LABELS = {"question": "Asks a question", "permission": "Needs permission", "plan": "Wants plan approval"}


class Wait(BaseModel):
    """One request for a person's answer, merged from every report of it."""

    key: str
    """Unique in a session and its subagents. It survives reminders and rebuilds."""
    agent: str = ""
    at: datetime
    """When it was first reported."""
    kind: WaitKind | None = None
    reason: str | None = None
    call_id: str | None = None
    tool: str | None = None
    wait_id: str | None = None
    feed: str
    """The feed of the report that gave it its key."""
    blocking: bool = True
    hold: bool = False
    """The agent's edits are held. Only a verdict, a release or the end of the session ends it."""
    is_loose: bool = False
    """Its report named no call, tool or id, so any sign that the agent has gone on ends it."""
    amended_at: datetime | None = None
    """When a later event last changed any of the above."""
    ended_at: datetime | None = None
    ending: Ending | None = None
    answer_was_reported: bool = False
    """It ended at the answer itself, and not at a later sign of one, such as the approved command's result."""

    @property
    def label(self) -> str:
        return _LABELS.get(self.kind or "", "Waiting")
