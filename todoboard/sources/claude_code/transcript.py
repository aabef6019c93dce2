"""Reads Claude Code transcripts: `~/.claude/projects/FOLDER/SESSION.jsonl`, and its subagents' files."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from todoboard.events.prompts import own_words
from todoboard.events.types import RawEvent
from todoboard.sources.base.notes import REWOUND
from todoboard.sources.base.thread import Thread, Wait
from todoboard.sources.base.values import (
    Record,
    decoded,
    digest,
    mapping,
    mappings,
    output_of,
    string,
    text_of,
    texts,
)
from todoboard.sources.claude_code import AGENT, amendments, copied_lines
from todoboard.sources.claude_code.responses import Response, uncounted_tokens, words_and_tokens
from todoboard.sources.claude_code.results import exit_code, without_bulk
from todoboard.sources.hooks.common import SHARED_LIST_TOOLS
from todoboard.sources.reader import Reader, questions_in

_BOOKKEEPING = ("summary", "file-history-snapshot", "queue-operation", "permission-mode", "api-request-route")
_SHELLS = ("Bash", "PowerShell")
_SPAWNING_TOOLS = ("Task", "Agent")
_NOTICE = re.compile(r"\s*<(?:task-notification|teammate-message|bash-(?:input|stdout|stderr))[ >]")
_COMMAND = re.compile(r"\s*<command-(?:name|message)>")
_COMMAND_PART = re.compile(r"<command-(?:name|args)>([^<]*)")
_INTERRUPTION = "[Request interrupted by user"
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_LINKS_REMEMBERED = 500
_ID_CHARS = 13
"""Enough of a UUID to tell a session's lines apart, which keeps the saved position small."""


