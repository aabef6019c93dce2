"""Converts between events and their stored form: columns (the envelope) and JSON text (the payload)."""

from hashlib import blake2b

import orjson

from todoboard.events.chain import Envelope
from todoboard.events.types import EVENT, CallEvent, Event, StateEvent

DERIVED_ID = "~"
"""Starts the id of an event that came without one, and is named after its content."""
ARRIVAL_ID = "@"
"""Starts the id of an event that is named after its arrival, so that only its own export repeats it."""

_ENVELOPE_FIELDS = {"session", "agent", "at", "feed", "id", "type", "call_id"}


def payload_of(event: Event) -> str:
    """Serialise the fields of an event that have no column of their own."""
    # The call id's column is for a call's own events, and a wait only refers to one.
    in_columns = _ENVELOPE_FIELDS - {"call_id"} if isinstance(event, StateEvent) else _ENVELOPE_FIELDS
    return event.model_dump_json(exclude=in_columns, exclude_defaults=True)


def source_id_of(event: Event, payload: str) -> str:
    """Return the key by which a resent event is deduplicated, or "" where a repeat may be a new event.

    Without an id, the same content is the same event only if a call id or a time pins it down.
    """
    if event.id:
        return event.id
    call_id = event.call_id if isinstance(event, CallEvent) else None
    if call_id is None and event.at is None:
        return ""
    return DERIVED_ID + blake2b(orjson.dumps([event.type, call_id, event.at, payload]), digest_size=8).hexdigest()


def event_from(session: str, envelope: Envelope, payload: str) -> Event:
    """Rebuild an event from its stored columns and payload."""
    return EVENT.validate_python(
        {
            "call_id": envelope.call_id or None,
            **orjson.loads(payload),
            "session": session,
            "agent": envelope.agent or None,
            "at": envelope.at,
            "feed": envelope.feed,
            "id": envelope.source_id or None,
            "type": envelope.type,
        }
    )
