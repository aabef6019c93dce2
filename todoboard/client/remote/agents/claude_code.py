"""Claude Code shows its prompt while the hook waits, and wakes when a background hook exits with 2."""

import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from todoboard.client.remote.controls import Controls, Output, Prompt, permission_decision, questions_in
from todoboard.client.remote.request import ALLOW, ANSWER, APPROVE, DENY, SEND_BACK, Answer
from todoboard.sources.agents import denied_permission
from todoboard.sources.claude_code import AGENT
from todoboard.sources.hooks.report import mapping

_REGISTERING_SECONDS = 2
_DRAWING_SECONDS = 5
_OWN_DIALOG = "dialog open"


class ClaudeCode(Controls):
    stopping_events = ("PreToolUse", "PermissionRequest", "PostToolBatch")
    notes_calls = True
    queues_prompts = True
    exit_status_after_waking = 2

    _prompted_at: int | None = None
    _went_on_at: int | None = None
    _is_shown = False

    def prompt(self) -> Prompt | None:
        if self.event != "PermissionRequest":
            return None
        # A subagent's prompt is held back, and under `-p` there is none. One that cannot be watched counts the same.
        self._is_shown = not self.report.agent and "status" in self._terminal()
        if self.tool == "AskUserQuestion":
            return Prompt("question", (ANSWER, DENY), questions_in(self.arguments), is_hidden=not self._is_shown)
        if self.tool == "ExitPlanMode":
            return Prompt("plan", (APPROVE, SEND_BACK), is_hidden=not self._is_shown)
        return Prompt("permission", (ALLOW, DENY), is_hidden=not self._is_shown)

    def decision(self, prompt: Prompt, answer: Answer) -> Output:
        """For a question or a plan, an allow counts only with `updatedInput`. The permission mode is left alone."""
        if answer.action == APPROVE:
            return permission_decision(behavior="allow", updatedInput=self.arguments)
        if answer.action == ANSWER:
            pairs = zip(prompt.questions, answer.choices, strict=True)
            answers = {asked.question: ", ".join(chosen) for asked, chosen in pairs}
            return permission_decision(behavior="allow", updatedInput=mapping(self.arguments) | {"answers": answers})
        return super().decision(prompt, answer)

    def stop(self, reason: str) -> Output:
        if self.event == "PermissionRequest":
            return permission_decision(behavior="deny", message=reason, interrupt=True)
        # Unless it is refused too, the call still runs.
        return super().stop(reason) | (denied_permission(reason) if self.event == "PreToolUse" else {})

    def is_over(self) -> bool:
        """Yes in the terminal does not end the hook, and no other hook runs until the call is over."""
        return super().is_over() or (self._is_shown and self._has_closed_its_prompt())

    def answered_in_terminal_at(self) -> int | None:
        return self._went_on_at

    def may_still_show(self, age: float) -> bool:
        """The status has been `waiting` since its queue was last empty, so any earlier prompt is over."""
        return self._prompted_at is None or time.time() - age > self._prompted_at / 1e6 - _DRAWING_SECONDS

    def listening(self) -> Callable[[], bool] | None:
        """Only in a terminal. Elsewhere, as under `-p`, Claude Code would wait for this hook."""
        if os.environ.get("CLAUDE_CODE_ENTRYPOINT") != "cli":
            return None
        deadline = time.monotonic() + _REGISTERING_SECONDS
        while not self._terminal():
            if time.monotonic() > deadline:
                return None
            time.sleep(0.05)
        return lambda: self.is_over() or self._record().get("sessionId", self.report.session) != self.report.session

    def wake(self, message: str) -> bool:
        sys.stderr.buffer.write(message.encode(errors="replace"))
        sys.stderr.buffer.flush()
        return True

    def _has_closed_its_prompt(self) -> bool:
        record = self._terminal()
        if not isinstance(milliseconds := record.get("statusUpdatedAt"), int):
            return False
        changed_at = milliseconds * 1000
        if record.get("status") == "waiting" and record.get("waitingFor") != _OWN_DIALOG:
            self._prompted_at = self._prompted_at or changed_at
            return changed_at != self._prompted_at  # It went on, and has come to another prompt.
        if not self._prompted_at and changed_at < self.report.clock:  # The prompt is yet to be drawn.
            return False
        self._went_on_at = changed_at if record.get("status") == "busy" else None
        return True

    def _terminal(self) -> dict[str, Any]:
        """The record of the process, if it runs this session in a terminal."""
        record = self._record()
        facts = record.get("sessionId"), record.get("kind"), record.get("entrypoint")
        return record if facts == (self.report.session, "interactive", "cli") else {}

    def _record(self) -> dict[str, Any]:
        """What Claude Code keeps on disk about each of its running processes."""
        path = os.path.join(AGENT.home_path(), "sessions", f"{os.environ.get('CLAUDE_PID')}.json")
        with suppress(OSError, ValueError), open(path, "rb") as file:
            return mapping(json.load(file))
        return {}


CONTROLS = ClaudeCode
