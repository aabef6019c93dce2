"""Reads the fields that opencode's exports and plugin events share. Standard library only: the hook loads it."""

from __future__ import annotations

import re

from todoboard.sources.hooks.report import mapping, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BULKY_METADATA = frozenset({"diagnostics", "display", "filediff", "files", "loaded", "output", "preview", "summary"})
ABORTED = "MessageAbortedError"
"""The error of a turn that the person interrupted."""
UNNAMED_PARENT = "another session"
"""opencode does not record which session a fork came from."""
_PLACEHOLDER_TITLES = ("New session - ", "Child session - ")


def title_of(session: dict[str, Any]) -> str | None:
    """A session's title, unless it is opencode's placeholder."""
    title = text(session.get("title"))
    return title if title and not title.startswith(_PLACEHOLDER_TITLES) else None


def undone_from(session: dict[str, Any]) -> str | None:
    """The first message that `/undo` took back. opencode keeps this only until the next prompt."""
    return text(mapping(session.get("revert")).get("messageID"))


def as_typed(prompt: str) -> str:
    """A prompt without the quotes and escapes that `opencode run` adds to an argument with spaces."""
    inside = prompt[1:-1]
    was_quoted = prompt.startswith('"') and prompt.endswith('"') and " " in inside
    return inside.replace('\\"', '"') if was_quoted and not re.search(r'(?<!\\)"', inside) else prompt
