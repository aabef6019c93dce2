"""Reads Copilot CLI's tool calls, for both its hooks and its transcripts."""

from __future__ import annotations

import re

from todoboard.sources.hooks.report import mapping, text
from todoboard.sources.hooks.waits import describe_questions

SHARED_LIST_TOOL = "sql"
"""Subagents share their parent's database, and so its todos."""
QUESTION_TOOL = "ask_user"

_SHELL_TOOLS = ("bash", "powershell", "read_bash", "read_powershell", "write_bash", "write_powershell")
_EXIT_LINE = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,9})>")


def output_and_exit_code(tool: object, result: str) -> tuple[str, int | None]:
    """What a command printed, and the exit code that Copilot states in a last line of its own."""
    printed, _, last_line = result.rstrip().rpartition("\n")
    stated = _EXIT_LINE.fullmatch(last_line) if tool in _SHELL_TOOLS else None
    return (printed, int(stated[1])) if stated else (result, None)


def question_in(arguments: object) -> str:
    """The question of an `ask_user` call, with its choices."""
    words, choices = question_and_choices(arguments)
    return describe_questions([{"question": words, "options": choices}])


def question_and_choices(arguments: object) -> tuple[str | None, list[str]]:
    """The same, apart."""
    fields = mapping(arguments)
    answers = list(mapping(mapping(fields.get("requestedSchema")).get("properties")).values())
    choices = mapping(answers[0]).get("enum") if len(answers) == 1 else fields.get("choices")
    labels = [str(mapping(each).get("label", each)) for each in choices] if isinstance(choices, list) else []
    return text(fields.get("message") or fields.get("question")), labels
