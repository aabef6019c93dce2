"""Extracts search snippets and highlights the matches in them."""

import re
import string
import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from sessions.search import words
from sessions.search.terms import Term

_CHARS = 240
_LEAD_CHARS = 60
_MATCHES_WEIGHED = 50
_MATCHES_TRIED = 20_000
_MAX_CHARS = 1_100_000
_OPENING_CHARS = 5_000
_SECONDS_FOR_LONG_TEXTS = 0.3
_SPACE = re.compile(r"\s+")
_SPACES = frozenset(string.whitespace)


class Piece(NamedTuple):
    """A run of a snippet's text, highlighted or not."""

    text: str
    is_match: bool = False


class _Match(NamedTuple):
    start: int
    end: int
    term: int


class Highlighter:
    """Finds a query's terms in texts."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.patterns = [_pattern(term) for term in terms]
        self._seconds_left = _SECONDS_FOR_LONG_TEXTS

    def snippet(self, text: str) -> list[Piece]:
        """Return a few lines from where most of the terms stand together, or else from the beginning.

        Once long texts have used up their time, only the opening of each is searched.
        """
        began = time.thread_time()
        pieces = self._snippet(text[: _MAX_CHARS if self._seconds_left > 0 else _OPENING_CHARS])
        self._seconds_left -= time.thread_time() - began
        return pieces

    def _snippet(self, text: str) -> list[Piece]:
        text = words.composed(text)
        folded = words.fold(text)
        matches = sorted(self._matches(folded))
        start = 0
        if matches:
            best = max(matches, key=lambda first: _terms_from(first, matches))
            start = _start_near(text, folded, best.start)
        shown = _SPACE.sub(" ", text[start : start + _CHARS * 4]).strip()
        is_cut = len(shown) > _CHARS or len(text) > start + _CHARS * 4
        return self.marked("… " * bool(start) + shown[:_CHARS] + "…" * is_cut)

    def marked(self, text: str) -> list[Piece]:
        """Split a whole text into matching and other pieces."""
        text = words.composed(text)
        ends = _folded_ends(text)
        pieces, done = [], 0
        for match in sorted(self._matches(words.fold(text))):
            start, end = max(bisect_right(ends, match.start), done), bisect_left(ends, match.end) + 1
            if start < end:
                pieces += [Piece(text[done:start]), Piece(text[start:end], is_match=True)]
                done = end
        return [piece for piece in (*pieces, Piece(text[done:])) if piece.text]

    def finds_all_in(self, text: str) -> bool:
        """Whether the text contains every term."""
        return len({match.term for match in self._matches(words.fold(words.composed(text)))}) == len(self.patterns)

    def _matches(self, folded: str) -> Iterator[_Match]:
        lowered = folded.lower()
        for term, pattern in enumerate(self.patterns):
            spans = (found.span() for found in islice(pattern.finditer(lowered), _MATCHES_TRIED))
            whole = (span for span in spans if _is_edge(folded, span[0]) and _is_edge(folded, span[1]))
            yield from (_Match(start, end, term) for start, end in islice(whole, _MATCHES_WEIGHED))


def _pattern(term: Term) -> re.Pattern[str]:
    # No space at all between two words is a camelCase hump.
    spellings = "|".join(r"\s*".join(map(re.escape, spelling)) for spelling in term.spellings)
    return re.compile(rf"(?:{spellings})\S*" if term.is_prefix else spellings)


def _is_edge(folded: str, position: int) -> bool:
    if position in (0, len(folded)) or not _SPACES.isdisjoint(folded[position - 1 : position + 1]):
        return True
    return bool(words.HUMP.match(folded, position))


def _terms_from(first: _Match, matches: list[_Match]) -> int:
    nearby = matches[bisect_left(matches, first) : bisect_left(matches, (first.start + _CHARS - _LEAD_CHARS,))]
    return len({match.term for match in nearby})


def _start_near(text: str, folded: str, position: int) -> int:
    """Where in the text to begin, to show a position of its folded form: at its line, unless that is far back."""
    line = text.split("\n", folded.count("\n", 0, position))[-1]
    line_start = len(text) - len(line)
    line = line.partition("\n")[0]
    column = position - folded.rfind("\n", 0, position) - 1
    if not line.isascii():
        column = bisect_right(_folded_ends(line), column)
    if column <= _LEAD_CHARS:
        return line_start
    return line_start + max(line.find(" ", column - _LEAD_CHARS, column), column - _LEAD_CHARS)


def _folded_ends(text: str) -> list[int]:
    """For each character, where it ends in the folded text."""
    return list(accumulate(map(len, map(words.fold_character, text))))
