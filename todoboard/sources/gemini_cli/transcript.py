"""Reads Gemini CLI chats in `~/.gemini/tmp/PROJECT/chats/`: JSON Lines or, from older versions, one document."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from todoboard.events.prompts import own_words
from todoboard.events.types import RawEvent
from todoboard.sources.base.notes import REWOUND
from todoboard.sources.base.thread import Thread, Wait
from todoboard.sources.base.values import (
    Record,
    count,
    decoded,
    digest,
    mapping,
    mappings,
    string,
    text_of,
    texts,
    usage_from_total,
    without,
)
from todoboard.sources.gemini_cli import AGENT
from todoboard.sources.reader import Reader, questions_in

_FINISHED = ("success", "error", "cancelled")
_BULK = frozenset({"originalContent", "newContent"})
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,9})\b", re.MULTILINE)
_EVENTS_REMEMBERED = 200
_CONTROLS = frozenset({"$set", "$patch", "$rewindTo"})
_SUMMARY_TAG = "<state_snapshot>"
# The client stores its own words as the user's.
_CONTEXT = (
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "- **Workspace Directories:**",
)
_NUDGE = re.compile(r"System: (?:Potential loop detected|Please continue)")


class _Words(NamedTuple):
    message: str
    length: int
    digest: str


class GeminiReader(Reader):
    written_by = AGENT
    name = AGENT.name
    title = "Gemini CLI chats"

    session: str = ""
    parent: str = ""
    cwd: str = ""
    sent: list[str] = []
    """A message is written again each time that it changes, and only what is new in it should be sent."""
    last_words: _Words | None = None
    stage: Literal["talking", "reopened", "retelling"] = "talking"
    """A resume reopens the file. So does a compression, which then writes a summary, and the messages that it keeps
    once more under new ids."""

    @classmethod
    def recognizes(cls, record: Record) -> bool:
        if "sessionId" in record and "projectHash" in record:
            return True
        return record.get("type") == "gemini" or "$set" in record

    @classmethod
    def advice_on_record(cls, record: Record) -> str | None:
        match record:
            case {"type": "init", "session_id": _, "model": _}:
                return "this is what `gemini -o stream-json` prints. Use the session's chat, in ~/.gemini/tmp/*/chats."
        return None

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
        messages = mappings(mapping(record.get("$set", record)).get("messages"))
        # The empty update marks the end of a history that was written all at once.
        return [record, *messages, {"$set": {}}] if messages else [record]

    def read(self, record: Record) -> Iterator[RawEvent]:
        if "projectHash" in record:
            self.session = string(record["sessionId"]) or self.session
        thread = self.thread(self.parent, self.session) if self.parent else self.thread(self.session)
        at = record.get("timestamp") or record.get("startTime")
        if at:
            yield from thread.describe(at, source=self.name, cwd=self.cwd, model=record.get("model"))
        if thread.clock:
            yield from thread.describe(None, title=mapping(record.get("$set", record)).get("summary"))
        if record.keys() & _CONTROLS:
            yield from self._control(thread, record)
        elif self.stage == "retelling":
            return
        elif record.get("type") == "gemini" or record.keys() & {"toolCalls", "tokens"}:
            yield from self._resume(thread)
            yield from self._reply(thread, record)
        elif record.get("type") in ("user", "error", "warning"):
            yield from self._said(thread, record)

    def _control(self, thread: Thread, record: Record) -> Iterator[RawEvent]:
        """Whatever is taken out of the model's history has still happened, and stays."""
        if "sessionId" in mapping(record.get("$set")):
            self.stage = "reopened"
        elif self.stage == "retelling":
            self.stage = "talking"
        elif self.stage == "reopened" and "$patch" in record:
            yield from self._resume(thread)
        elif note := _note_of_removal(record):
            yield thread.message(digest(record, thread.last_id), None, "system", note)

    def _resume(self, thread: Thread) -> Iterator[RawEvent]:
        if self.stage == "reopened":
            self.stage = "talking"
            yield thread.marker(thread.last_id, None, "resume")

    def _said(self, thread: Thread, record: Record) -> Iterator[RawEvent]:
        content, name, at = record.get("displayContent") or record["content"], record["id"], record.get("timestamp")
        if any("functionResponse" in part for part in mappings(content)):
            return  # The reply that made the calls has their results too.
        text = "\n".join(part for part in map(own_words, texts(content)) if part and not part.startswith(_CONTEXT))
        if not text or not self._is_new(f"text:{name}"):
            return
        if self.stage == "reopened" and _SUMMARY_TAG in text:
            self.stage = "retelling"
            yield thread.marker(name, at, "compaction", text)
            return
        yield from self._resume(thread)
        if record["type"] != "user" or _NUDGE.match(text):
            yield thread.message(name, at, "system", text)
            if record["type"] == "error" and "API Error" in text:
                yield from thread.end_turn(text)
        else:  # Nothing marks a turn's end: a reply's calls may be written long after it.
            yield from thread.end_turn()
            yield thread.message(name, at, "user", text)

    def _reply(self, thread: Thread, record: Record) -> Iterator[RawEvent]:
        name, at, calls = record["id"], record.get("timestamp"), mappings(record.get("toolCalls"))
        text, tokens = text_of(record.get("content")), _usage(record)
        if text and self._is_new(f"text:{name}"):
            counted = tokens if tokens and self._is_new(f"tokens:{name}") else None
            self.last_words = _Words(name, len(text), digest(text))
            yield thread.message(name, at, "assistant", text, usage=counted)
        elif isinstance(record.get("content"), str):
            yield from self._amendment(thread, name, text)
        if tokens and self._is_new(f"tokens:{name}"):
            yield thread.message(f"{name}:tokens", at, "assistant", "", usage=tokens)
        named = dict(zip(_names(thread, name, calls), calls, strict=True))
        for call_id, call in named.items():
            if self._is_new(f"call:{call_id}"):
                if call["name"] == "ask_user":
                    thread.ask(Wait(call_id=call_id, kind="question", reason=questions_in(call.get("args"))))
                yield thread.call(call_id, at, call["name"], call.get("args"))
        for call_id, call in named.items():
            if call.get("status") in _FINISHED and self._is_new(f"result:{call_id}"):
                yield _result(thread, call_id, call)

    def _amendment(self, thread: Thread, name: str, text: str) -> Iterator[RawEvent]:
        """What was sent under an id cannot change, so the news in a later copy of a reply follows it."""
        if (told := self.last_words) is None or told.message != name or not text:
            return
        self.last_words = _Words(name, len(text), digest(text))
        if news := text[told.length :].strip() if digest(text[: told.length]) == told.digest else text:
            yield thread.message(f"{name}:{self.last_words.digest}", None, "assistant", news)

    def _is_new(self, name: str) -> bool:
        if name in self.sent:
            return False
        self.sent = [*self.sent[-_EVENTS_REMEMBERED:], name]
        return True


