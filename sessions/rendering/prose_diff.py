"""Renders the changes between two versions of a text, line by line."""

from collections.abc import Iterator

from django.utils.html import format_html_join
from django.utils.safestring import SafeString
from rapidfuzz.distance import Indel

_CONTEXT = 2
_MAX_LINES = 5000
"""Comparing takes quadratic time, so past this one version is shown as removed and the other as added."""


def prose_diff(before: str, after: str) -> SafeString:
    """Render every changed line, with a few unchanged ones around each."""
    return format_html_join("", '<{0} class="{1}">{2}\n</{0}>', _lines(before.split("\n"), after.split("\n")))


def _lines(old: list[str], new: list[str]) -> Iterator[tuple[str, str, str]]:
    is_short = max(len(old), len(new)) <= _MAX_LINES
    blocks = [(each.a, each.b, each.size) for each in Indel.opcodes(old, new).as_matching_blocks()] if is_short else []
    old_end = new_end = 0
    for old_start, new_start, size in blocks or [(len(old), len(new), 0)]:
        yield from (("del", "removed", line) for line in old[old_end:old_start])
        yield from (("ins", "added", line) for line in new[new_end:new_start])
        old_end, new_end = old_start + size, new_start + size
        same = new[new_start:new_end]
        if size > 2 * _CONTEXT + 1:
            same[_CONTEXT:-_CONTEXT] = [f"⋯ {size - 2 * _CONTEXT} unchanged lines"]
        yield from (("span", "unchanged", line) for line in same)
