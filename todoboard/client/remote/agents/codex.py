"""Codex hides its prompt while the hook waits. No hook can stop its turn or wake it, but `codex queue` wakes it."""

import json
import os
from collections.abc import Callable
from contextlib import suppress

from todoboard.client import processes
from todoboard.client.connection import own_arguments
from todoboard.client.remote.controls import Controls, Output, Prompt, questions_in, words_of
from todoboard.client.remote.request import ALLOW, ANSWER, DENY, Answer
from todoboard.sources.agents import denied_permission
from todoboard.sources.hooks.stamps import digest

_QUEUE_SECONDS = 8


class Codex(Controls):
    polling_events = ("PreToolUse",)
    notes_calls = True

    _program = ""

    def prompt(self) -> Prompt | None:
        if self.event == "PermissionRequest":
            return Prompt("permission", (ALLOW, DENY))
        if (self.event, self.tool) == ("PreToolUse", "request_user_input"):
            return Prompt("question", (ANSWER,), questions_in(self.arguments))
        return None

    def decision(self, prompt: Prompt, answer: Answer) -> Output:
        """A hook cannot fill in a question's result, so the answer goes as the reason for refusing the call."""
        if prompt.kind == "question":
            return denied_permission(words_of(answer, prompt))
        return super().decision(prompt, answer)

    def tend_listener(self) -> None:
        """It listens between turns only: a queued message waits for the turn's end, and a hook's does not.

        Nor does it listen after an interrupted turn, when Codex leaves its queue unread.
        """
        if self.event in ("UserPromptSubmit", "SessionEnd"):
            self.spool.remove(self._idle_note)
        elif self.event == "Stop" and (found := _running_codex()):
            self.spool.write(self._idle_note, found)
            self._start_listener()

    def listening(self) -> Callable[[], bool] | None:
        if not (note := self.spool.read(self._idle_note)):
            return None
        self._program = note["program"]

        def is_over() -> bool:
            if self.spool.read(self._idle_note) != note:
                return True
            if is_gone := not processes.is_running(note["process"]):
                self.spool.remove(self._idle_note)
            return is_gone

        return is_over

    def wake(self, message: str) -> bool:
        import subprocess

        command = [self._program, "queue", f"--thread={self.report.session}", f"--message={message}"]
        with suppress(OSError, ValueError, subprocess.TimeoutExpired):
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_QUEUE_SECONDS)
            return done.returncode == 0
        return False

    def _start_listener(self) -> None:
        import subprocess

        command = [*own_arguments(), "hook", self.report.source, "--listen"]
        silence = subprocess.DEVNULL
        started = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=silence, stderr=silence, start_new_session=True
        )
        if started.stdin:
            with started.stdin as payload:
                payload.write(json.dumps({name: self.payload.get(name) for name in ("session_id", "cwd")}).encode())

    @property
    def _idle_note(self) -> str:
        return os.path.join("idle", f"{digest(self.report.session)}.json")


def _running_codex() -> dict[str, str] | None:
    """The Codex that runs this hook, and its program. Only Linux tells both, so elsewhere there is no listener."""
    for process in processes.ancestors():
        with suppress(OSError):
            program = os.readlink(f"/proc/{process.partition(':')[0]}/exe")
            if os.path.basename(program).startswith("codex") and os.access(program, os.X_OK):
                return {"process": process, "program": program}
    return None


CONTROLS = Codex
