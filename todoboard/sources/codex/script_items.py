"""Reads the items in which newer rollouts record each command and patch that a script ran."""

import shlex
from collections.abc import Iterator

from todoboard.events.types import RawEvent
from todoboard.sources.base.thread import Thread
from todoboard.sources.base.values import Record, integer, string
from todoboard.sources.codex.scripts import Scripts


def call_and_result(scripts: Scripts, thread: Thread, item: Record, started: object, at: object) -> Iterator[RawEvent]:
    """The events of a `CommandExecution` or a `FileChange`, as if the model had called the tool itself."""
    code = integer(item.get("exit_code"))
    if item["type"] == "CommandExecution":
        tool, arguments = "exec_command", {"cmd": _command_line(item["command"])}
    else:
        tool, arguments = "apply_patch", {"command": _patch(item["changes"])}
    yield from scripts.before_item(thread, tool, arguments.get("cmd"))
    yield thread.call(item["id"], started or at, tool, arguments)
    output = item.get("aggregated_output") or string(item.get("stdout")) + string(item.get("stderr"))
    failed = code is None and item.get("status") in ("failed", "declined")
    yield thread.result(item["id"], at, output, exit_code=code, is_error=failed)


def _command_line(command: str | list[str]) -> str:
    if isinstance(command, str):
        return command
    return command[-1] if len(command) > 2 and command[-2] in ("-lc", "-c", "-Command") else shlex.join(command)


def _patch(changes: Record) -> str:
    """The recorded changes, in the notation that `apply_patch` takes."""
    lines = ["*** Begin Patch"]
    for path, change in changes.items():
        lines.append(f"*** {string(change.get('type')).title() or 'Update'} File: {path}")
        if change.get("type") == "add":
            lines += [f"+{line}" for line in string(change.get("content")).splitlines()]
        else:
            lines += string(change.get("unified_diff")).splitlines()
    return "\n".join([*lines, "*** End Patch"])
