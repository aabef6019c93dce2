"""What is left of an erased event, and how its copies are recognised."""

from collections.abc import Iterator
from typing import Any

from todoboard.events.types import CallEvent, ConversationEvent, Event, MessageEvent, StateEvent, ToolCallEvent

# Named one by one, so that a field which is added later is erased.
_KEPT = frozenset({
    "session", "agent", "type", "id", "at", "feed", "call_id", "yields_to", "withheld",
    "source", "parent_call_id", "forked_from",
    "role", "usage", "tool", "is_error", "exit_code", "parent_list", "state", "kind",
})  # fmt: skip
_SHORTEST_GIST_OF_A_CALL = 12


def remains_of(event: Event) -> Event:
    """The event without its content. It still says that something happened, so the audit reads "cannot tell"."""
    blanks: dict[str, Any] = dict.fromkeys(content_of(event))
    if isinstance(event, ConversationEvent):
        blanks["withheld"] = True
    if isinstance(event, MessageEvent):
        blanks["text"] = ""
    elif isinstance(event, CallEvent) and (event.output is not None or event.data is not None):
        blanks["output"] = ""
    return event.model_copy(update=blanks)


def content_of(event: Event) -> dict[str, Any]:
    """The fields that may hold any text."""
    return {name: value for name, value in vars(event).items() if name not in _KEPT and value is not None}


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)


def gists_of(event: Event) -> set[str]:
    """The texts that another feed's copy would have too, whatever its ids and its shape."""
    if isinstance(event, CallEvent):
        parts = [event.input if isinstance(event, ToolCallEvent) else None, event.output]
        longest = (max(texts_in(part), key=len, default="").strip() for part in parts)
        return {text for text in longest if len(text) >= _SHORTEST_GIST_OF_A_CALL}
    text = event.reason if isinstance(event, StateEvent) else getattr(event, "text", None)
    return {gist} if text and (gist := text.strip()) else set()


def shares_call_ids(event: Event) -> bool:
    """Whether this is a call whose copies in other feeds have the same call id."""
    return isinstance(event, CallEvent) and not event.yields_to
