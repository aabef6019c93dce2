"""One-line summaries of tool calls, for lists."""

import shlex
from contextlib import suppress
from typing import Any

import orjson

from todoboard.events.cleaning import valid_text
from todoboard.events.shortening import shorten

MAX_CHARS = 200

# The arguments that say most, best first, as the common agents name them.
_TELLING = (
    *("command", "cmd", "pattern", "query", "url"),
    *("file_path", "filePath", "absolute_path", "notebook_path", "path", "dir_path"),
    *("subject", "title", "description", "question", "skill", "name", "prompt", "message"),
)
_PATCH_HEADERS = ("*** Update File: ", "*** Add File: ", "*** Delete File: ")


def headline(arguments: Any) -> str:
    """Return a one-line summary of a call's arguments, such as its command or file path."""
    words = " ".join(subject_of(arguments)[: MAX_CHARS * 5].split())
    return valid_text(shorten(words, MAX_CHARS))


def subject_of(arguments: Any) -> str:
    """Return the whole of the argument that a headline is made from."""
    if isinstance(arguments, str) and arguments.startswith("{"):
        with suppress(orjson.JSONDecodeError):
            arguments = orjson.loads(arguments)
    if isinstance(arguments, dict):
        candidates = (*(arguments.get(name) for name in _TELLING), *arguments.values())
        return next(filter(None, map(_text, candidates)), "")
    return _text(arguments)


def _text(value: Any) -> str:
    if isinstance(value, list) and value and all(isinstance(word, str) for word in value):
        return _text(value[2]) if len(value) == 3 and value[1] in ("-c", "-lc") else shlex.join(value)
    if not isinstance(value, str):
        return ""
    if value.startswith("*** Begin Patch"):
        return ", ".join(line.partition(": ")[2] for line in value.split("\n") if line.startswith(_PATCH_HEADERS))
    return value
