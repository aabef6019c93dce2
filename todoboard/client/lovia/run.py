"""Turns the events of one lovia run into reports."""

import threading
import uuid
from contextvars import ContextVar
from itertools import takewhile
from typing import Any, ClassVar, Literal

from lovia import RunCancelled, RunContext, events
from lovia.messages import ToolCall
from lovia.plugins import TodoItem
from lovia.transcript import AssistantTextEntry, InputEntry, ToolCallEntry, TranscriptEntry

from todoboard.client.lovia.calls import Calls, OpenCall
from todoboard.client.reporter import Reporter, Usage
from todoboard.events import feeds
from todoboard.sources.hooks.waits import describe_request

# lovia announces an approval even when code grants it at once, and that is no wait for a person.
_APPROVAL_GRACE_SECONDS = 0.25

# lovia does not link an agent that runs as a tool to its caller, but the tool's task inherits this.
_enclosing_run: ContextVar["Run | None"] = ContextVar("todoboard_run", default=None)


class _PluginReporter(Reporter):
    _feed = feeds.PLUGIN

    def __init__(self, session: str, **options: Any) -> None:
        super().__init__(session, **options)
        self._outbox.ends_with_process = True


class Run:
    _open: ClassVar[dict[tuple[object, ...], "Run"]] = {}

    @classmethod
    def of(cls, ctx: RunContext[Any], url: str | None, key: str | None) -> "Run":
        """The run that this context belongs to.

        A handoff sets up the next agent's plugin, which carries on with the same run.
        """
        identity = (id(ctx), url, key)
        if identity not in cls._open:
            cls._open[identity] = cls(ctx, url, key)
        return cls._open[identity]

    def __init__(self, ctx: RunContext[Any], url: str | None, key: str | None) -> None:
        run_id = ctx.run_id or uuid.uuid4().hex
        self._ctx = ctx
        self._destination = (url, key)
        self._calls = Calls(run_id)
        self._usage_before = ctx.usage.clone()
        self._finished = False
        self.from_the_board: list[str] = []
        """The unread words that we put in the mailbox. The audit must not take them for a new prompt."""
        self._caller = None if ctx.session_id else self._find_caller()
        if self._caller:
            started_by = self._caller._call_to(ctx.agent.name)
            self.reporter: Reporter = self._caller.reporter.subagent(
                run_id, title=ctx.agent.name, parent_call_id=started_by
            )
        else:
            folder = getattr(ctx.agent.workspace, "root", None)
            self.reporter = _PluginReporter(ctx.session_id or run_id, source="lovia", cwd=folder, url=url, key=key)
        _enclosing_run.set(self)

    def observe(self, event: events.Event, ctx: RunContext[Any]) -> None:  # noqa: C901
        match event:
            case events.RunStarted():
                self._begin(ctx.entries)
            case events.TurnStarted():
                self._usage_before = ctx.usage.clone()
            case events.UserMessageInjected():
                self._injected(event.content)
            case events.MessageCompleted():
                self._reply(event.entries)
            case events.ApprovalRequired() | events.ToolCallStarted():
                self._advance(event)
            case events.ToolCallCompleted():
                self._complete(event)
            case events.HandoffOccurred():
                self.reporter.marker("handoff", f"{event.from_agent.name} to {event.to_agent.name}")
                self.reporter.describe(model=self._model())
            case events.ContextCompacted():
                self.reporter.marker("compaction", event.notice.summary)
            case events.RunCompleted():
                self._finish()
            case events.RunFailed():
                self._finish(
                    f"{type(event.error).__name__}: {event.error}", is_cancelled=isinstance(event.error, RunCancelled)
                )

    def close(self) -> None:
        """Finish reporting the run.

        A cancelled run, or one handed to an agent without the plugin, has no last event.
        """
        self._finish()
        self._open.pop((id(self._ctx), *self._destination), None)

    def awaiting_approval(self, call: ToolCall) -> OpenCall | None:
        """The call that an approval is about, unless another could be taken for it."""
        known = self._calls.find(call, started=False)
        return known if known and (known.entry.name, known.arguments) == (call.name, call.arguments) else None

    def _injected(self, content: Any) -> None:
        others = [words for words in self.from_the_board if words is not content]
        self.reporter.message("user" if len(others) == len(self.from_the_board) else "system", _text(content))
        self.from_the_board = others

    def _begin(self, entries: list[TranscriptEntry]) -> None:
        self.reporter.describe(model=self._model())
        inputs = list(takewhile(lambda entry: isinstance(entry, InputEntry), reversed(entries)))
        for entry in reversed(inputs):
            if isinstance(entry, InputEntry) and entry.role == "user":
                self.reporter.message("user", _text(entry.content))
        if not inputs:
            self._calls.catch_up(entries)
            self.reporter.marker("resume")
            self.reporter.state("working")

    def _reply(self, entries: list[TranscriptEntry]) -> None:
        text = "".join(entry.content for entry in entries if isinstance(entry, AssistantTextEntry))
        usage = self._usage_of_turn()
        if text or usage:
            self.reporter.message("assistant", text, usage=usage)
        for entry in entries:
            if isinstance(entry, ToolCallEntry):
                call = self._calls.add(entry)
                self.reporter.tool_call(entry.name, call.input, call_id=call.id)

    def _advance(self, event: events.ApprovalRequired | events.ToolCallStarted) -> None:
        if call := self._calls.find(event.call, started=False):
            call.started = isinstance(event, events.ToolCallStarted)
            # lovia announces nothing while it awaits an approval, so any earlier one has been settled.
            for other in self._calls.open:
                self._end_wait(other)
            if not call.started:
                self._await_approval(call)

    def _complete(self, event: events.ToolCallCompleted) -> None:
        if not (call := self._calls.find(event.call, started=True)):
            return
        self._calls.open.remove(call)
        self._end_wait(call)
        exit_code = getattr(event.result, "exit_code", None)
        self.reporter.tool_result(
            call.id,
            event.output,
            is_error=event.is_error,
            exit_code=exit_code if type(exit_code) is int else None,
            data=_todos(event.result),
        )

    def _await_approval(self, call: OpenCall) -> None:
        # A thread, because a handler that asks at the terminal blocks the event loop.
        call.approval_timer = threading.Timer(_APPROVAL_GRACE_SECONDS, self._declare_wait, [call])
        call.approval_timer.daemon = True
        call.approval_timer.start()

    def _declare_wait(self, call: OpenCall) -> None:
        call.is_waiting = True
        reason = describe_request(call.entry.name, call.input)
        self.reporter.state("waiting", kind="permission", reason=reason, call_id=call.id)

    def _end_wait(self, call: OpenCall) -> None:
        if call.approval_timer:
            call.approval_timer.cancel()
            call.approval_timer.join()
            call.approval_timer = None
        if call.is_waiting and not self._finished:
            call.is_waiting = False
            self.reporter.state("working", call_id=call.id)

    def _finish(self, failure: str | None = None, *, is_cancelled: bool = False) -> None:
        if self._finished:
            return
        self._finished = True
        for call in self._calls.open:
            self._end_wait(call)
        if failure:
            self.reporter.message("system", failure)
        # Only a run with a session can be followed by another.
        state: Literal["idle", "ended"] = "idle" if self._ctx.session_id else "ended"
        self.reporter.state(state, reason=failure, failed=bool(failure) and not is_cancelled)

    def _find_caller(self) -> "Run | None":
        run = _enclosing_run.get()
        while run and run._finished:
            run = run._caller
        return run if run and run._calls.open and run._destination == self._destination else None

    def _call_to(self, agent_name: str) -> str | None:
        likely = [call for call in self._calls.open if call.entry.name == f"ask_{agent_name}"] or self._calls.open
        return likely[0].id if len(likely) == 1 else None

    def _usage_of_turn(self) -> Usage | None:
        total, before = self._ctx.usage, self._usage_before
        if total == before:
            return None
        read = total.cache_read_tokens - before.cache_read_tokens
        written = total.cache_write_tokens - before.cache_write_tokens
        fresh = max(total.input_tokens - before.input_tokens - read - written, 0)
        output = total.output_tokens - before.output_tokens
        return Usage(model=self._model(), input=fresh, output=output, cache_read=read, cache_write=written)

    def _model(self) -> str | None:
        model = self._ctx.agent.model
        name = model if isinstance(model, str) else getattr(model, "model", None)
        return name if isinstance(name, str) else None


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(getattr(part, "text", None) or f"[{getattr(part, 'type', 'attachment')}]" for part in content)


def _todos(result: object) -> list[dict[str, Any]] | None:
    """The list after lovia's demotion. Any other result stays here: it can be any object, even a whole agent."""
    if isinstance(result, list) and result and all(isinstance(item, TodoItem) for item in result):
        return [item.model_dump() for item in result]
    return None
