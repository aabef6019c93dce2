"""Reads Codex rollouts: `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`, and the early layout with no envelope."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from todoboard.events.prompts import own_words, wrapping_tag
from todoboard.events.proposed_plan import proposed_plan
from todoboard.events.types import RawEvent
from todoboard.sources.base.notes import REWOUND
from todoboard.sources.base.thread import Thread, Wait
from todoboard.sources.base.values import (
    Record,
    decoded,
    digest,
    first,
    integer,
    mapping,
    mappings,
    moment,
    on_tier,
    string,
    text_of,
    texts,
    usage_from_total,
)
from todoboard.sources.codex import AGENT, script_items, thread_names
from todoboard.sources.codex.context import folder_in, is_context
from todoboard.sources.codex.copied_history import CopiedHistory
from todoboard.sources.codex.outputs import is_refusal, outcome_of
from todoboard.sources.codex.scripts import Scripts
from todoboard.sources.hooks.waits import NON_BLOCKING_QUESTION, describe_questions
from todoboard.sources.reader import Reader

_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context")
_THREAD_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$")
_INTERNAL_SUBAGENTS = ("guardian", "memory_consolidation")
_SCRIPT_CALL_PREFIX = "exec-"


class CodexReader(Reader):
    written_by = AGENT
    name = AGENT.name
    title = "Codex rollouts"

    session: str = ""
    agent: str | None = None
    introduced: bool = False
    scripts: Scripts = Scripts()
    unanswered: dict[str, str] = {}
    """Direct calls that are open, each with the process that it polls, if any."""
    processes: dict[str, str] = {}
    """Direct commands that outlasted their call."""
    exit_codes: dict[str, int] = {}
    turns: int = 0
    last_total: str = ""
    counts_responses: bool = False
    """Newer rollouts have a usage record per response, beside the running total."""
    service_tier: str = ""
    """The thread's setting, which holds until it is changed."""
    copied: CopiedHistory = CopiedHistory(is_over=True)
    was_copying: bool = False
    is_internal: bool = False
    """Codex's own work, such as an approval review, for a session that the file does not name."""
    doubtful_prompt: tuple[str, str] | None = None
    """The event's name and the digest of the last text that was taken for context. Codex may yet call it a prompt."""
    name_index: str = ""
    indexed_name: str = ""

    @classmethod
    def recognizes(cls, record: Record) -> bool:
        if record.get("type") in _ENVELOPES:
            return "payload" in record
        return "record_type" in record or _is_early_header(record)

    @classmethod
    def advice_on_record(cls, record: Record) -> str | None:
        match record:
            case {"type": "thread.started", "thread_id": _}:
                return "this is what `codex exec --json` prints. Use the session's rollout, in ~/.codex/sessions."
        return None

    def begin(self, path: Path, opening: Sequence[Record]) -> None:
        named = _THREAD_ID.search(path.name.partition(".jsonl")[0])  # In case the header is lost.
        self.session = named[0] if named else path.stem
        self.name_index = thread_names.index_beside(path)

    def read(self, record: Record) -> Iterator[RawEvent]:
        kind, at, payload = record.get("type"), record.get("timestamp"), record.get("payload", record)
        if self.is_internal:
            return
        if self.copied.holds(record):
            yield from self._copied(kind, payload, at)
        elif kind == "session_meta" or _is_early_header(record):
            yield from self._header(payload, at)
        else:
            yield from self._own(record, kind, payload, at)

    def notes_from_elsewhere(self) -> Iterator[RawEvent]:
        self.indexed_name = thread_names.name_of(self.agent or self.session, self.name_index)
        if self.threads:
            yield from self.thread(self.session, self.agent).describe(None, title=self.indexed_name)

    @classmethod
    def has_notes_from_elsewhere(cls, memory: Record) -> bool:
        thread_id, index = string(memory.get("agent") or memory.get("session")), string(memory.get("name_index"))
        return thread_names.name_of(thread_id, index) != string(memory.get("indexed_name"))

    def _copied(self, kind: object, payload: Record, at: object) -> Iterator[RawEvent]:
        """The parent's calls and tokens count in the parent. A fork shows the messages, since it goes on from them."""
        thread, self.was_copying = self.thread(self.session, self.agent), True
        if kind == "turn_context":
            yield from thread.describe(at, model=payload.get("model"))
        elif payload.get("type") == "thread_settings_applied":
            yield from self._event(thread, payload, at)
        elif payload.get("type") == "token_count":
            self.last_total = digest(mapping(payload.get("info")).get("total_token_usage"))
        elif payload.get("type") == "message" and not self.agent:
            yield from self._item(thread, payload, at)

    def _own(self, record: Record, kind: object, payload: Record, at: object) -> Iterator[RawEvent]:
        thread = self.thread(self.session, self.agent)
        if self.was_copying and not self.agent:
            origin = thread.labels.get("forked_from")
            note = f"Forked from session {origin}, which holds the calls made before this point."
            yield thread.marker("fork", None, "resume", note)
        self.was_copying = False
        if not thread.labels and kind in (*_ENVELOPES, "message", "function_call"):  # The header is lost.
            yield from thread.describe(at, source=self.name)
        if kind == "turn_context":
            yield from thread.describe(at, model=payload.get("model"), cwd=payload.get("cwd"))
            self.service_tier = string(payload.get("service_tier", self.service_tier))
        elif kind == "event_msg":
            yield from self._event(thread, payload, at)
        elif kind == "token_usage_record":
            self.counts_responses = True
            name = payload.get("response_id") or digest(record)
            yield _tokens(thread, name, payload["usage"], payload.get("model"), self.service_tier)
        elif kind == "compacted":
            yield thread.marker(digest(at), at, "compaction", string(payload.get("message")) or None)
        elif kind == "response_item" or payload is record:
            yield from self._item(thread, payload, at)

    def flush(self) -> Iterator[RawEvent]:
        if self.threads:
            yield from self.scripts.flush(self.thread(self.session, self.agent))

    def _header(self, meta: Record, at: object) -> Iterator[RawEvent]:
        own_id = str(meta["id"])
        if self.introduced:  # Either a resume, or the header of history that a fork copied.
            if own_id == (self.agent or self.session):
                yield self.thread(self.session, self.agent).marker(digest(at), at, "resume")
            return
        spawn = mapping(mapping(mapping(meta.get("source")).get("subagent")).get("thread_spawn"))
        parent = string(meta.get("parent_thread_id") or spawn.get("parent_thread_id"))
        root = string(meta.get("session_id"))
        self.introduced, self.copied = True, CopiedHistory.after(meta)
        role = mapping(meta.get("source")).get("subagent")
        if not parent and (mapping(role).get("other") or role) in _INTERNAL_SUBAGENTS:
            self.is_internal = True
            return
        self.session, self.agent = (root if root not in ("", own_id) else parent, own_id) if parent else (own_id, None)
        git = mapping(meta.get("git"))
        yield from self.thread(self.session, self.agent).describe(
            meta["timestamp"] if moment(meta.get("timestamp")) else at,
            source=self.name,
            cwd=meta.get("cwd"),
            branch=git.get("branch"),
            forked_from=meta.get("forked_from_id"),
            title=string(meta.get("agent_path")).rpartition("/")[2] or meta.get("agent_nickname"),
        )

    def _event(self, thread: Thread, event: Record, at: object) -> Iterator[RawEvent]:
        match event.get("type"):
            case "item_completed":
                yield from self._completed_item(thread, event["item"], event.get("started_at_ms"), at)
            case "token_count" if not self.counts_responses and (info := mapping(event.get("info"))):
                # The same count is written again whenever the rate limits change.
                if (total := digest(info.get("total_token_usage"))) != self.last_total:
                    self.last_total = total
                    yield _tokens(thread, total, info["last_token_usage"], None, self.service_tier)
            case "exec_command_end" if not event["call_id"].startswith(_SCRIPT_CALL_PREFIX):
                call_id = thread.call_names.current(event["call_id"])
                yield from self._note_exit(thread, call_id, at, integer(event.get("exit_code")))
            case "thread_settings_applied":
                self.service_tier = string(mapping(event.get("thread_settings")).get("service_tier"))
            case "user_message":
                yield from self._confirmed_prompt(thread, string(event.get("message")), at)
            case _:
                yield from self._turn_event(thread, event, at)

    def _turn_event(self, thread: Thread, event: Record, at: object) -> Iterator[RawEvent]:
        match event.get("type"):
            case "thread_rolled_back":
                yield thread.message(f"rewind:{digest(at, event)}", at, "system", REWOUND)
            case "thread_name_updated":
                yield from thread.describe(at, title=event.get("thread_name"))
            case "error":
                yield thread.message(digest(at, event), at, "system", string(event.get("message")))
                yield from thread.end_turn(string(event.get("message")))
            case "task_complete" | "turn_complete" | "turn_aborted":
                yield from self.scripts.flush(thread)
                yield from thread.end_turn(string(mapping(event.get("error")).get("message")))

    def _completed_item(self, thread: Thread, item: Record, started: object, at: object) -> Iterator[RawEvent]:
        kind, item_id = item.get("type"), thread.call_names.current(string(item.get("id")))
        self.scripts.itemized = self.scripts.itemized or kind in ("UserMessage", "CommandExecution")
        in_script = item_id.startswith(_SCRIPT_CALL_PREFIX)
        if kind == "UserMessage":
            yield from self._confirmed_prompt(thread, text_of(item.get("content")), at)
        elif kind == "SubAgentActivity" and item.get("kind") == "started":
            child = self.thread(thread.session, item["agent_thread_id"])
            yield from child.describe(at, source=self.name, parent_call_id=item_id)
        elif kind == "CommandExecution" and not in_script:
            yield from self._note_exit(thread, item_id, at, integer(item.get("exit_code")))
        elif kind in ("CommandExecution", "FileChange") and in_script and self.scripts.itemized:
            yield from script_items.call_and_result(self.scripts, thread, item, started, at)

    def _note_exit(self, thread: Thread, call_id: str, at: object, code: int | None) -> Iterator[RawEvent]:
        if code is not None and call_id in self.unanswered:
            self.exit_codes[call_id] = code
        elif code is not None and call_id in self.processes.values():
            self.processes = {process: call for process, call in self.processes.items() if call != call_id}
            yield thread.exit(call_id, at, code)

    def _item(self, thread: Thread, item: Record, at: object) -> Iterator[RawEvent]:
        kind = string(item.get("type"))
        name = digest(item, at or thread.last_id) if kind.endswith("message") else ""
        if kind == "message":
            self.turns += item["role"] == "user"
            yield from self._message(thread, item, at, name)
        elif kind == "agent_message":
            yield thread.message(name, at, "system", text_of(item.get("content")))
        elif kind.endswith("_call") and item.get("call_id"):
            yield from self._call(thread, item, at)
        elif kind.endswith("_output") and item.get("call_id"):
            yield from self._output(thread, item, at)
        elif kind == "web_search_call" and (query := string(mapping(item.get("action")).get("query"))):
            yield thread.message(digest(item, at), at, "system", f"The model searched the web for: {query}")

    def _message(self, thread: Thread, item: Record, at: object, name: str) -> Iterator[RawEvent]:
        role, parts = item["role"], texts(item["content"])
        if role == "user":
            whole = "\n".join(parts)
            if "cwd" not in thread.labels and (cwd := folder_in(whole)):
                yield from thread.describe(at, cwd=cwd)
            parts = [part for part in map(own_words, parts) if part and not is_context(part)]
            self.doubtful_prompt = None if parts else (name, digest(whole.strip()))
        if parts and role in ("user", "assistant"):
            yield thread.message(name, at, role, "\n".join(parts))
        if role == "assistant" and not thread.agent and (plan := proposed_plan("\n".join(parts))):
            thread.ask(Wait(call_id=name, kind="plan", reason=plan, blocking=False, is_call=False))

    def _confirmed_prompt(self, thread: Thread, text: str, at: object) -> Iterator[RawEvent]:
        """Codex repeats only what a person typed, which settles a text that looked like its own context."""
        if self.doubtful_prompt and self.doubtful_prompt[1] == digest(text.strip()) and wrapping_tag(text):
            yield thread.message(self.doubtful_prompt[0], at, "user", text)
        self.doubtful_prompt = None

    def _call(self, thread: Thread, item: Record, at: object) -> Iterator[RawEvent]:
        tool = item.get("name") or item["type"].removesuffix("_call")
        request = [tool, first(item, "arguments", "input", "action")]
        call_id = thread.call_names.call(item["call_id"], at or thread.last_id, request, str(self.turns))
        if tool == "exec" and isinstance(item.get("input"), str):
            yield from self.scripts.start(thread, call_id, at, item["input"])
            return
        arguments = decoded(item["arguments"]) if "arguments" in item else item.get("input", item.get("action"))
        self.unanswered[call_id] = str(mapping(arguments).get("session_id")) if tool == "write_stdin" else ""
        if tool == "wait" and "cell_id" in mapping(arguments):
            self.scripts.waits[call_id] = str(mapping(arguments)["cell_id"])
        elif tool in ("request_user_input", NON_BLOCKING_QUESTION):
            reason, blocking = describe_questions(mapping(arguments).get("questions")), tool != NON_BLOCKING_QUESTION
            thread.ask(Wait(call_id=call_id, kind="question", reason=reason, blocking=blocking))
        if (namespace := string(item.get("namespace"))).startswith("mcp__"):
            tool = f"{namespace.removesuffix('__')}__{tool.lstrip('_')}"
        yield thread.call(call_id, at, tool, arguments)

    def _output(self, thread: Thread, item: Record, at: object) -> Iterator[RawEvent]:
        call_id, content = thread.call_names.result(item["call_id"]), item.get("output")
        if "tools" in item:  # A tool search answers with whole definitions.
            content = [string(tool.get("name")) for tool in mappings(item["tools"])]
        elif isinstance(content, dict):
            content = content.get("content")
        script = self.scripts.answers(call_id)
        if script is None or script.call_id != call_id:
            outcome, polled = outcome_of(text_of(content)), self.unanswered.pop(call_id, "")
            code = self.exit_codes.pop(call_id, outcome.exit_code)
            failed = code is None and is_refusal(outcome.output)
            yield thread.result(call_id, at, outcome.output, exit_code=code, is_error=failed)
            if polled in self.processes:
                yield from self._note_exit(thread, self.processes[polled], at, code)
            elif outcome.process and not polled:
                self.processes[outcome.process] = call_id
        if script:
            yield from self.scripts.progress(thread, script, at, texts(content))


def _is_early_header(record: Record) -> bool:
    return {"id", "timestamp"} <= record.keys() <= {"id", "timestamp", "instructions", "git", "cwd"}


def _tokens(thread: Thread, name: str, tokens: Record, model: object, service_tier: str) -> RawEvent:
    counted = usage_from_total(
        model or thread.labels.get("model"),
        tokens.get("input_tokens"),
        tokens.get("output_tokens"),
        tokens.get("cached_input_tokens"),
        tokens.get("cache_write_input_tokens"),
    )
    return thread.message(name, None, "assistant", "", usage=on_tier(counted, service_tier))


READER = CodexReader
