"""What a log record's payload becomes when it is erased, whole or of one text."""

from typing import Any

import orjson

from sessions.log_entries.base import FREE_TEXT_FIELDS, entry_of
from sessions.models import LogEvent
from todoboard.events.excising import excised_event, excised_fields, shows
from todoboard.events.payloads import payload_of
from todoboard.events.remains import content_of, remains_of

_ANY_SESSION = "-"


def emptied(record: LogEvent) -> str:
    """Return the payload without any of its content."""
    if not record.is_entry:
        return payload_of(remains_of(record.as_event(_ANY_SESSION)))
    remains = (entry := entry_of(record)) and entry.without_text()
    return remains.model_dump_json() if remains else ""


def has_content(record: LogEvent) -> bool:
    """Whether erasing the record whole would remove anything more."""
    return not record.is_erased or any(_content(record).values())


def holds(record: LogEvent, text: str) -> bool:
    return shows(list(_content(record).values()), text)


def without(record: LogEvent, text: str) -> str | None:
    """Return the payload with a text cut out, or None if only erasing it whole would remove the text."""
    if not record.is_entry:
        event = excised_event(record.as_event(_ANY_SESSION), text)
        return payload_of(event) if event else None
    fields = excised_fields(_content(record), text)
    return None if fields is None else orjson.dumps(orjson.loads(record.payload) | fields).decode()


def _content(record: LogEvent) -> dict[str, Any]:
    fields = orjson.loads(record.payload or "{}")
    names = FREE_TEXT_FIELDS if record.is_entry else content_of(record.as_event(_ANY_SESSION))
    return {name: value for name, value in fields.items() if name in names}
