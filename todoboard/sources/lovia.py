"""Reads lovia's stored sessions: its SQLite database, or a list of transcript entries."""

import heapq
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from todoboard.events import feeds
from todoboard.events.types import RawEvent
from todoboard.sources.base.thread import Thread
from todoboard.sources.base.values import (
    Record,
    decoded,
    digest,
    integer,
    mapping,
    mappings,
    moment,
    string,
    text_of,
    usage_from_total,
    without,
)
from todoboard.sources.reader import CallIds, Reader, conversation_name

_BULK = frozenset({"content", "stderr", "stdout"})
_LONG_AGO = datetime.min.replace(tzinfo=UTC)
# Only the web UI keeps tokens. An interrupted run may go on, and then rewrites its row.
_FINAL_USAGE = """
    SELECT id, session_id, usage_json, finished_at AS created_at FROM chat_runs
    WHERE usage_json IS NOT NULL AND status NOT IN ('running', 'interrupted')
    AND session_id IN (SELECT session_id FROM session_runs) ORDER BY finished_at
"""


def stored_runs(database: sqlite3.Connection) -> Iterator[Record]:
    """The runs in a lovia database, as records. Empty for another program's database."""
    tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    if "session_runs" not in tables:
        return
    chats = database.execute("SELECT * FROM chat_sessions") if "chat_sessions" in tables else ()
    titles = {chat.get("id"): chat.get("title") for chat in map(dict, chats)}
    runs = map(dict, database.execute("SELECT * FROM session_runs ORDER BY id"))
    titled = (run | {"title": titles.get(run.get("session_id"))} for run in runs)
    outcomes = map(dict, database.execute(_FINAL_USAGE)) if "chat_runs" in tables else ()
    # The two tables need not share a run's id, but an outcome is written just after its run.
    yield from heapq.merge(titled, outcomes, key=lambda row: moment(row.get("created_at")) or _LONG_AGO)


class LoviaReader(Reader):
    name = "lovia"
    title = "lovia databases and entries"

    session: str = ""
    run: str = "entries"
    entries_read: int = 0
    call_ids: CallIds = CallIds()
    answering: bool = False

    @classmethod
    def recognizes(cls, record: Record) -> bool:
        if record.get("type") == "input":
            return "role" in record and "content" in record
        if record.get("type") == "tool_call":
            return "call_id" in record and "arguments" in record
        return record.get("type") == "assistant_text" or "entries_json" in record

    def begin(self, path: Path, opening: Sequence[Record]) -> None:
        self.session = conversation_name(path, opening, lambda entry: entry.get("type") != "input")

    def split(self, record: Record) -> Iterable[Record]:
        if "entries_json" not in record:
            return (record,)
        return [record, *mappings(decoded(record["entries_json"])), {"type": "end_of_run"}]

    def read(self, record: Record) -> Iterator[RawEvent]:
        if "entries_json" in record:
            yield from self._start_run(record)
            return
        if "usage_json" in record:
            yield self._tokens(record)
            return
        thread = self.thread(self.session)
        yield from thread.describe(None, source=self.name)
        self.entries_read += 1
        match record.get("type"):
            case "input" | "assistant_text":
                yield from self._message(thread, record)
            case "tool_call":
                yield self._call(thread, record)
            case "tool_result":
                yield self._result(thread, record)
            case "end_of_run":
                yield from thread.end_turn()

    def _start_run(self, run: Record) -> Iterator[RawEvent]:
        self.session, self.run = str(run["session_id"]), str(run["run_id"])
        self.entries_read, self.call_ids = 0, CallIds()
        thread = self.thread(self.session)
        yield from thread.describe(run.get("created_at"), source=self.name, title=run.get("title"))
        # Entries have no times, so a run's all follow the moment that it was stored.
        thread.advance(run.get("created_at"))
        if not isinstance(decoded(run["entries_json"]), list):
            raise TypeError("entries_json")

    def _tokens(self, outcome: Record) -> RawEvent:
        tokens = decoded(outcome["usage_json"])
        cache = tokens.get("cache_read_tokens"), tokens.get("cache_write_tokens")
        counted = usage_from_total(None, tokens.get("input_tokens"), tokens.get("output_tokens"), *cache)
        return self.thread(str(outcome["session_id"])).message(
            f"{outcome['id']}:tokens", outcome["created_at"], "assistant", "", usage=counted, yields_to=feeds.PLUGIN
        )

    def _message(self, thread: Thread, entry: Record) -> Iterator[RawEvent]:
        role = entry.get("role", "assistant")
        if text := text_of(entry["content"]):
            name = f"{self.run}:{self.entries_read}:{digest(text)}"
            yield thread.message(
                name, None, role if role in ("user", "assistant") else "system", text, yields_to=feeds.PLUGIN
            )

    def _call(self, thread: Thread, entry: Record) -> RawEvent:
        if self.answering:
            self.answering = False
            self.call_ids.new_reply()
        call_id = f"{self.run}:{entry['call_id']}:{self.call_ids.call(entry['call_id'])}"
        arguments = decoded(entry.get("arguments"))
        if mapping(arguments).keys() == {"_raw"}:  # How lovia stores broken JSON.
            arguments = string(arguments["_raw"])
        return thread.call(call_id, None, entry["name"], arguments)

    def _result(self, thread: Thread, entry: Record) -> RawEvent:
        self.answering = True
        call_id = f"{self.run}:{entry['call_id']}:{self.call_ids.result(entry['call_id'])}"
        raw = entry.get("raw")
        return thread.result(
            call_id,
            None,
            entry.get("output") or "",
            is_error=bool(entry.get("is_error")),
            exit_code=integer(mapping(raw).get("exit_code")),
            data=raw if isinstance(raw, list) else without(raw, _BULK),
        )