def _note_of_removal(record: Record) -> str:
    if "$rewindTo" in record:
        return REWOUND
    if mapping(record.get("$patch")).get("removeIds"):
        return "Some earlier messages were taken out of the model's history."
    return ""


def _names(thread: Thread, message: str, calls: list[Record]) -> Iterator[str]:
    """A message holds its calls' results, and keeps its id however often it is written."""
    uses: Counter[str] = Counter()
    for call in calls:
        uses[call["id"]] += 1
        thread.call_names.call(call["id"], [message, uses[call["id"]]], call["name"])
        yield thread.call_names.result(call["id"])


def _result(thread: Thread, name: str, call: Record) -> RawEvent:
    answers = [part["functionResponse"] for part in mappings(call.get("result")) if "functionResponse" in part]
    # Once the history has been rewritten, each call holds the answers to all the calls of its reply.
    own = [answer for answer in answers if answer.get("id") == call["id"]] or answers
    response = mapping(own[0].get("response")) if own else {}
    output = response.get("error") or response.get("output") or text_of(call.get("result")) or response or ""
    # The code comes after the command's own output, which may hold the same words.
    codes = _EXIT_CODE.findall(string(output)) if call["name"] == "run_shell_command" else []
    return thread.result(
        name,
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


READER = GeminiReader
