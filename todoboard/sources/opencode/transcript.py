"""Reads the JSON that `opencode export SESSION` prints."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path

from todoboard.events.types import RawEvent, Role
from todoboard.sources.base.notes import REWOUND
from todoboard.sources.base.thread import Thread, Wait
from todoboard.sources.base.values import Record, count, integer, mapping, mappings, moment, string, usage, without
from todoboard.sources.opencode import AGENT
from todoboard.sources.opencode.fields import ABORTED, BULKY_METADATA, UNNAMED_PARENT, as_typed, title_of, undone_from
from todoboard.sources.reader import CallIds, Reader, numbered, questions_in

_USE_EXPORT = "Use what `opencode export SESSION_ID` prints."


class OpencodeReader(Reader):
    written_by = AGENT
    name = AGENT.name
    title = "opencode exports"

    session: str = ""
    agent: str | None = None
    call_ids: CallIds = CallIds()
    created_at: datetime | None = None
    """Set until the session's first message of its own. A fork begins with its parent's, which keep their times."""

    @classmethod
    def recognizes(cls, record: Record) -> bool:
        return "id" in mapping(record.get("info")) and isinstance(record.get("messages"), list)

    @classmethod
    def advice_on_name(cls, path: Path) -> str | None:
        if path.name == "opencode.db":
            return f"this is opencode's database, which holds credentials and is not read. {_USE_EXPORT}"
        return None

    @classmethod
    def advice_on_record(cls, record: Record) -> str | None:
        match record:
            case {"type": _, "sessionID": _, "part": _}:
                return f"this is what `opencode run --format json` prints. {_USE_EXPORT}"
        return None

    def split(self, record: Record) -> Iterable[Record]:
        undone = undone_from(mapping(record.get("info")))
        return [record, *mappings(record.get("messages")), *([{"undone": undone}] if undone else [])]

    def read(self, record: Record) -> Iterator[RawEvent]:
        if "messages" in record:
            yield from self._header(record["info"])
        elif "parts" in record:
            yield from self._message(self.thread(self.session, self.agent), record["info"], mappings(record["parts"]))
        elif "undone" in record:
            yield self.thread(self.session, self.agent).message(f"rewind:{record['undone']}", None, "system", REWOUND)

    def _header(self, info: Record) -> Iterator[RawEvent]:
        own_id, parent = str(info["id"]), string(info.get("parentID"))
        self.session, self.agent = (parent, own_id) if parent else (own_id, None)
        created = mapping(info.get("time")).get("created")
        self.call_ids, self.created_at = CallIds(), moment(created)
        yield from self.thread(self.session, self.agent).describe(
            created,
            source=self.name,
            cwd=info.get("directory"),
            title=title_of(info),
        )

    def _message(self, thread: Thread, info: Record, parts: list[Record]) -> Iterator[RawEvent]:
        times = mapping(info.get("time"))
        at, is_reply = times.get("created"), info["role"] == "assistant"
        yield from thread.describe(at, model=info.get("modelID"))
        if self.created_at and (moment(at) or self.created_at) < self.created_at:
            yield from self._copy(thread, parts)
            return
        self.created_at = None
        # An export may catch a reply in the middle, and what is sent under an id cannot be amended.
        is_whole = not is_reply or not times or "completed" in times
        for part in parts:
            if part.get("type") == "tool":
                yield from self._call(thread, part, at)
            elif part.get("type") == "compaction":
                yield thread.marker(part["id"], at, "compaction")
            elif part.get("type") == "text" and part.get("text") and (is_whole or "end" in mapping(part.get("time"))):
                role: Role = "system" if part.get("synthetic") or info.get("summary") is True else info["role"]
                started = mapping(part.get("time")).get("start", at)
                yield thread.message(
                    part["id"], started, role, as_typed(part["text"]) if role == "user" else part["text"]
                )
        if is_reply and is_whole:
            yield from _close_reply(thread, info)

    def _copy(self, thread: Thread, parts: list[Record]) -> Iterator[RawEvent]:
        """The parent's calls and tokens count in the parent. The calls still use up their ids, as in the plugin."""
        yield from thread.describe(None, forked_from=UNNAMED_PARENT)
        for part in parts:
            if part.get("type") == "tool":
                self._take_call_id(part)

    def _take_call_id(self, part: Record) -> str:
        call_id = numbered(part["callID"], self.call_ids.call(part["callID"]))
        self.call_ids.new_reply()
        return call_id

    def _call(self, thread: Thread, part: Record, at: object) -> Iterator[RawEvent]:
        state, tool, call_id = part["state"], part["tool"], self._take_call_id(part)
        if state["status"] == "pending":  # Its input is still being written.
            return
        times, metadata = mapping(state.get("time")), mapping(state.get("metadata"))
        yield thread.call(call_id, times.get("start", at), tool, state.get("input"))
        if tool == "task" and not thread.agent and (child := string(metadata.get("sessionId"))):
            yield from self.thread(thread.session, child).describe(
                times.get("start", at),
                source=self.name,
                parent_call_id=call_id,
                title=mapping(state.get("input")).get("description"),
            )
        if state["status"] in ("completed", "error"):
            yield thread.result(
                call_id,
                times.get("end"),
                state.get("error") or state.get("output") or "",
                is_error=state["status"] == "error" or tool == "invalid",
                exit_code=integer(metadata.get("exit")),
                data=without(metadata, BULKY_METADATA),
            )
        elif tool == "question":
            thread.ask(Wait(call_id=call_id, kind="question", reason=questions_in(state.get("input"))))


def _close_reply(thread: Thread, info: Record) -> Iterator[RawEvent]:
    if tokens := mapping(info.get("tokens")):
        cache, output = mapping(tokens.get("cache")), count(tokens.get("output"))
        beside_reasoning = sum(map(count, (tokens.get("input"), output, cache.get("read"), cache.get("write"))))
        if tokens.get("total") != beside_reasoning:  # Versions differ on whether `output` includes the reasoning.
            output += count(tokens.get("reasoning"))
        counted = usage(info.get("modelID"), tokens.get("input"), output, cache.get("read"), cache.get("write"))
        yield thread.message(info["id"], None, "assistant", "", usage=counted)
    if error := mapping(info.get("error")):
        text = string(mapping(error.get("data")).get("message")) or string(error.get("name"))
        yield thread.message(f"{info['id']}:error", None, "system", text)
        yield from thread.end_turn(None if error.get("name") == ABORTED else text)
    elif info.get("finish") == "stop":
        yield from thread.end_turn()


READER = OpencodeReader
