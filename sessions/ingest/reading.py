"""Reads the body of `POST /api/v1/events`, in the server or in a worker process."""

from collections.abc import Iterable

from pydantic import BaseModel

from sessions.ingest.http import json_object
from sessions.problems import Problem
from todoboard.events.limits import MAX_EVENTS
from todoboard.events.types import Event, InvalidEventError, parse_event


class Rejection(BaseModel):
    index: int
    error: str


def items_in(body: bytes) -> list[object]:
    items = json_object(body).get("events")
    if not isinstance(items, list):
        raise Problem(422, 'events: must be a list. Send {"events": [...]}.')
    if len(items) > MAX_EVENTS:
        raise Problem(413, f"events: {len(items)} is over the limit of {MAX_EVENTS:,} a request. Send them in parts.")
    return items


def valid_events(items: Iterable[tuple[int, object]]) -> tuple[dict[int, Event], list[Rejection]]:
    """The valid events, cleaned and redacted, by where each stood in the request, and the invalid ones."""
    events, rejected = {}, []
    for index, item in items:
        try:
            events[index] = parse_event(item)
        except InvalidEventError as error:
            rejected.append(Rejection(index=index, error=str(error)))
    return events, rejected
