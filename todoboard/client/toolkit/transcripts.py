"""Finds the calls in a transcript, and rebuilds the list that they made."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from todoboard.events.calls import Call, merge_call
from todoboard.events.types import EVENT, CallEvent, RawEvent
from todoboard.sources.files.transcript import read_chunks
from todoboard.sources.message_lists import MessageListReader
from todoboard.tools.style import Settings
from todoboard.tools.styles import style_named
from todoboard.tools.todos import TodoList
from todoboard.tools.transcript import list_after

logger = logging.getLogger("todoboard")

Transcript = Iterable[Any] | str | os.PathLike[str]
"""Messages in the shape of OpenAI, Anthropic or the AI SDK; or a file that `todoboard import` can read."""


def list_from_transcript(
    transcript: Transcript, style: str = "replace", *, tool_name: str | None = None, max_items: int = 20
) -> TodoList:
    """The list after a transcript's valid calls. One that was refused or never answered changes nothing."""
    return list_after(calls_in(transcript), style_named(style, Settings(max_items=max_items)), tool_name)


def calls_in(transcript: Transcript) -> list[Call]:
    """The main agent's tool calls in a transcript, in order."""
    if isinstance(transcript, str | os.PathLike):
        raw_events = _events_in_file(transcript)
    else:
        raw_events = _events_in_messages(transcript)
    now = datetime.now(UTC)
    events = defaultdict(list)
    for raw in raw_events:
        if "call_id" in raw and not raw.get("agent"):
            try:
                event = EVENT.validate_python({"at": now} | raw)
            except ValidationError:
                continue
            if isinstance(event, CallEvent):
                events[event.session, event.call_id].append(event)
    return [merge_call(of_call) for of_call in events.values()]


def _events_in_file(path: str | os.PathLike[str]) -> Iterator[RawEvent]:
    """Not redacted, since the list goes back to the agent that wrote it."""
    for chunk in read_chunks(Path(path), None, lambda problem: logger.warning("%s", problem)):
        yield from chunk.events


def _events_in_messages(messages: Iterable[Any]) -> Iterator[RawEvent]:
    reader = MessageListReader(session="transcript")
    for number, message in enumerate(messages, 1):
        try:
            yield from reader.read(_plain(message))
        except (AttributeError, LookupError, TypeError, ValueError):
            logger.warning("Message %d of the transcript has an unknown shape, and is skipped.", number)


def _plain(value: Any) -> Any:
    """Loops often keep the SDKs' own objects among their messages."""
    if isinstance(value, BaseModel):
        return value.model_dump(exclude_none=True)
    if isinstance(value, dict):
        return {name: _plain(item) for name, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
