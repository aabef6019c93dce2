"""Reads plain lists of messages, in the shapes of OpenAI (chat and responses), Anthropic and the AI SDK."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from todoboard.events.prompts import own_words
from todoboard.events.types import RawEvent, Role
from todoboard.sources.base.anthropic_usage import response_usage, side_usages
from todoboard.sources.base.thread import Thread
from todoboard.sources.base.values import (
    Record,
    decoded,
    digest,
    first,
    mapping,
    mappings,
    on_tier,
    output_of,
    string,
    texts,
    usage_from_total,
)
from todoboard.sources.reader import CallIds, Reader, conversation_name, numbered

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}
_RESULT_ROLES = ("tool", "function")
_CALL_PARTS = ("tool_use", "tool-call", "function_call", "custom_tool_call")
_RESULT_PARTS = ("tool_result", "tool-result", "function_call_output", "custom_tool_call_output")
_FAILED_OUTPUTS = ("error-text", "error-json", "execution-denied")
_ENVELOPE = frozenset({"type", "value", "reason", "providerOptions"})
_REMINDER = re.compile(r"\s*<(?:system-)?reminder>")


class MessageListReader(Reader):
    name = "messages"
    title = "message lists (OpenAI, Anthropic, AI SDK)"

    session: str = ""
    messages_read: int = 0
    call_ids: CallIds = CallIds()

    @classmethod
    def recognizes(cls, record: Record) -> bool:
        return any(map(_is_message, mappings(record.get("messages")) or [record]))

    def begin(self, path: Path, opening: Sequence[Record]) -> None:
        self.session = _name(path, opening)

    def split(self, record: Record) -> Iterable[Record]:
        return [record, *mappings(record.get("messages"))]

    def read(self, record: Record) -> Iterator[RawEvent]:
        at = first(record, "timestamp", "createdAt", "created_at")
        if "messages" in record:
            yield from self._start_conversation(record, at)
            return
        thread = self.thread(self.session)
        yield from thread.describe(at, source=self.name, model=record.get("model"))
        self.messages_read += 1
        if record.get("role") == "assistant":
            self.call_ids.new_reply()
        if record.get("role") in _ROLES:
            yield from self._words(thread, record, at)
        for part in _tool_parts(record):
            if part["type"] in _CALL_PARTS:
                yield self._call(thread, part, at)
            else:
                yield self._result(thread, part, at)

    def _start_conversation(self, wrapper: Record, at: object) -> Iterator[RawEvent]:
        if own_name := string(first(wrapper, "session_id", "sessionId", "id")):
            self.session = own_name
        elif self.threads:  # A file with one conversation on each line.
            self.session = f"{self.session.rpartition('-')[0]}-{digest(self.session, wrapper)[:10]}"
        self.messages_read, self.call_ids = 0, CallIds()
        labels = {label: wrapper.get(label) for label in ("model", "title", "cwd")}
        yield from self.thread(self.session).describe(at, source=self.name, **labels)

    def _words(self, thread: Thread, message: Record, at: object) -> Iterator[RawEvent]:
        words = texts(first(message, "content", "parts", "refusal"))
        kept = (own_words(word) if message["role"] == "user" or _REMINDER.match(word) else word for word in words)
        text, tokens = "\n".join(filter(None, kept)), _usage(message)
        if text or tokens:
            # Ids are stored, so this digest must stay as it is, whatever is kept of the text.
            named_after = "\n".join(word for word in words if not _REMINDER.match(word))
            name = f"{self.messages_read}:{digest(named_after)}"
            yield thread.message(name, at, _ROLES[message["role"]], text, usage=tokens)
            for number, side in enumerate(side_usages(message.get("model"), mapping(message.get("usage")))):
                yield thread.message(f"{name}:side:{number}", at, "assistant", "", usage=side)

    def _call(self, thread: Thread, part: Record, at: object) -> RawEvent:
        tool = part.get("toolName") or part["name"]
        own_id = str(first(part, "toolCallId", "call_id", "id") or tool)
        arguments = decoded(part["arguments"]) if "arguments" in part else first(part, "input", "args")
        return thread.call(numbered(own_id, self.call_ids.call(own_id)), at, tool, arguments)

    def _result(self, thread: Thread, part: Record, at: object) -> RawEvent:
        own_id = str(first(part, "toolCallId", "tool_use_id", "tool_call_id", "call_id") or part["name"])
        output, failed = first(part, "output", "result", "content"), bool(first(part, "is_error", "isError"))
        if part["type"] == "tool-result" and "type" in mapping(output) and output.keys() <= _ENVELOPE:
            output, failed = first(output, "value", "reason"), output["type"] in _FAILED_OUTPUTS
        return thread.result(numbered(own_id, self.call_ids.result(own_id)), at, output_of(output), is_error=failed)


def _is_message(record: Record) -> bool:
    role = string(record.get("role"))
    if record.keys() >= {"type", "timestamp"}:  # Some agent's event stream, whose other lines we would misread.
        return False
    return (role in _ROLES or role in _RESULT_ROLES) and bool(record.keys() & {"content", "parts", "tool_calls"})


def _name(path: Path, opening: Sequence[Record]) -> str:
    messages = mappings(opening[0].get("messages")) or opening
    return conversation_name(path, messages, lambda message: message.get("role") not in ("system", "developer", "user"))


def _tool_parts(message: Record) -> Iterator[Record]:
    """A message's calls and results, each as a typed part, wherever its shape keeps them."""
    if message.get("role") in _RESULT_ROLES and message.keys() & {"tool_call_id", "name"}:
        yield message | {"type": "tool_result"}
        return
    for call in mappings(_unpacked(message.get("tool_calls"))):
        yield call | mapping(call.get("function") or call.get("custom")) | {"type": "function_call"}
    if call := mapping(_unpacked(message.get("function_call"))):
        yield call | {"type": "function_call"}
    for part in (message, *mappings(first(message, "content", "parts"))):
        if part.get("type") in _CALL_PARTS + _RESULT_PARTS:
            yield part
        elif "state" in part or "toolInvocation" in part:
            yield from _interface_parts(mapping(part.get("toolInvocation")) or part)


