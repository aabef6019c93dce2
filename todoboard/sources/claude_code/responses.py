"""Counts each model response's tokens once, though Claude Code repeats them on every line of the response."""

from collections.abc import Iterator
from dataclasses import dataclass

from todoboard.events.types import RawEvent
from todoboard.sources.base.anthropic_usage import response_usage, side_usages
from todoboard.sources.base.thread import Thread
from todoboard.sources.base.values import Record, mapping, mappings, string, text_of


@dataclass
class Response:
    """A model response is a line per block, and only its last line is sure to have the final token counts."""

    id: str
    usage: Record | None = None
    """None once it has been sent."""


def words_and_tokens(latest: dict[str, Response], thread: Thread, record: Record, name: str) -> Iterator[RawEvent]:
    """The messages for one line of a response. `latest` holds each thread's latest response, and is updated."""
    message, at = record["message"], record.get("timestamp")
    response_id = string(message.get("id")) or name
    response = latest.get(_key(thread))
    if response is None or response.id != response_id:
        yield from uncounted_tokens(latest, thread)
        response = latest[_key(thread)] = Response(id=response_id, usage={})
    if response.usage is not None:
        response.usage = _usage(message) or response.usage
    for number, side in enumerate(side_usages(message.get("model"), mapping(message.get("usage")))):
        yield thread.message(f"{response_id}:side:{number}", at, "assistant", "", usage=side)
    text = text_of(message["content"])
    blocks = [block.get("type") for block in mappings(message["content"])]
    if response.usage and message.get("stop_reason") and (text or "tool_use" in blocks):
        yield thread.message(response_id, at, "assistant", text, usage=response.usage)
        response.usage = None
    elif text:
        yield thread.message(name, at, "assistant", text)


def uncounted_tokens(latest: dict[str, Response], thread: Thread) -> Iterator[RawEvent]:
    """A message for the tokens of the thread's latest response, unless they have been sent."""
    if (response := latest.get(_key(thread))) and response.usage:
        yield thread.message(response.id, None, "assistant", "", usage=response.usage)
        response.usage = None


def _usage(message: Record) -> Record | None:
    tokens = mapping(message.get("usage"))
    return response_usage(message.get("model"), tokens) if tokens else None


def _key(thread: Thread) -> str:
    return f"{thread.session}/{thread.agent or ''}"
