"""Events for Codex's code mode, in which the model calls one tool, `exec`, with JavaScript that calls the others.

The calls inside are reported in the script's place. The script shows as a call too only where they do not account for
all of it. Hooks see the same calls under ids that the rollout lacks, so theirs replace the calls derived here.
"""

import re
from collections.abc import Iterator

from pydantic import BaseModel

from todoboard.events import feeds
from todoboard.events.types import RawEvent
from todoboard.sources.base.thread import Thread
from todoboard.sources.base.values import mapping
from todoboard.sources.codex.javascript import ScriptCall, calls_in
from todoboard.sources.codex.outputs import Outcome, is_refusal, structured_outcomes

_PLAN = "update_plan"
_POLL = "write_stdin"
_ITEMIZED_TOOLS = ("exec_command", "apply_patch")
_PLAN_ANSWER = "{}"
_UNKNOWN_PLAN = "todoboard cannot know this plan: {}. Codex's hooks report such plans; see `todoboard connect codex`."
_HEADER = re.compile(r"Script (\w++)(?: with cell ID (\S++))?[^\n]*+\n(?:[^\n]*+\n){0,3}?Output:\n?")
_PRINTED_PROCESS = re.compile(r"(?i)session[_ ]?id\W{1,3}(\d+)\W*$")
_PRINTED_EXIT_CODE = re.compile(r"(?i)exit(?:[_ ]?code)?\W{1,3}?(-?\d{1,9})\W*")
_KEPT_OUTPUT_CHARS = 100_000


class Script(BaseModel):
    call_id: str
    source: str
    uses_tools: bool
    calls: list[ScriptCall]
    """Those that have not been reported yet."""
    printed: list[str] = []
    cell: str = ""
    """Names a script that outlasted its call, for `wait`."""
    started: int = 0
    """The index of a call whose start was reported ahead of its result."""

    def id_of(self, call: ScriptCall) -> str:
        return f"{self.call_id}:{call.index}"


class RunningCommand(BaseModel):
    call_id: str
    output: str | None
    """What its polls have printed so far. None once its result has been sent."""


class Scripts(BaseModel):
    """Tracks a rollout's open scripts, and the commands that they left running."""

    open: list[Script] = []
    waits: dict[str, str] = {}
    running: dict[str, RunningCommand] = {}
    itemized: bool = False
    """Newer rollouts record each command and patch, under the id that hooks know."""

    def start(self, thread: Thread, call_id: str, at: object, source: str) -> Iterator[RawEvent]:
        calls = calls_in(source)
        script = Script(call_id=call_id, source=source, uses_tools=bool(calls), calls=calls)
        if any(call.tool != _POLL for call in script.calls):
            yield from self._close_commands(thread)
        self.open.append(script)
        thread.advance(at)
        if script.calls and (first := script.calls[0]).known and first.tool != _PLAN and not self._has_item(first):
            yield from _start(thread, script, first)
            script.started = first.index

    def before_item(self, thread: Thread, tool: str, command: str | None) -> Iterator[RawEvent]:
        """Yield the plan updates above a recorded command in its script, which must have been accepted by then."""
        for script in self.open:
            candidates = [call for call in script.calls if call.tool == tool]
            exact = (call for call in candidates if call.known and mapping(call.arguments).get("cmd") == command)
            if reached := next(exact, None) or next((call for call in candidates if not call.known), None):
                for plan in [call for call in script.calls if call.tool == _PLAN and call.index < reached.index]:
                    yield from _plan(thread, script, plan, None, failure=None)
                    script.calls.remove(plan)
                script.calls.remove(reached)
                return

    def answers(self, call_id: str) -> Script | None:
        """The script whose output this call returns, if any."""
        cell = self.waits.pop(call_id, None)
        return next((script for script in self.open if script.call_id == call_id or script.cell == cell), None)

    def progress(self, thread: Thread, script: Script, at: object, parts: list[str]) -> Iterator[RawEvent]:
        header = _HEADER.match(parts[0]) if parts else None
        script.printed += filter(None, [parts[0][header.end() :], *parts[1:]] if header else parts)
        if header and header[1] == "running":
            script.cell = header[2] or ""
            return
        self.open.remove(script)
        completed = header is not None and header[1] == "completed"
        yield from self._finish(thread, script, at, failure=None if completed else "\n".join(script.printed))

    def flush(self, thread: Thread) -> Iterator[RawEvent]:
        """Yield the calls of the scripts that never returned."""
        yield from self._close_commands(thread)
        for script in self.open:
            if any(call.index != script.started for call in script.calls):
                yield thread.call(script.call_id, None, "exec", script.source, yields_to=feeds.HOOK)
        self.open = [script for script in self.open if script.cell]

    def _has_item(self, call: ScriptCall) -> bool:
        return self.itemized and call.tool in _ITEMIZED_TOOLS

    def _finish(self, thread: Thread, script: Script, at: object, failure: str | None) -> Iterator[RawEvent]:
        work = [call for call in script.calls if call.tool != _PLAN]
        # A script may fail on its own account, before or after a sound command.
        is_clear = failure is None or bool(_refusal(script, failure))
        outcomes = _outcomes(script, work) if is_clear and not any(map(self._has_item, work)) else {}
        for call in script.calls:
            if call.tool == _PLAN:
                yield from _plan(thread, script, call, at if call is script.calls[-1] else None, failure)
            elif not self._has_item(call):
                yield from _start(thread, script, call)
                if outcome := outcomes.get(call.index):
                    yield from self._result(thread, script, call, at, outcome, failed=failure is not None)
                else:
                    yield thread.result(script.id_of(call), at, "", withheld=True, yields_to=feeds.HOOK)
        unexplained = len(outcomes) < len(work) or (failure is not None and not script.calls)
        if unexplained or not script.uses_tools:
            yield thread.call(script.call_id, None, "exec", script.source, yields_to=feeds.HOOK)
            output = "\n".join(script.printed)
            yield thread.result(script.call_id, at, output, is_error=failure is not None, yields_to=feeds.HOOK)

    def _result(
        self, thread: Thread, script: Script, call: ScriptCall, at: object, outcome: Outcome, failed: bool
    ) -> Iterator[RawEvent]:
        call_id, code = script.id_of(call), outcome.exit_code
        if call.tool == "exec_command" and outcome.process and not failed:
            self.running[outcome.process] = RunningCommand(call_id=call_id, output=outcome.output)
            return
        # A script prints what it likes, so its silence says nothing about the command's output.
        silent = not outcome.output and code is None
        yield thread.result(
            call_id, at, outcome.output, exit_code=code, is_error=failed, withheld=silent, yields_to=feeds.HOOK
        )
        process = str(mapping(call.arguments).get("session_id"))
        if call.tool == _POLL and (command := self.running.get(process)):
            if command.output is not None:
                command.output = (command.output + outcome.output)[-_KEPT_OUTPUT_CHARS:]
            if code is not None:
                del self.running[process]
                yield _last_word(thread, command, code)

    def _close_commands(self, thread: Thread) -> Iterator[RawEvent]:
        """The agent has stopped polling, and goes on with what it has seen."""
        for command in self.running.values():
            if command.output is not None:
                yield thread.result(command.call_id, None, command.output, yields_to=feeds.HOOK)
                command.output = None