def _unpacked(value: object) -> object:
    """A list that was dumped from a database may hold a field as a string of JSON."""
    unpacked = decoded(value)
    if isinstance(unpacked, str) and unpacked.strip():
        raise TypeError("neither JSON nor a string of it")
    return unpacked


def _interface_parts(part: Record) -> Iterator[Record]:
    """The AI SDK's `UIMessage` keeps a call and its result in one part."""
    if "toolCallId" not in part or part.get("state") in ("input-streaming", "partial-call"):
        return
    yield part | {"type": "tool-call", "toolName": part.get("toolName") or part["type"].removeprefix("tool-")}
    if part.get("state") in ("output-available", "result"):
        yield part | {"type": "tool_result"}
    elif part.get("state") in ("output-error", "output-denied"):
        yield part | {"type": "tool_result", "output": part.get("errorText"), "is_error": True}


def _usage(message: Record) -> Record | None:
    tokens, model = mapping(message.get("usage")), message.get("model")
    if tokens.keys() & {"prompt_tokens", "input_tokens_details"}:  # OpenAI's input includes the cached tokens.
        total = first(tokens, "prompt_tokens", "input_tokens")
        output = first(tokens, "completion_tokens", "output_tokens")
        cache = mapping(first(tokens, "prompt_tokens_details", "input_tokens_details"))
        counted = usage_from_total(model, total, output, cache.get("cached_tokens"), cache.get("cache_write_tokens"))
        return on_tier(counted, message.get("service_tier"))
    if "input_tokens" in tokens:
        return response_usage(model, tokens)
    return None
