"""Reads Pi's session files: `~/.pi/agent/sessions/FOLDER/TIME_SESSION.jsonl`."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path, PureWindowsPath

from todoboard.events.types import RawEvent
from todoboard.sources.base.notes import REWOUND
from todoboard.sources.base.thread import Thread, Wait
from todoboard.sources.base.values import Record, digest, mapping, mappings, moment, string
from todoboard.sources.pi import AGENT, messages
from todoboard.sources.reader import Reader


class PiReader(Reader):
    written_by = AGENT
    name = AGENT.name
    title = "Pi sessions"
    precedence = 1

    session: str = ""
    last_entry: str = ""
    forked_at: datetime | None = None
    """A fork begins with copies of its parent's entries, whose calls and tokens count in the parent."""

    @classmethod
    def recognizes(cls, record: Record) -> bool:
        if record.get("type") == "message":
            return "parentId" in record and "role" in mapping(record.get("message"))
        return (
            record.get("type") == "session" and record.keys() >= {"id", "cwd", "timestamp"} and "session" not in record
        )

    def begin(self, path: Path, opening: Sequence[Record]) -> None:
        self.session = _session_of(path.name)

    def read(self, record: Record) -> Iterator[RawEvent]:
        kind, at = record.get("type"), record.get("timestamp")
        if kind == "session":
            yield from self._header(record)
            return
        thread, name = self.thread(self.session), string(record.get("id")) or digest(record)
        previous, self.last_entry = self.last_entry, name
        if self.forked_at and (moment(at) or self.forked_at) < self.forked_at:
            return
        if previous and record.get("parentId", previous) != previous:  # The file is a tree.
            yield thread.message(f"rewind:{name}", at, "system", REWOUND)
        match kind:
            case "message":
                yield from self._message(thread, name, at, record["message"])
            case "model_change":
                yield from thread.describe(at, model=record.get("modelId"))
            case "session_info":
                yield from thread.describe(at, title=record.get("name"))
            case "compaction":
                yield thread.marker(name, at, "compaction")
            case "custom_message" if record.get("display"):
                yield thread.message(name, at, "system", messages.words_of(record))
        spender = mapping(record.get("message")) or record
        if spender.get("role") != "assistant" and (tokens := messages.usage_of(spender)):
            tokens["model"] = tokens["model"] or thread.labels.get("model")
            # As the client's message, since the model may well be idle.
            yield thread.message(f"{name}:tokens", at, "system", "", usage=tokens)

    def _header(self, record: Record) -> Iterator[RawEvent]:
        self.session, self.last_entry, at = record["id"], "", record.get("timestamp")
        parent = _session_of(string(record.get("parentSession")))
        self.forked_at = moment(at) if parent else None
        yield from self.thread(self.session).describe(at, source=self.name, cwd=record.get("cwd"), forked_from=parent)

    def _message(self, thread: Thread, name: str, at: object, message: Record) -> Iterator[RawEvent]:
        match message.get("role"):
            case "user":
                yield thread.message(name, at, "user", messages.words_of(message))
            case "assistant":
                yield from self._reply(thread, name, at, message)
            case "toolResult":
                fields = messages.result_fields(message.get("toolName"), message, message.get("isError") is True)
                yield thread.result(thread.call_names.result(message["toolCallId"]), at, **fields)
            case "bashExecution":
                words = f"$ {string(message.get('command'))}\n{string(message.get('output'))}"
                yield thread.message(name, at, "system", words)

    def _reply(self, thread: Thread, name: str, at: object, message: Record) -> Iterator[RawEvent]:
        yield from thread.describe(at, source=self.name, model=message.get("model"))
        words, tokens = messages.words_of(message), messages.usage_of(message)
        if words or tokens:
            yield thread.message(name, at, "assistant", words, usage=tokens)
        blocks = [block for block in mappings(message.get("content")) if block.get("type") == "toolCall"]
        if message.get("stopReason") in ("aborted", "error"):  # Pi runs none of such a reply's calls.
            blocks = []
        for block in blocks:
            tool, arguments = block["name"], block.get("arguments")
            call_id = thread.call_names.call(block["id"], name, [tool, arguments], name)
            if question := messages.question_in(tool, arguments):
                thread.ask(Wait(call_id=call_id, kind="question", reason=question))
            yield thread.call(call_id, at, tool, arguments)
        if not blocks:
            thread.advance(at)
            yield from thread.end_turn(messages.error_of(message))


def _session_of(path: str) -> str:
    """The id in a session file's name. Windows paths take both kinds of slash."""
    return PureWindowsPath(path).stem.rpartition("_")[2]


READER = PiReader
