"""Make any parsed JSON safe to store: valid Unicode, finite numbers, no secrets, bounded text.

Standard library only, for the hook's sake. Cleaning twice changes nothing.
"""

from __future__ import annotations

import re
from functools import lru_cache

from todoboard.events.limits import MAX_DEPTH, MAX_TEXT_BYTES
from todoboard.events.redaction import redact_field, redact_list

TYPE_CHECKING = False  # Importing `typing` would cost the hook several milliseconds.
if TYPE_CHECKING:
    from typing import Any

_KEPT_AT_EACH_END = MAX_TEXT_BYTES // 2 - 256
_NAME_CHARS = 128
_CUT_MARK = "[cut by todoboard: "
_INT64 = range(-(2**63), 2**63)
# Redacting these could fold two sessions or two calls into one. A time holds no secret, or else it is refused.
_IDENTIFIERS = frozenset({"session", "agent", "id", "call_id", "wait_id", "parent_call_id", "forked_from", "at"})


class TooDeepError(ValueError):
    """The JSON is nested deeper than the limit."""

    def __init__(self) -> None:
        super().__init__(f"JSON is nested more than {MAX_DEPTH} deep; flatten it, or send it as a string")


def clean_event(event: dict[str, Any]) -> dict[str, Any]:
    """Return an event's fields made safe to store. Identifiers are not redacted."""
    return {
        valid_text(name): valid_text(value) if name in _IDENTIFIERS and isinstance(value, str) else clean(value)
        for name, value in event.items()
    }


def clean(value: Any, field: str = "", depth: int = 1) -> Any:
    """Return a JSON value made safe to store. `field` is its name, which may mark it as a secret."""
    if isinstance(value, str):
        return _clean_name(value, field) if len(value) + len(field) <= _NAME_CHARS else _clean_text(value, field)
    if isinstance(value, (dict, list, tuple)):
        if depth > MAX_DEPTH:
            raise TooDeepError
        if isinstance(value, dict):
            return {clean(str(name)): clean(item, str(name), depth + 1) for name, item in value.items()}
        return redact_list([clean(item, "", depth + 1) for item in value])
    if isinstance(value, float) and value - value != 0:  # NaN and the infinities, which JSON cannot hold.
        return _clean_text(str(value), field)
    if type(value) is int and value not in _INT64:
        return _clean_text(str(value), field)
    return value


def _clean_text(text: str, field: str) -> str:
    return _cut(redact_field(field, valid_text(text)))


# Field names, tool names and paths come again and again.
_clean_name = lru_cache(maxsize=4096)(_clean_text)


def valid_text(text: str) -> str:
    """Replace NUL and lone surrogates, which the databases refuse."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            text = re.sub("[\ud800-\udfff]", "\ufffd", text)
    return text.replace("\0", "\ufffd")


def is_cut(text: str) -> bool:
    """Whether the middle of this text was removed for being over the size limit."""
    return len(text) > _KEPT_AT_EACH_END // 4 and _CUT_MARK in text


def _cut(text: str) -> str:
    if len(text) * 4 <= MAX_TEXT_BYTES or len(encoded := text.encode()) <= MAX_TEXT_BYTES:
        return text
    import hashlib  # Slow to load, and rarely needed.

    head = encoded[:_KEPT_AT_EACH_END].decode(errors="ignore")
    tail = encoded[-_KEPT_AT_EACH_END:].decode(errors="ignore")
    return f"{head}\n{_CUT_MARK}{len(encoded)} bytes in full, SHA-256 {hashlib.sha256(encoded).hexdigest()}]\n{tail}"
