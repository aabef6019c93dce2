"""Reads what Claude Code records apart from a command's result: a large output's file, and a background run's end.

Each becomes a `tool_result` that `amends` the first, under an id of its own. The events that a transcript gave before
stay as they were, so reading it again doubles nothing.
"""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from todoboard.events.types import RawEvent
from todoboard.sources.base.values import fitted

HEAD_BYTES = 12_000
TAIL_BYTES = 44_000
"""How much of a file is read. Summaries come last."""

_HEADER_CHARS = 1_500
_FOLDER = "tool-results"
_SAVED_TO = re.compile(r"<persisted-output>\s*+[^\n]{0,80}? saved to: ([^\n]++)")
_BACKGROUNDED = re.compile(r"Command .{0,120}background(?:ed)?\b.{0,40}\bID: (\w++)")
_TASK_ID = re.compile(r"<task-id>(\w++)</task-id>")
_EXIT_CODE = re.compile(r"""" (?:completed \(exit code (\d{1,3})[^")]*+\)|failed with exit code (\d{1,3}))</summary>""")


def session_folder(transcript: Path) -> str:
    """Return the folder that Claude Code keeps for the session of a transcript, or of a subagent's."""
    path = Path(os.path.realpath(transcript.parent), transcript.name)
    above = [folder.parent for folder in path.parents[:3] if folder.name == "subagents"]
    return str(above[0] if above else path.with_suffix(""))


def whole_output(result: RawEvent, folder: str) -> Iterator[RawEvent]:
    """Yield the output that a result only previews, if its file is in the session's own folder."""
    output = result.get("output")
    saved = _SAVED_TO.match(output[:_HEADER_CHARS]) if isinstance(output, str) and folder else None
    if saved is None:
        return
    # The transcript may have been copied from another home folder, so only the end of the path is taken from it.
    *_, session, subfolder, name = "", "", *re.split(r"[/\\]", saved[1].strip())
    is_own = (session, subfolder) == (os.path.basename(folder), _FOLDER)
    if is_own and (text := _ends_of(os.path.join(folder, _FOLDER, name))):
        yield _amendment(result, "output", result["call_id"], output=text)


def background_task(result: RawEvent) -> str | None:
    """Return the id under which a result says that its command goes on in the background."""
    output = result.get("output")
    started = _BACKGROUNDED.match(output) if isinstance(output, str) else None
    return started[1] if started else None


def background_exits(message: RawEvent, calls_by_task: dict[str, str]) -> Iterator[RawEvent]:
    """Yield the exit code of each command whose end a `<task-notification>` reports."""
    # A subagent's result, or a summary of the conversation, may quote anything.
    before, *notifications = message["text"].partition("<result>")[0].split("<task-notification>")
    for notification in notifications if not before.strip() else ():
        task, code = _TASK_ID.search(notification), _EXIT_CODE.search(notification)
        if task and code and (call_id := calls_by_task.pop(task[1], None)):
            yield _amendment(message, "exit", call_id, exit_code=int(code[1] or code[2]))


def _amendment(beside: RawEvent, what: str, call_id: str, **fields: object) -> RawEvent:
    address = {name: beside[name] for name in ("session", "agent", "feed", "at") if name in beside}
    name = fitted(f"amended-{what}:{call_id}")
    return {**address, "type": "tool_result", "id": name, "call_id": call_id, "amends": True, **fields}


def _ends_of(path: str) -> str:
    """Nothing for a link, which could lead to any file of the user's, or for a pipe, which could block."""
    try:
        if os.path.realpath(path) != path or not stat.S_ISREG((status := os.lstat(path)).st_mode):
            return ""
        with open(path, "rb") as file:
            if not os.path.samestat(status, os.fstat(file.fileno())):
                return ""
            if status.st_size <= HEAD_BYTES + TAIL_BYTES:
                return file.read(HEAD_BYTES + TAIL_BYTES).decode(errors="replace")
            # Whole lines, since half of a secret would not be recognised as one.
            head = file.read(HEAD_BYTES).rpartition(b"\n")[0]
            file.seek(status.st_size - TAIL_BYTES)
            tail = file.read(TAIL_BYTES).partition(b"\n")[2]
    except (OSError, ValueError):
        return ""
    gap = f"\n[{status.st_size - len(head) - len(tail):,} bytes left out]\n"
    return head.decode(errors="replace") + gap + tail.decode(errors="replace") if tail else ""
