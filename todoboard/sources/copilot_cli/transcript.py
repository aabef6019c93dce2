"""Reads Copilot CLI transcripts: `~/.copilot/session-state/SESSION/events.jsonl`, which holds its subagents too."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

from todoboard.events.types import RawEvent, Role
from todoboard.sources.base.notes import REWOUND
from todoboard.sources.base.thread import Thread, Wait
from todoboard.sources.base.values import (
    Record,
    count,
    decoded,
    digest,
    integer,
    mapping,
    mappings,
    moment,
    string,
    usage,
    usage_from_total,
)
from todoboard.sources.copilot_cli import AGENT, tools
from todoboard.sources.hooks.waits import describe_request, wait_for
from todoboard.sources.reader import Reader

_FILE_NAME = "events.jsonl"
_FIRST_TYPES = ("session.start", "session.resume", "user.message", "assistant.message")
_TOKEN_FIELDS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")
_FORKED_FROM = re.compile(r'Forked from (?:".{0,500}?" \()?([0-9a-f-]{36})\)? (?:as|before) ')
_OPEN_CALLS_REMEMBERED = 200
_REJECTED = "The user rejected this tool call."  # Copilot's own words, where it does record a refusal.


class CopilotCliReader(Reader):
    written_by = AGENT
    name = AGENT.name
    title = "Copilot CLI transcripts"

    session: str = ""
    open_calls: dict[str, tuple[str, str]] = {}
    """The tool of each call that has no result yet, and its request in words."""
    cancelled_calls: list[str] = []
    """Calls whose permission prompt was dismissed. If the turn is then aborted, they get no result from Copilot."""
    has_usage_records: bool = False
    counted: dict[str, list[int]] = {}
    """For versions without usage records: the tokens reported so far, by model, as in `_TOKEN_FIELDS`."""
    started_at: datetime | None = None
    """Set until the session's first record of its own. A fork begins with its parent's, which keep their times."""
    inherits_tokens: bool = False
    """The next totals include replies of the parent's, in a share that is not known."""

    @classmethod
    def recognizes(cls, record: Record) -> bool:
        return record.get("type") in _FIRST_TYPES and isinstance(record.get("data"), dict) and "id" in record

    @classmethod
    def writes(cls, path: Path) -> bool:
        return path.name == _FILE_NAME and super().writes(path)

    @classmethod
    def advice_on_name(cls, path: Path) -> str | None:
        is_ours = path.name == "session.db" and path.with_name(_FILE_NAME).exists()
        return f"this is Copilot CLI's database. Use the {_FILE_NAME} beside it." if is_ours else None

    def begin(self, path: Path, opening: Sequence[Record]) -> None:
        self.session = path.resolve().parent.name if path.name == _FILE_NAME else path.stem

    def read(self, record: Record) -> Iterator[RawEvent]:
        kind, data, at = record.get("type"), mapping(record.get("data")), record.get("timestamp")
        if kind == "session.start" and data["sessionId"] != self.session:
            self.session, self.has_usage_records, self.counted = data["sessionId"], False, {}
        if kind == "session.start":
            self.started_at, self.inherits_tokens = moment(data.get("startTime")), False
        elif self.started_at and (moment(at) or self.started_at) < self.started_at:
            self._note_copy(kind, data)
            return
        else:
            self.started_at = None
        thread = self.thread(self.session, string(record.get("agentId")) or None)
        name = string(record.get("id")) or digest(record)
        match kind:
            case "user.message":
                yield thread.message(name, at, _role_of(data, thread), string(data["content"]))
            case "assistant.message":
                yield from self._reply(thread, name, at, data)
            case "tool.execution_complete":
                yield from self._result(thread, at, data)
            case "permission.requested":
                self._ask_permission(thread, mapping(data.get("permissionRequest")))
            case "permission.completed":
                yield from self._permission_answered(thread, at, data)
            case "session.usage_record":
                self.has_usage_records, tokens = True, data["usage"]
                yield thread.message(name, at, "assistant", "", usage=_usage(tokens.get("model"), tokens))
            case _:
                yield from self._labels(thread, kind, at, data)
                yield from self._milestone(thread, kind, name, at, data)

    def _note_copy(self, kind: object, data: Record) -> None:
        """The parent's calls and tokens count in the parent, but the fork's totals go on from them."""
        if kind == "session.shutdown":
            self._advance_totals(mapping(data.get("modelMetrics")))
        elif kind == "assistant.message":
            self.inherits_tokens = True

    def _labels(self, thread: Thread, kind: object, at: object, data: Record) -> Iterator[RawEvent]:
        match kind:
            case "session.start" | "session.resume" | "session.context_changed":
                context = mapping(data.get("context")) or data
                folder, branch = thread.labels.get("cwd") or context.get("cwd"), context.get("branch")
                yield from thread.describe(
                    at, source=self.name, cwd=folder, branch=branch, model=data.get("selectedModel")
                )
            case "session.info" if data.get("infoType") == "fork":
                if origin := _FORKED_FROM.match(string(data.get("message"))):
                    yield from thread.describe(at, forked_from=origin[1])
            case "session.title_changed":
                yield from thread.describe(at, title=data.get("title"))
            case "subagent.started" if thread.agent:
                title, call_id = data.get("agentDescription") or data.get("agentDisplayName"), data.get("toolCallId")
                yield from thread.describe(at, source=self.name, title=title, parent_call_id=call_id)

    def _milestone(self, thread: Thread, kind: object, name: str, at: object, data: Record) -> Iterator[RawEvent]:
        match kind:
            case "session.resume":
                yield thread.marker(name, at, "resume")
            case "session.compaction_complete" if data.get("success") is not False:
                yield thread.marker(name, at, "compaction")
            case "session.info" if data.get("infoType") == "rewind":
                yield thread.message(name, at, "system", REWOUND)
            case "subagent.completed" | "subagent.failed" if thread.agent:
                yield from thread.end_turn(string(data.get("error")))
            case "session.error" | "abort":
                error = string(data.get("message")) if kind == "session.error" else None
                yield from self._refusals(thread, at)
                yield thread.message(name, at, "system", error or "Interrupted.")
                yield from thread.end_turn(error)
            case "session.shutdown":
                yield from self._uncounted_tokens(thread, name, at, mapping(data.get("modelMetrics")))
                thread.advance(at)
                yield from thread.end()

    def _reply(self, thread: Thread, name: str, at: object, data: Record) -> Iterator[RawEvent]:
        yield from thread.describe(at, source=self.name, model=data.get("model"))
        tokens = None
        if not self.has_usage_records and (output := count(data.get("outputTokens"))):
            model = thread.labels.get("model", "")
            tokens = usage(model, 0, output)
            self.counted.setdefault(model, [0, 0, 0, 0])[1] += output
        if (words := string(data.get("content"))) or tokens:
            yield thread.message(name, at, "assistant", words, usage=tokens)
        for request in (requests := mappings(data.get("toolRequests"))):
            yield self._call(thread, name, at, request)
        if not requests:
            yield from thread.end_turn()

    def _call(self, thread: Thread, reply: str, at: object, request: Record) -> RawEvent:
        tool, arguments = request["name"], decoded(request.get("arguments"))
        call_id = thread.call_names.call(request["toolCallId"], reply, [tool, arguments], reply)
        self.open_calls[call_id] = tool, describe_request(tool, arguments)[:1000]
        if len(self.open_calls) > _OPEN_CALLS_REMEMBERED:
            del self.open_calls[next(iter(self.open_calls))]
        if tool == tools.QUESTION_TOOL:
            thread.ask(Wait(call_id=call_id, kind="question", reason=tools.question_in(arguments)))
        elif tool == "exit_plan_mode":
            reason = string(mapping(arguments).get("summary")) or wait_for(tool, arguments)[1]
            thread.ask(Wait(call_id=call_id, kind="plan", reason=reason))
        shared = bool(thread.agent) and tool == tools.SHARED_LIST_TOOL
        return thread.call(call_id, at, tool, arguments, parent_list=shared)

    def _result(self, thread: Thread, at: object, data: Record) -> Iterator[RawEvent]:
        call_id = thread.call_names.result(data["toolCallId"])
        if call_id not in self.open_calls and data.get("isUserRequested"):  # The person's own shell command.
            return
        tool, _ = self.open_calls.pop(call_id, ("", ""))
        result, failed = mapping(data.get("result")), data.get("success") is False
        told = string(result.get("content") or mapping(data.get("error")).get("message"))
        output, stated_code = tools.output_and_exit_code(tool, told)
        code = integer(mapping(data.get("shellExecution")).get("exitCode"))
        yield thread.result(
            call_id,
            at,
            output,
            is_error=failed,
            exit_code=stated_code if code is None else code,
            data=_patch(tool, result),
        )

    def _refusals(self, thread: Thread, at: object) -> Iterator[RawEvent]:
        cancelled, self.cancelled_calls = self.cancelled_calls, []
        for call_id in cancelled:
            if self.open_calls.pop(call_id, None):
                yield self._caller(call_id, thread).result(call_id, at, _REJECTED, is_error=True, refused=True)

    def _caller(self, call_id: str, default: Thread) -> Thread:
        """A permission's records need not name the subagent that asks."""
        callers = (each for each in self.threads.values() if call_id in each.call_names.uses)
        return default if call_id in default.call_names.uses else next(callers, default)

    def _ask_permission(self, thread: Thread, request: Record) -> None:
        if own_id := string(request.get("toolCallId")):
            thread = self._caller(own_id, thread)
            call_id = thread.call_names.current(own_id)
            _, described = self.open_calls.get(call_id, ("", string(request.get("intention"))))
            reason = string(request.get("fullCommandText")) or described
            thread.ask(Wait(call_id=call_id, kind="permission", reason=reason))

    def _permission_answered(self, thread: Thread, at: object, data: Record) -> Iterator[RawEvent]:
        if own_id := string(data.get("toolCallId")):
            thread = self._caller(own_id, thread)
            call_id = thread.call_names.current(own_id)
            if mapping(data.get("result")).get("kind") == "cancelled":
                self.cancelled_calls = [*self.cancelled_calls, call_id][-_OPEN_CALLS_REMEMBERED:]
            yield from thread.answered(call_id, at)

    def _uncounted_tokens(self, thread: Thread, name: str, at: object, metrics: Record) -> Iterator[RawEvent]:
        """Older versions tell their input tokens only on exit, as totals that include the runs before a resume."""
        is_own = not (self.has_usage_records or self.inherits_tokens)
        added = self._advance_totals(metrics)
        for model, more in added.items() if is_own else ():
            yield thread.message(f"{name}:{model}", at, "assistant", "", usage=usage_from_total(model, *more))

    def _advance_totals(self, metrics: Record) -> dict[str, list[int]]:
        """Take these as the totals so far, and return what they add for each model."""
        added, self.inherits_tokens = {}, False
        for model, totals in metrics.items():
            now = [count(mapping(mapping(totals).get("usage")).get(field)) for field in _TOKEN_FIELDS]
            before = self.counted.get(model, [0, 0, 0, 0])
            self.counted[model] = list(map(max, now, before))
            if any(more := [max(new - old, 0) for new, old in zip(now, before, strict=True)]):
                added[model] = more
        return added


def _role_of(message: Record, thread: Thread) -> Role:
    """A subagent's prompt comes from its parent. In the main thread, any `source` means that no person typed it."""
    is_typed = message.get("source") in (None, "user") and not message.get("isAutopilotContinuation")
    return "user" if is_typed or (thread.agent and not thread.busy) else "system"


def _usage(model: object, tokens: Record) -> Record:
    return usage_from_total(model, *map(tokens.get, _TOKEN_FIELDS))


def _patch(tool: str, result: Record) -> Record | None:
    diff = string(result.get("detailedContent"))
    return {"diff": diff} if tool in ("edit", "create") and "\n@@ " in diff else None


READER = CopilotCliReader
