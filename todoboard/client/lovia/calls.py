"""Gives each call of a run an id of its own. lovia's ids repeat, so the nth use of one is `RUN:ID:n`."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Timer
from typing import Any

from lovia.messages import ToolCall
from lovia.transcript import InputEntry, ToolCallEntry, ToolResultEntry, TranscriptEntry


@dataclass(eq=False)
class OpenCall:
    id: str
    entry: ToolCallEntry
    arguments: str
    """As the model sent them: lovia rewrites broken ones in the entry."""
    started: bool = False
    approval_timer: Timer | None = None
    is_waiting: bool = False
    """Whether the board has been told that it awaits approval."""

    @property
    def input(self) -> Any:
        try:
            return json.loads(self.arguments or "{}")
        except (ValueError, RecursionError):
            return self.arguments


class Calls:
    def __init__(self, run_id: str) -> None:
        self.open: list[OpenCall] = []
        self._run_id = run_id
        self._uses: Counter[str] = Counter()

    def add(self, entry: ToolCallEntry) -> OpenCall:
        self._uses[entry.call_id] += 1
        call = OpenCall(f"{self._run_id}:{entry.call_id}:{self._uses[entry.call_id]}", entry, entry.arguments)
        self.open.append(call)
        return call

    def find(self, call: ToolCall, *, started: bool) -> OpenCall | None:
        """The open call that an event is about. Calls of one turn may share an id and finish in any order."""
        candidates = [known for known in self.open if known.entry.call_id == call.id]
        return min(
            candidates,
            key=lambda known: (
                known.entry.name != call.name,
                known.arguments != call.arguments,
                known.started != started,
            ),
            default=None,
        )

    def catch_up(self, entries: Sequence[TranscriptEntry]) -> None:
        """Count the calls that a run made before it was resumed from a checkpoint."""
        for entry in entries[_start_of_run(entries) :]:
            if isinstance(entry, ToolCallEntry):
                self.add(entry)
            elif isinstance(entry, ToolResultEntry):
                answered = [call for call in self.open if call.entry.call_id == entry.call_id][:1]
                self.open = [call for call in self.open if call not in answered]


def _start_of_run(entries: Sequence[TranscriptEntry]) -> int:
    """lovia does not mark it. A run opens with an input; one that follows a tool's result was injected mid-run."""
    start = 0
    for index, entry in enumerate(entries[1:], 1):
        if isinstance(entry, InputEntry) and not isinstance(entries[index - 1], ToolResultEntry | InputEntry):
            start = index
    return start
