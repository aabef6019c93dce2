"""Splits a Markdown reply into the sentences that the agent says in its own voice."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from todoboard.regex import regex

_HEAD_CHARS = 10_000
_TAIL_CHARS = 10_000
_SENTENCE_CHARS = 600
_LINE = regex(r"[^\n]+")
_FENCE = regex(r"[ \t]*+(?:```|~~~|</?proposed_plan>|</?thinking>)")
_NOT_SAID = regex(r"[ \t]*+(?:>|[-*+] \[ \])")
_ITEM = regex(r"[ \t]*+(?:(?:[-*+•]|\d{1,3}[.)]) ++(?:\[[xX]\] )?|(?=\|))")
_HEADING = regex(r"#{1,6} |\*\*[^*]{1,80}\*\*:?\s*+$")
_HIDDEN = regex(r'`[^`]{1,300}`|"[^"`]{1,200}"|“[^“”]{1,200}”|(?<=\])\([^()\s]{1,500}\)')
_END = regex(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?](?=[*_)]{0,3}(?:\s|$))|[。！？]")
_MARKUP = " \t\r*_#|~"


class Sentence(NamedTuple):
    text: str
    """As written, without the Markdown marks at its ends."""
    start: int
    lead_in: str
    """For an item of a list or a table, the line that introduces it."""
    heading: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def sentences_in(reply: str) -> Iterator[Sentence]:
    """Code blocks, block quotes and unticked boxes are left out, and so is the middle of a very long reply."""
    is_fenced, lead_in, heading = False, "", ""
    for found in _LINE.finditer(reply):
        line = found[0]
        if _FENCE.match(line):
            is_fenced ^= line.count("```") < 2
        elif is_fenced or _NOT_SAID.match(line) or _HEAD_CHARS < found.start() < len(reply) - _TAIL_CHARS:
            continue
        elif item := _ITEM.match(line):
            yield from _split(line[item.end() :], found.start() + item.end(), lead_in, heading)
        elif line.strip():
            heading = line[:_SENTENCE_CHARS] if _HEADING.match(line) else heading
            sentences = list(_split(line, found.start(), "", heading))
            lead_in = sentences[-1].text if sentences else ""
            yield from sentences


def _split(line: str, offset: int, lead_in: str, heading: str) -> Iterator[Sentence]:
    masked = _HIDDEN.sub(_mask, line[:_HEAD_CHARS])
    start = 0
    for end in (*(found.end() for found in _END.finditer(masked)), len(masked)):
        piece = masked[start:end]
        first, last = end - len(piece.lstrip(_MARKUP)), start + len(piece.rstrip(_MARKUP))
        if 0 < last - first <= _SENTENCE_CHARS:
            yield Sentence(line[first:last], offset + first, lead_in, heading)
        start = end


def _mask(found: re.Match[str]) -> str:
    """No sentence ends inside code, a quotation or a link's address."""
    return "x" * len(found[0])
