"""Notes the calls that have begun, for the hook of a permission prompt, whose payload does not name its call."""

import os

from todoboard.client.spool import Spool
from todoboard.sources.hooks.report import Report
from todoboard.sources.hooks.stamps import digest
from todoboard.sources.hooks.waits import wait_for

_FOLDER = "open-calls"
_KEPT_SECONDS = 7 * 24 * 3600


class OpenCalls:
    """One agent's. Each is a file named AGENT-CALL-REQUEST by digests, so the note holds nothing of the input."""

    def __init__(self, spool: Spool, report: Report) -> None:
        self._spool = spool
        self._report = report
        self._prefix = os.path.join(_FOLDER, f"{digest(report.session, report.agent)}-")
        self._prompt_suffix = f"-prompt-{digest(report.session)}"

    def update(self) -> None:
        """Take note of what the hook's events begin and end."""
        ended = {event["call_id"] for event in self._report.events if event["type"] == "tool_result"}
        for event in self._report.events:
            if event["type"] == "tool_call" and event["call_id"] not in ended:
                name = f"{self._prefix}{digest(event['call_id'])}-{_request(event['tool'], event.get('input'))}"
                self._spool.write(name, {"call_id": event["call_id"]})
        if any(event.get("state") in ("idle", "ended") for event in self._report.events):
            self._forget(self._prefix)
            for name in self._spool.names(_FOLDER):  # Left by agents that were killed.
                if self._spool.age(name) > _KEPT_SECONDS:
                    self._spool.remove(name)
        elif ended:
            self._forget(*(f"{self._prefix}{digest(call_id)}" for call_id in ended))

    def notes_of(self, tool: str | None, arguments: object) -> dict[str, str]:
        """The open calls that ask for this: each one's id, by the name of its note."""
        request = _request(tool, arguments)
        names = (name for name in self._spool.names(_FOLDER) if name.startswith(self._prefix))
        notes = {name: self._spool.read(name).get("call_id") for name in names if name.endswith(request)}
        return {name: call_id for name, call_id in notes.items() if call_id}

    def has_ended(self, note: str) -> bool:
        return not self._spool.size(note)

    def note_prompt(self, call_id: str) -> None:
        """Note that a call's prompt is in the terminal. The note goes when the call ends, at the latest."""
        self._spool.write(self._prompt_note(call_id), {})

    def forget_prompt(self, call_id: str) -> None:
        self._spool.remove(self._prompt_note(call_id))

    def ages_of_prompts(self) -> list[float]:
        """In seconds. A session's subagents share its terminal, so theirs count too."""
        return [self._spool.age(name) for name in self._spool.names(_FOLDER) if name.endswith(self._prompt_suffix)]

    def _prompt_note(self, call_id: str) -> str:
        return f"{self._prefix}{digest(call_id)}{self._prompt_suffix}"

    def _forget(self, *prefixes: str) -> None:
        for name in self._spool.names(_FOLDER):
            if name.startswith(prefixes):
                self._spool.remove(name)


def _request(tool: object, arguments: object) -> str:
    """By the description, since Codex adds fields to the input when it asks."""
    return digest(tool, wait_for(tool, arguments))
