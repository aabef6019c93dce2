"""Reads the fields of todo items under their many spellings, repairing only what is unambiguous."""

import ast
import re
import warnings
from collections.abc import Sized
from itertools import islice
from typing import Any

import orjson

from todoboard.events.cleaning import valid_text
from todoboard.events.limits import MAX_TODOS
from todoboard.plans.items import Item, UnreadableError
from todoboard.plans.plan import Status
from todoboard.regex import regex

TEXT_FIELDS = ("content", "step", "text", "title", "subject", "task", "summary", "description", "name")

_USUAL_FIELDS = frozenset({*TEXT_FIELDS, "id", "status"})
_MAX_LITERAL_CHARS = 200_000
_SPELLINGS: dict[Status, str] = {
    "pending": "pending notstarted todo open",
    "in_progress": "inprogress active started doing running working current",
    "blocked": "blocked",
    "completed": "completed complete done finished closed",
    "cancelled": "cancelled canceled abandoned skipped",
}
_STATUSES = {spelling: status for status, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_SEPARATORS = regex(r"[\s_-]")


def decoded(value: Any) -> Any:
    """Parse a string that holds an array or object, as JSON or a Python literal. Return anything else as it is."""
    if not isinstance(value, str) or not (text := value.strip()).startswith(("[", "{")):
        return value
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        if len(text) > _MAX_LITERAL_CHARS or "'" not in text:
            return value
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError, OverflowError):
        return value


def text_in(fields: dict[str, Any], *names: str) -> str | None:
    """Return the first non-blank string among the named fields, stripped."""
    for name in names:
        if isinstance(value := fields.get(name), str) and (text := value.strip()):
            return valid_text(text)  # Escapes inside an encoded string have not been cleaned.
    return None


def id_in(fields: dict[str, Any], *names: str) -> str | None:
    """Return the first id among the named fields, as a string."""
    return next(filter(None, (_as_id(fields.get(name)) for name in names)), None)


def ids_in(fields: dict[str, Any], *names: str) -> tuple[str, ...] | None:
    """Return the ids in the first of the named fields that is given, or None."""
    for name in names:
        if (value := decoded(fields.get(name))) is not None:
            return tuple(filter(None, map(_as_id, value[:MAX_TODOS] if isinstance(value, list) else [value])))
    return None


def status_of(word: object) -> Status | None:
    """Map a tool's status word to ours. An unknown word is pending, never finished."""
    if word is None or word == "":
        return None
    if not isinstance(word, str):
        return "pending"
    return _STATUSES.get(word) or _STATUSES.get(_SEPARATORS.sub("", word.lower()), "pending")


def details_in(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of `Item`, other than its text and id, that a todo gives."""
    if fields.keys() <= _USUAL_FIELDS:
        return {"status": status} if (status := status_of(fields.get("status") or None)) else {}
    ticked = fields.get("completed", fields.get("done"))
    details = {
        "status": status_of(fields.get("status") or fields.get("state")) or ("completed" if ticked is True else None),
        "active_form": text_in(fields, "active_form", "activeForm"),
        "priority": id_in(fields, "priority"),
        "reason": text_in(fields, "reason"),
        "parent": id_in(fields, "parent_id", "parentId", "parent"),
        "depends_on": ids_in(fields, "depends_on", "dependsOn", "blockedBy", "dependencies"),
    }
    return {name: value for name, value in details.items() if value is not None}


def item_of(fields: dict[str, Any], path: str) -> Item:
    """Parse one todo. `path` names it in an error."""
    content = text_in(fields, *TEXT_FIELDS)
    if content is None:
        raise UnreadableError(f"{path}.content: each todo needs its text, as a string that is not empty")
    return Item(content=content, native_id=id_in(fields, "id"), **details_in(fields))


def entries_of(value: Any, path: str) -> list[dict[str, Any]]:
    """Return a todo list's entries as dictionaries, however it was encoded."""
    entries = decoded(value)
    if isinstance(entries, dict):
        entries = [entries]
    if not isinstance(entries, list):
        raise UnreadableError(
            f'{path}: send an array such as [{{"content": "Run the tests"}}], or [] to clear the list'
        )
    check_length(entries, path)
    return [_entry(entry, f"{path}[{position}]") for position, entry in enumerate(entries)]


def items_of(value: Any, path: str) -> list[Item]:
    """Parse a list of todos. `path` names it in an error."""
    return [item_of(entry, f"{path}[{position}]") for position, entry in enumerate(entries_of(value, path))]


def check_length(todos: Sized, path: str) -> None:
    """Raise `UnreadableError` if a list has more todos than the limit."""
    if len(todos) > MAX_TODOS:
        raise UnreadableError(f"{path}: a list holds at most {MAX_TODOS} todos; send fewer")


def lines_of(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """Return a pattern's matches in a text that lists todos, up to one past the limit."""
    return list(islice(pattern.finditer(text), MAX_TODOS + 1))


def _entry(value: Any, path: str) -> dict[str, Any]:
    entry = decoded(value)
    if isinstance(entry, dict):
        return entry
    if isinstance(value, str) and not value.lstrip().startswith("{"):
        return {"content": value}
    raise UnreadableError(f'{path}: each todo must be an object such as {{"content": "Run the tests"}}')


def _as_id(value: object) -> str | None:
    if isinstance(value, str):
        return valid_text(value.strip().removeprefix("#")) or None
    return str(value) if type(value) is int and value.bit_length() <= 64 else None
