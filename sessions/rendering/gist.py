"""The opening of a Markdown text as one plain line."""

from functools import cache
from typing import TYPE_CHECKING

from todoboard.events.shortening import shorten

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_READ_CHARS = 1000
_GIST_CHARS = 240


def gist_of(text: str) -> str:
    """Its words without their marks, and without blocks of code."""
    head = text[:_READ_CHARS]
    blocks = (block.children for block in _parser().parse(head) if block.children)
    texts = ["".join(" " if part.type.endswith("break") else part.content for part in parts) for parts in blocks]
    # A heading or an item has no full stop, and would run into the next as if they were one sentence.
    words = " ".join([*(f"{text} ·" if text[-1:].isalnum() else text for text in texts[:-1]), *texts[-1:]])
    return shorten(" ".join((words or head).split()), _GIST_CHARS, close_up=True)


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable("table")
