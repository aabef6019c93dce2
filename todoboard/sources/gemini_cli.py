"""Gemini CLI chats: `~/.gemini/tmp/PROJECT/chats/`, as JSON Lines or, from older versions, one document."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from todoboard.events.types import RawEvent
from todoboard.sources.reader import Reader, questions_in
from todoboard.sources.thread import Thread, Wait
from todoboard.sources.values import (
    Record,
    count,
    decoded,
    digest,
    mapping,
    mappings,
    string,
    text_of,
    usage_from_total,
    without,
)

_FINISHED = ("success", "error", "cancelled")
_BULK = frozenset({"originalContent", "newContent"})
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,9})\b", re.MULTILINE)
_EVENTS_REMEMBERED = 200


class GeminiReader(Reader):
    name = "gemini-cli"
    title = "Gemini CLI chats"

    session: str = ""
    parent: str = ""
    cwd: str = ""
    sent: list[str] = []
    """A message is written again each time that it changes, and only what is new in it should be sent."""

    @classmethod
    def recognizes(cls, record: Record) -> bool:
        if "sessionId" in record and "projectHash" in record:
            return True
        return record.get("type") == "gemini" or "$set" in record

    @classmethod
    def folders(cls) -> list[Path]:
        return [Path(os.environ.get("GEMINI_CLI_HOME") or Path.home()) / ".gemini" / "tmp"]

    @classmethod
    def writes(cls, path: Path) -> bool:
        return any(path.is_relative_to(root) and "chats" in path.relative_to(root).parts for root in cls.folders())

    def begin(self, path: Path, opening: Sequence[Record]) -> None:
        self.session = path.stem  # In case the header is lost.
        folders = path.absolute().parents
        if len(folders) > 1 and folders[1].name == "chats":
            self.parent = folders[0].name
        if project := next((folder.parent for folder in folders[:2] if folder.name == "chats"), None):
            self.cwd = _working_folder(project)

    def split(self, record: Record) -> Iterable[Record]:
        return [record, *mappings(mapping(record.get("$set", record)).get("messages"))]

    def read(self, record: Record) -> Iterator[RawEvent]:
        if "projectHash" in record:
            self.session = string(record["sessionId"]) or self.session
        thread = self.thread(self.parent, self.session) if self.parent else self.thread(self.session)
        at = record.get("timestamp") or record.get("startTime")
        if at:
            yield from thread.describe(at, source=self.name, cwd=self.cwd, model=record.get("model"))
        if thread.clock:
            yield from thread.describe(None, title=mapping(record.get("$set", record)).get("summary"))
        if "$rewindTo" in record:
            note = "The conversation was rewound to an earlier message."
            yield thread.message(digest(record, thread.last_id), None, "system", note)
        elif "$patch" in record and self._is_new(f"resume:{thread.last_id}"):
            yield thread.marker(thread.last_id, None, "resume")
        elif record.get("type") == "gemini" or record.keys() & {"toolCalls", "tokens"}:
            yield from self._reply(thread, record)
        elif record.get("type") in ("user", "error", "warning"):
            yield from self._said(thread, record)

    def _said(self, thread: Thread, record: Record) -> Iterator[RawEvent]:
        content, name = record.get("displayContent") or record["content"], record["id"]
        if any("functionResponse" in part for part in mappings(content)):
            return  # The reply that made the calls has their results too.
        text = text_of(content)
        if text and not text.startswith("<session_context>") and self._is_new(f"text:{name}"):
            if record["type"] == "user":  # Nothing marks a turn's end: a reply's calls may be written long after it.
                yield from thread.end_turn()
            yield thread.message(name, record.get("timestamp"), "user" if record["type"] == "user" else "system", text)

    def _reply(self, thread: Thread, record: Record) -> Iterator[RawEvent]:
        name, at, calls = record["id"], record.get("timestamp"), mappings(record.get("toolCalls"))
        text, tokens = text_of(record.get("content")), _usage(record)
        if text and self._is_new(f"text:{name}"):
            counted = tokens if tokens and self._is_new(f"tokens:{name}") else None
            yield thread.message(name, at, "assistant", text, usage=counted)
        if tokens and self._is_new(f"tokens:{name}"):
            yield thread.message(f"{name}:tokens", at, "assistant", "", usage=tokens)
        calls = [call | {"id": call_id} for call, call_id in zip(calls, _names(thread, name, calls), strict=True)]
        for call in calls:
            if self._is_new(f"call:{call['id']}"):
                if call["name"] == "ask_user":
                    thread.wait = Wait(call_id=call["id"], kind="question", reason=questions_in(call.get("args")))
                yield thread.call(call["id"], at, call["name"], call.get("args"))
        for call in calls:
            if call.get("status") in _FINISHED and self._is_new(f"result:{call['id']}"):
                yield _result(thread, call)

    def _is_new(self, name: str) -> bool:
        if name in self.sent:
            return False
        self.sent = [*self.sent[-_EVENTS_REMEMBERED:], name]
        return True


def _names(thread: Thread, message: str, calls: list[Record]) -> Iterator[str]:
    """A message holds its calls' results, and keeps its id however often it is written."""
    uses: Counter[str] = Counter()
    for call in calls:
        uses[call["id"]] += 1
        thread.call_names.call(call["id"], [message, uses[call["id"]]], call["name"])
        yield thread.call_names.result(call["id"])


def _result(thread: Thread, call: Record) -> RawEvent:
    parts = mappings(call.get("result"))
    response = next(
        (mapping(part["functionResponse"].get("response")) for part in parts if "functionResponse" in part), {}
    )
    output = response.get("error") or response.get("output") or text_of(call.get("result")) or response or ""
    # The code comes after the command's own output, which may hold the same words.
    codes = _EXIT_CODE.findall(string(output)) if call["name"] == "run_shell_command" else []
    return thread.result(
        call["id"],
        call.get("timestamp"),
        output,
        is_error=call["status"] != "success" or "error" in response,
        exit_code=int(codes[-1]) if codes else None,
        data=without(call.get("resultDisplay"), _BULK),
    )


def _usage(record: Record) -> Record | None:
    if not (tokens := mapping(record.get("tokens"))):
        return None
    output = count(tokens.get("output")) + count(tokens.get("thoughts"))
    return usage_from_total(record.get("model"), tokens.get("input"), output, tokens.get("cached"), 0)


def _working_folder(project: Path) -> str:
    """A chat does not name its folder, but the files around it do."""
    with suppress(OSError):
        return (project / ".project_root").read_text("utf-8", "replace").strip()
    with suppress(OSError):
        index = mapping(decoded((project.parent.parent / "projects.json").read_text("utf-8", "replace")))
        return next((folder for folder, name in mapping(index.get("projects")).items() if name == project.name), "")
    return ""
