"""Log records prepared for the log pages."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import orjson

from sessions.log_entries.base import entry_of
from sessions.log_entries.erasure import CallRetold
from sessions.models import AgentSession, LogEvent, Retelling
from sessions.models.log import Link
from sessions.privacy.copies import erasable_entry_types
from sessions.privacy.payloads import has_content
from todoboard.events.headline import headline
from todoboard.events.payloads import DERIVED_ID
from todoboard.events.remains import content_of, texts_in
from todoboard.events.types import Event, ToolCallEvent

_GIST_CHARS = 200
_PARTS = {
    "tool": "tool",
    "input": "input",
    "output": "output",
    "exit code": "exit_code",
    "error flag": "is_error",
    "structured result": "data",
}


@dataclass(frozen=True)
class Line:
    """One log record as a row of a log page."""

    record: Link

    @cached_property
    def gist(self) -> str:
        """A one-line summary of the record."""
        record = self.record
        if record.is_erased and not (isinstance(record, LogEvent) and has_content(record)):
            return ""
        if not isinstance(record, LogEvent) or record.is_entry:
            entry = entry_of(record)
            return f"{record.author} {entry.describe() if entry else record.type}"
        event = record.as_event("-")
        if isinstance(event, ToolCallEvent):
            return f"{event.tool} {headline(event.input)}"
        return " ".join(" ".join(text[:_GIST_CHARS] for text in texts_in(content_of(event))).split())[:_GIST_CHARS]

    @property
    def is_erasable(self) -> bool:
        record = self.record
        return (
            isinstance(record, LogEvent)
            and has_content(record)
            and (not record.is_entry or record.type in erasable_entry_types())
        )

    @property
    def payload(self) -> object:
        return orjson.loads(self.record.payload or "{}")


@dataclass(frozen=True)
class Versions:
    """Two conflicting reports of one call: the original and its retelling."""

    feed: str
    first_counts: bool
    """False if they came without ids, since then both are events of the call."""
    later_at: datetime
    parts: list[tuple[str, object, object]]
    """Each part that differs: its name, what was said first, and what was said later."""


def versions_of(agent: AgentSession, call_id: str) -> list[Versions]:
    """Each retelling of a call, compared with the original."""
    rows = Retelling.objects.filter(
        original__session=agent.root_id, original__agent=agent.agent, original__call_id=call_id
    )
    found = []
    for row in rows.select_related("record", "original").order_by("record__seq"):
        if isinstance(entry := entry_of(row.record), CallRetold):
            first, later = row.original.as_event(agent.name), entry.as_event(row.original, agent.name)
            parts = [(part, _part(first, part), _part(later, part)) for part in entry.parts]
            first_counts = not row.original.source_id.startswith(DERIVED_ID)
            found.append(Versions(row.original.feed, first_counts, row.record.at, parts))
    return found


def _part(event: Event, part: str) -> object:
    value = getattr(event, _PARTS[part])
    return bool(value) if part == "error flag" else value
