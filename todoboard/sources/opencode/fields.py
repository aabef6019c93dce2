"""Fields that opencode's exports and its plugin events have alike. Standard library only, for the hook's sake."""

from __future__ import annotations

import re

from todoboard.sources.hooks.report import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

BULKY_METADATA = frozenset({"diagnostics", "display", "filediff", "files", "loaded", "output", "preview", "summary"})
_PLACEHOLDER_TITLES = ("New session - ", "Child session - ")


def title_of(session: dict[str, Any]) -> str | None:
    title = text(session.get("title"))
    return title if title and not title.startswith(_PLACEHOLDER_TITLES) else None


def as_typed(prompt: str) -> str:
    """`opencode run` puts an argument with spaces in quotes, and escapes the quotes in it."""
    inside = prompt[1:-1]
    was_quoted = prompt.startswith('"') and prompt.endswith('"') and " " in inside
    return inside.replace('\\"', '"') if was_quoted and not re.search(r'(?<!\\)"', inside) else prompt
