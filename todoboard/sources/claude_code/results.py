"""Extracts the exit code and the structured data from a Claude Code tool result."""

import re

from todoboard.sources.base.values import Record, integer, mapping, without

# Copies of the input or the output, and whole files.
_BULK = frozenset(
    {"content", "edits", "file", "filenames", "newString", "oldString", "oldTodos", "originalFile"}
    | {"originalFileContents", "output", "prompt", "result", "results", "stderr", "stdout", "usage"}
)
_STATED_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})\b")
_BACKGROUNDED = re.compile(r"Command .{0,120}background(?:ed)?\b.{0,40}\bID: ")
# The last of these marks a non-zero code that the client excuses, such as grep's when nothing matches.
_NOT_A_CLEAN_EXIT = ("interrupted", "backgroundTaskId", "returnCodeInterpretation")


def without_bulk(structured: object) -> Record | None:
    """A result's structured data, without the fields that repeat the input, the output or a whole file."""
    data = without(structured, _BULK)
    if data and (task := without(data.get("task"), _BULK)):
        data["task"] = task
    return data


def exit_code(of_command: bool, output: str, failed: bool, data: Record) -> int | None:
    """The exit code that a result states or implies, or None if it is unknown."""
    if failed:
        stated = _STATED_CODE.match(output)
        return int(stated[1]) if stated else None
    if of_command:
        return None if any(map(data.get, _NOT_A_CLEAN_EXIT)) or _BACKGROUNDED.match(output) else 0
    # A command that ran in the background reports through the call that polls it.
    return integer(mapping(data.get("task") or data).get("exitCode"))
