"""Reads Qwen Code's tool results, for both its hooks and its transcripts."""

from __future__ import annotations

from todoboard.sources.hooks.report import mapping

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def result_fields(tool: object, told: str, display: object) -> dict[str, Any]:
    """A result's `output`, `exit_code` and `data`, from what the model was told and what the person was shown."""
    shown = mapping(display)
    output, exit_code = _command_result(told) if tool == "run_shell_command" else (told, None)
    if type(shown.get("exitCode")) is int:
        exit_code = shown["exitCode"]
    data = None
    if "fileDiff" in shown:
        data = {"fileDiff": shown["fileDiff"], "isNewFile": shown.get("originalContent", "") is None}
    return {"output": output, "exit_code": exit_code, "data": data}


def _command_result(told: str) -> tuple[str, int | None]:
    """Takes the output from between the labelled lines. It may hold the same labels, so the last ones count."""
    head, has_code, tail = told.rpartition("\nExit Code: ")
    head, _, error = head.rpartition("\nError: ")
    _, has_output, output = head.partition("\nDirectory: ")[2].partition("\nOutput: ")
    code = tail.partition("\n")[0]
    if not (has_code and has_output and code.isdecimal() and len(code) < 10):
        return told, None
    parts = ("" if output == "(empty)" else output, "" if error == "(none)" else error)
    return "\n".join(filter(None, parts)), int(code)
