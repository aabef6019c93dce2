"""Reads Cursor transcripts: `~/.cursor/projects/FOLDER/agent-transcripts/SESSION/SESSION.jsonl`.

They hold no results, tokens, folder or ids, and times only to the minute of each prompt.
"""

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from pathlib import Path

from todoboard.events import feeds
from todoboard.events.types import RawEvent
from todoboard.sources.base.thread import Thread, Wait
from todoboard.sources.base.values import Record, digest, mapping, mappings, string, text_of
from todoboard.sources.cursor import AGENT, TRANSCRIPT_TOOLS
from todoboard.sources.hooks.waits import describe_questions
from todoboard.sources.reader import Reader

_JUST_WRITTEN_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 3600  # After a longer one, the file is more likely a fresh copy of an old session.
_HIDDEN_REASONING = "[REDACTED]"
_TIME = re.compile(r"<timestamp>\w{1,9}, ([^()<]{1,40}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>")


class CursorReader(Reader):
    written_by = AGENT
    name = AGENT.name
    title = "Cursor transcripts"
    precedence = 1  # Its lines resemble a list of messages.

    session: str = ""
    path: str = ""
    messages_read: int = 0

    @classmethod
    def recognizes(cls, record: Record) -> bool:
        has_content = isinstance(mapping(record.get("message")).get("content"), list)
        return record.keys() == {"role", "message"} and has_content

    @classmethod
    def writes(cls, path: Path) -> bool:
        return "agent-transcripts" in path.parts and super().writes(path)

    def begin(self, path: Path, opening: Sequence[Record]) -> None:
        self.session, self.path = path.stem, str(path.resolve())

    def read(self, record: Record) -> Iterator[RawEvent]:
        thread = self.thread(self.session)
        for wait in thread.waits:  # Only the next line shows that a question was answered.
            yield thread.result(wait.call_id, None, "", withheld=True)
        if record.get("type") == "turn_ended":
            failed = record.get("status") == "error"
            yield from thread.end_turn((string(record.get("error")) or "Error") if failed else None)
        elif record.get("role") in ("user", "assistant"):
            content = record["message"]["content"]
            self.messages_read += 1
            name, words = f"{self.messages_read}:{digest(record)[:4]}", text_of(content)
            at = (_time_in(words) if record["role"] == "user" else None) or self._written_at(thread)
            thread.advance(at)
            yield from thread.describe(None, source=self.name)
            if record["role"] == "user":
                yield thread.message(name, None, "user", _query_in(words), yields_to=feeds.HOOK)
            else:
                yield from self._reply(thread, name, words, mappings(content))

    def _written_at(self, thread: Thread) -> float | None:
        """The file's own time stands in for a line's if the line has only just been written, or nothing else can."""
        modified = os.path.getmtime(self.path)
        if thread.clock is None:
            return modified
        is_live = time.time() - modified < _JUST_WRITTEN_SECONDS
        return modified if is_live and modified - thread.clock.timestamp() < _LONGEST_PAUSE_SECONDS else None

    def _reply(self, thread: Thread, name: str, words: str, blocks: list[Record]) -> Iterator[RawEvent]:
        if words := words.removesuffix(_HIDDEN_REASONING).strip():
            yield thread.message(name, None, "assistant", words, yields_to=feeds.HOOK)
        for position, block in enumerate(blocks):
            if block.get("type") == "tool_use":
                yield from _call(thread, f"{name}:{position}", block["name"], block.get("input"))


def _call(thread: Thread, call_id: str, tool: str, arguments: object) -> Iterator[RawEvent]:
    yields_to = None if tool in TRANSCRIPT_TOOLS else feeds.HOOK
    yield thread.call(call_id, None, tool, arguments, yields_to=yields_to)
    if tool == "AskQuestion":
        questions = mappings(mapping(arguments).get("questions"))
        reason = describe_questions([{"question": each.get("prompt"), **each} for each in questions])
        thread.ask(Wait(call_id=call_id, kind="question", reason=reason))
    elif tool == "TodoWrite":
        # Where it falls among the calls that hooks report is not certain, so the audit must not go by its time.
        yield thread.result(call_id, None, "", data={"untimed": True})
    else:
        yield thread.result(call_id, None, "", withheld=True, yields_to=yields_to)


def _query_in(prompt: str) -> str:
    """Tags inside the query are not escaped, so it runs from the first opening tag to the last closing one."""
    _, opens, rest = prompt.partition("<user_query>")
    query, closes, _ = rest.rpartition("</user_query>")
    return query.strip() if opens and closes else prompt


def _time_in(prompt: str) -> str | None:
    if found := _TIME.search(prompt.partition("<user_query>")[0]):
        local, sign, hours, minutes = found.groups("0")
        offset = timedelta(hours=int(hours), minutes=int(minutes))
        with suppress(ValueError):
            zone = timezone(-offset if sign == "-" else offset)
            return datetime.strptime(local, "%b %d, %Y, %I:%M %p").replace(tzinfo=zone).isoformat()
    return None


READER = CursorReader