def _start(thread: Thread, script: Script, call: ScriptCall) -> Iterator[RawEvent]:
    if call.index != script.started:
        arguments = call.arguments if call.known else {"script": script.source}
        withheld = not call.known and call.tool != _PLAN  # A plan should show as unreadable, which is louder.
        yield thread.call(script.id_of(call), None, call.tool, arguments, withheld=withheld, yields_to=feeds.HOOK)


def _plan(thread: Thread, script: Script, call: ScriptCall, at: object, failure: str | None) -> Iterator[RawEvent]:
    refusal = _refusal(script, failure or "")
    if failure is not None and not refusal:
        call, doubt = call.model_copy(update={"known": False}), "its script failed, before or after setting it"
    else:
        doubt = "its script computes it, or sets it under a condition"
    yield from _start(thread, script, call)
    output = refusal or ("Plan updated" if call.known else _UNKNOWN_PLAN.format(doubt))
    yield thread.result(script.id_of(call), at, output, is_error=bool(refusal), yields_to=feeds.HOOK)


def _refusal(script: Script, failure: str) -> str:
    """Why the script's only call was refused, if that is how the script failed."""
    reason = failure.rpartition("Script error:")[2].strip()
    return reason if len(script.calls) == 1 and is_refusal(reason) else ""


def _last_word(thread: Thread, command: RunningCommand, code: int) -> RawEvent:
    if command.output is None:
        return thread.exit(command.call_id, None, code, yields_to=feeds.HOOK)
    return thread.result(command.call_id, None, command.output, exit_code=code, yields_to=feeds.HOOK)


def _outcomes(script: Script, work: list[ScriptCall]) -> dict[int, Outcome]:
    """Share out what the script printed among its calls, if that can be done without guessing."""
    if not work or not all(call.known for call in work):
        return {}
    printed = [text for text in script.printed if text != _PLAN_ANSWER] or script.printed
    commands = [call for call in work if call.tool != "apply_patch"] or work
    patches = {call.index: Outcome(_PLAN_ANSWER) for call in work if call not in commands}
    structured = [outcome for text in printed for outcome in structured_outcomes(text, script.source)]
    if len(structured) == len(commands):
        return patches | {call.index: outcome for call, outcome in zip(commands, structured, strict=True)}
    if len(commands) > 1:
        return {}
    last = printed[-1] if printed else ""
    code, process = _PRINTED_EXIT_CODE.fullmatch(last), _PRINTED_PROCESS.search(last[-100:])
    outcome = Outcome("\n".join(printed), int(code[1]) if code else None, process[1] if process else None)
    return patches | {commands[0].index: outcome}