class ClaudeCodeReader(Reader):
    written_by = AGENT
    name = AGENT.name
    title = "Claude Code transcripts"

    opening_session: str = ""
    """Until the first reply, a line may still carry the id of the session that handed over its plan."""
    subagent_labels: dict[str, str] = {}
    responses: dict[str, Response] = {}
    sidechains: dict[str, str] = {}
    """Early versions mix subagents into the main file, linked only by each line's parent."""
    spawning_calls: dict[str, str] = {}
    open_commands: dict[str, str] = {}
    background_calls: dict[str, str] = {}
    """The calls that go on in the background, by their task's id."""
    session_folder: str = ""
    inherited_from: str = ""
    """Set while reading the lines that a fork copied from its parent."""
    copied_parent: str = ""
    """For a subagent, the file whose lines it repeats, until its first reply of its own."""
    warm_ups: set[str] = set()
    """The subagents that Claude Code 2.0 starts at launch to fill its cache. Nobody asked for them."""
    prompt_parents: dict[str, str] = {}
    """The latest prompts, by the line that each follows. A second prompt after one line is a rewind."""
    prompted: bool = False
    last_command: str = ""
    titles: dict[str, str] = {}

    @classmethod
    def recognizes(cls, record: Record) -> bool:
        if record.get("type") in _BOOKKEEPING:
            return bool(record.keys() & {"sessionId", "leafUuid", "messageId"})
        return "sessionId" in record and bool(record.keys() & {"uuid", "parentUuid"})

    @classmethod
    def advice_on_record(cls, record: Record) -> str | None:
        match record:
            case {"type": "system" | "result", "subtype": _, "session_id": _}:
                return "this is what `claude -p` prints. Use the session's transcript, in ~/.claude/projects."
        return None

    @classmethod
    def companions(cls, path: Path) -> list[Path]:
        folder = path.parent / path.stem / "subagents"
        return sorted(folder.rglob("agent-*.jsonl")) if os.path.isdir(folder) else []

    def begin(self, path: Path, opening: Sequence[Record]) -> None:
        replies = (string(record.get("sessionId")) for record in opening if record.get("type") == "assistant")
        self.opening_session = next(replies, path.stem if _UUID.fullmatch(path.stem) else "")
        self.session_folder = amendments.session_folder(path)
        self.copied_parent = copied_lines.copied_parent(path, opening)
        with suppress(OSError):
            meta = mapping(decoded(path.with_suffix(".meta.json").read_text("utf-8-sig", "replace")))
            title = string(meta.get("description") or meta.get("agentType"))
            self.subagent_labels = {"title": title, "parent_call_id": string(meta.get("toolUseId"))}

    def read(self, record: Record) -> Iterator[RawEvent]:
        if record.get("isSidechain") and self._is_no_work_of_its_own(record):
            return
        match record.get("type"):
            case "assistant":
                yield from self._reply(record)
            case "user":
                yield from self._user_line(record)
            case "system" if "sessionId" in record:
                yield from self._system_line(record)
            case "attachment" | "progress" if "sessionId" in record:
                yield from self._aside(record)
            case "custom-title" | "ai-title":
                yield from self._title(record)

    def flush(self) -> Iterator[RawEvent]:
        for thread in self.threads.values():
            yield from uncounted_tokens(self.responses, thread)

    def _is_no_work_of_its_own(self, record: Record) -> bool:
        """Whether a subagent's line is a copy of its parent's, or part of a warm-up."""
        if self.copied_parent:
            if copied_lines.is_copy(record, self.copied_parent):
                return True
            if record.get("type") == "assistant":
                self.copied_parent = ""
        if record.get("type") not in ("user", "assistant"):
            return bool(self.warm_ups) and record.get("agentId") in self.warm_ups
        thread = self._thread_of(record)
        if not thread.labels and text_of(mapping(record.get("message")).get("content")) == "Warmup":
            self.warm_ups.add(thread.agent or "")
        return thread.agent in self.warm_ups

    def _thread_of(self, record: Record) -> Thread:
        session = self.opening_session or record["sessionId"]
        if not record.get("isSidechain"):
            return self.thread(session)
        if agent := string(record.get("agentId")):
            return self.thread(session, agent)
        agent = self.sidechains.get(string(record.get("parentUuid"))) or string(record["uuid"])[:8]
        _remember(self.sidechains, string(record["uuid"]), agent)
        return self.thread(session, agent)

    def _describe(self, thread: Thread, record: Record, **labels: object) -> Iterator[RawEvent]:
        if not thread.labels:  # Later lines follow the shell into subfolders.
            labels |= {"source": self.name, "cwd": record.get("cwd"), **(self.subagent_labels if thread.agent else {})}
        if self.titles and not thread.agent:
            labels["title"] = self.titles.get("custom-title") or self.titles.get("ai-title")
        branch = record.get("gitBranch")
        yield from thread.describe(record.get("timestamp"), branch=None if branch == "HEAD" else branch, **labels)

    def _reply(self, record: Record) -> Iterator[RawEvent]:
        thread, message, at = self._thread_of(record), record["message"], record.get("timestamp")
        self.opening_session = ""
        content, name = message["content"], _name_of(record)
        if message.get("model") == "<synthetic>":  # The client's own words, such as an API error.
            yield thread.message(name, at, "system", text_of(content))
            yield from thread.end_turn(text_of(content) if record.get("isApiErrorMessage") else None)
            return
        yield from self._describe(thread, record, model=message.get("model"))
        yield from self._follow_fork(thread, record)
        if self.last_command and not (self.prompted or self.titles):
            self.prompted = True
            yield from thread.describe(at, title=self.last_command[:100])
        if self.inherited_from:
            if text := text_of(content):
                yield thread.message(name, at, "assistant", text)
            return
        yield from words_and_tokens(self.responses, thread, record, name)
        for block in mappings(content):
            if block.get("type") == "tool_use":
                yield self._call(thread, block, record)
        if message.get("stop_reason") == "end_turn" and text_of(content):
            yield from thread.end_turn()

    def _follow_fork(self, thread: Thread, record: Record) -> Iterator[RawEvent]:
        """A fork starts with an empty task list, and its parent's calls and tokens count in the parent."""
        origin = string(record.get("requestSessionId") or mapping(record.get("forkedFrom")).get("sessionId"))
        origin = "" if origin == thread.session or thread.agent else origin
        if origin:
            yield from thread.describe(record.get("timestamp"), forked_from=origin)
        elif self.inherited_from:
            note = f"Forked from session {self.inherited_from}, which holds the calls made before this point."
            yield thread.marker(_name_of(record), None, "resume", note)
        self.inherited_from = origin

    def _call(self, thread: Thread, block: Record, record: Record) -> RawEvent:
        tool, arguments, at = block["name"], block.get("input"), record.get("timestamp")
        reply = string(record["message"].get("id")) or _name_of(record)
        call_id = thread.call_names.call(block["id"], at or _name_of(record), [tool, arguments], reply)
        if tool in _SHELLS and not mapping(arguments).get("run_in_background"):
            _remember(self.open_commands, string(call_id), tool)
        elif tool in _SPAWNING_TOOLS:
            _remember(self.spawning_calls, digest(mapping(arguments).get("prompt")), string(call_id))
        elif tool == "AskUserQuestion":
            thread.ask(Wait(call_id=call_id, kind="question", reason=questions_in(arguments)))
        elif tool == "ExitPlanMode":
            thread.ask(Wait(call_id=call_id, kind="plan", reason=string(mapping(arguments).get("plan"))))
        return thread.call(call_id, at, tool, arguments, parent_list=bool(thread.agent) and tool in SHARED_LIST_TOOLS)

    def _user_line(self, record: Record) -> Iterator[RawEvent]:
        thread, content = self._thread_of(record), record["message"]["content"]
        results = [block for block in mappings(content) if block.get("type") == "tool_result"]
        for block in results if not self.inherited_from else ():
            result = self._result(thread, block, record, record.get("toolUseResult") if len(results) == 1 else None)
            yield result
            if "exit_code" in result:
                yield from amendments.whole_output(result, self.session_folder)
            elif task := amendments.background_task(result):
                _remember(self.background_calls, task, result["call_id"])
        words = [text for text in map(own_words, texts(content)) if text]
        if words and not record.get("isMeta"):
            yield from self._words(thread, record, "\n".join(words), by_client=bool(results))

    def _result(self, thread: Thread, block: Record, record: Record, structured: object) -> RawEvent:
        call_id = thread.call_names.result(block["tool_use_id"])
        at, output = record.get("timestamp"), output_of(block.get("content"))
        if not self.responses:
            text = f"This transcript begins with the result of a call that it does not hold:\n{output}"
            return thread.message(call_id, at, "system", text)
        failed, data = block.get("is_error") is True, without_bulk(structured)
        code = exit_code(self.open_commands.pop(call_id, None) is not None, string(output), failed, data or {})
        return thread.result(call_id, at, output, is_error=failed, exit_code=code, data=data)

    def _words(self, thread: Thread, record: Record, text: str, by_client: bool = False) -> Iterator[RawEvent]:
        name, at = _name_of(record), record.get("timestamp")
        if not by_client:
            yield from uncounted_tokens(self.responses, thread)
        first_of_subagent = thread.agent and not thread.labels
        spawned_by = self.spawning_calls.get(digest(text)) if first_of_subagent else None
        yield from self._describe(thread, record, parent_call_id=spawned_by)
        if _COMMAND.match(text):
            self.last_command = " ".join(_COMMAND_PART.findall(text)).strip()
            yield thread.message(name, at, "system", self.last_command)
        elif text.startswith(_INTERRUPTION):
            yield thread.message(name, at, "system", text)
            yield from thread.end_turn()
        elif by_client or record.get("isCompactSummary") or _NOTICE.match(text):
            yield (notice := thread.message(name, at, "system", text))
            yield from amendments.background_exits(notice, self.background_calls)
        else:
            self.prompted = True
            yield from self._rewind(thread, record)
            yield thread.message(name, at, "user", text)

    def _rewind(self, thread: Thread, prompt: Record) -> Iterator[RawEvent]:
        if thread.agent or "parentUuid" not in prompt or prompt.get("type") != "user":
            return
        parent, name = string(prompt["parentUuid"])[:_ID_CHARS], _name_of(prompt)
        if self.prompt_parents.get(parent, name[:_ID_CHARS]) != name[:_ID_CHARS]:
            yield thread.message(f"rewind:{name}", prompt.get("timestamp"), "system", REWOUND)
        _remember(self.prompt_parents, parent, name[:_ID_CHARS])

    def _system_line(self, record: Record) -> Iterator[RawEvent]:
        thread = self._thread_of(record)
        if record.get("subtype") == "compact_boundary":
            yield thread.marker(_name_of(record), record.get("timestamp"), "compaction")
        elif record.get("subtype") in ("turn_duration", "stop_hook_summary"):
            yield from uncounted_tokens(self.responses, thread)
            yield from thread.end_turn()

    def _aside(self, record: Record) -> Iterator[RawEvent]:
        thread, aside = self._thread_of(record), mapping(record.get("attachment") or record.get("data"))
        if aside.get("type") == "queued_command" and (text := text_of(aside.get("prompt"))):
            yield from self._words(thread, record, text)  # Typed while the agent was at work.
        elif aside.get("hookName") == "SessionStart:resume":
            # Named after the last activity, since each hook that ran leaves such a line.
            yield thread.marker(thread.last_id, record.get("timestamp"), "resume")

    def _title(self, record: Record) -> Iterator[RawEvent]:
        self.titles[record["type"]] = string(record.get("customTitle") or record.get("aiTitle"))
        thread = self.thread(self.opening_session or record["sessionId"])
        if thread.clock:  # These lines have no time. One at the top of the file waits for the first that has.
            yield from self._describe(thread, record)


def _name_of(record: Record) -> str:
    return string(record.get("uuid")) or digest(record)


def _remember(links: dict[str, str], key: str, value: str) -> None:
    links[key] = value
    if len(links) > _LINKS_REMEMBERED:
        del links[next(iter(links))]


READER = ClaudeCodeReader
