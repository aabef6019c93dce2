"""Reads Pi's messages, which its session files and its extensions' events share."""

from __future__ import annotations

from todoboard.sources.hooks.report import mapping, mappings, output_text, text
from todoboard.sources.hooks.waits import describe_questions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Message = dict[str, Any]

_EXITED = "Command exited with code "
_TOKEN_FIELDS = {
    "input": "input",
    "output": "output",
    "cache_read": "cacheRead",
    "cache_write": "cacheWrite",
    "cache_write_1h": "cacheWrite1h",
}
# These repeat the output, or say in Pi's own notation what `patch` says.
_BULKY_DETAILS = ("diff", "truncation")


def words_of(message: Message) -> str:
    """A message's text, without the model's thinking and calls."""
    if isinstance(content := message.get("content"), str):
        return content
    return output_text([part for part in mappings(content) if part.get("type") in ("text", "image")])


def usage_of(message: Message) -> dict[str, Any] | None:
    """The tokens of a reply, or of any other entry that called a model."""
    tokens = mapping(message.get("usage"))
    counts = {ours: count for ours, its in _TOKEN_FIELDS.items() if type(count := tokens.get(its)) is int and count > 0}
    # A router answers with another model than the one that was asked for.
    return {"model": text(message.get("responseModel")) or text(message.get("model")), **counts} if counts else None


def error_of(message: Message) -> str | None:
    """The error that cut a reply short, if one did."""
    return (text(message.get("errorMessage")) or "API error") if message.get("stopReason") == "error" else None


def result_fields(tool: object, result: Message, is_error: bool) -> dict[str, Any]:
    """A result's `output`, `is_error`, `exit_code` and `data`."""
    output, exit_code = output_text(result.get("content")), None
    if tool in ("bash", "powershell"):
        printed, _, last_line = output.rpartition("\n")
        if not is_error:
            exit_code = 0
        elif (code := last_line.removeprefix(_EXITED)) != last_line and code.isdecimal() and len(code) < 10:
            output, exit_code = printed.rstrip("\n"), int(code)
    data = {name: value for name, value in mapping(result.get("details")).items() if name not in _BULKY_DETAILS}
    return {"output": output, "is_error": is_error, "exit_code": exit_code, "data": data or None}


def question_in(tool: object, arguments: object) -> str | None:
    """The question that a call asks, if it is of the tool in Pi's example extension."""
    return describe_questions([arguments]) if tool == "question" and "question" in mapping(arguments) else None
