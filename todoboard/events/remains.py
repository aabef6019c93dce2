"""Builds an erased event's remains (the event without its content), and recognises copies of that content."""

from collections.abc import Iterator
from typing import Any

from todoboard.events.types import CallEvent, ConversationEvent, Event, MessageEvent, StateEvent, ToolCallEvent

# Named one by one, so that a field which is added later is erased.
_KEPT = frozenset({
    "session", "agent", "type", "id", "at", "feed", "call_id", "yields_to", "withheld", "amends",
    "source", "parent_call_id", "forked_from",
    "role", "usage", "tool", "is_error", "exit_code", "parent_list", "state", "kind",
    "refused", "wait_id", "blocking", "reminder", "failed", "background", "hold",
    "sha", "replaces", "made_by", "committed_at", "has_other_changes",
})  # fmt: skip
_SHORTEST_GIST_OF_A_CALL = 12


def remains_of(event: Event) -> Event:
    """Return the event without its content. It still shows that something happened, for the audit."""
    blanks: dict[str, Any] = dict.fromkeys(content_of(event))
    if isinstance(event, ConversationEvent):
        blanks["withheld"] = True
    if isinstance(event, MessageEvent):
        blanks["text"] = ""
    elif isinstance(event, CallEvent) and (event.output is not None or event.data is not None):
        blanks["output"] = ""
    return event.model_copy(update=blanks)


def content_of(event: Event) -> dict[str, Any]:
    """Return the event's fields that may hold free text, which erasure removes."""
    return {name: value for name, value in vars(event).items() if name not in _KEPT and value is not None}


def texts_in(value: Any) -> Iterator[str]:
    """Yield every string among the values of nested JSON."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def gists_of(event: Event) -> set[str]:
    """Return the texts that identify a copy of this event from another feed, whatever its ids and shape."""
    if isinstance(event, CallEvent):
        parts = [event.input if isinstance(event, ToolCallEvent) else None, event.output]
        longest = (max(texts_in(part), key=len, default="").strip() for part in parts)
        return {text for text in longest if len(text) >= _SHORTEST_GIST_OF_A_CALL}
    text = event.reason if isinstance(event, StateEvent) else getattr(event, "text", None)
    return {gist} if text and (gist := text.strip()) else set()


def shares_call_ids(event: Event) -> bool:
    """Whether this is a call whose copies in other feeds have the same call id."""
    return isinstance(event, CallEvent) and not event.yields_to
