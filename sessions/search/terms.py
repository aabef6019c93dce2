"""Parses search queries. Any text is a valid query."""

import re
from dataclasses import dataclass
from itertools import accumulate

from sessions.search import words

_MAX_TERMS = 16
_MAX_PHRASE_WORDS = 64
_MAX_WORDS = 64
_MIN_PREFIX_CHARS = 3
_PIECE = re.compile(r'["“”]([^"“”]*)["“”]?|([^\s"“”]+)')


@dataclass(frozen=True, slots=True)
class Term:
    """Something that a passage must hold, in any one of its spellings. Each spelling is a run of words."""

    spellings: tuple[tuple[str, ...], ...]
    is_prefix: bool = False
    """The last word may go on."""


def parse(query: str) -> tuple[Term, ...]:
    """Split a query into terms: words, quoted phrases, and prefixes that end in `*`."""
    terms = (_term(quoted or bare, is_prefix=bare.endswith("*")) for quoted, bare in _PIECE.findall(query))
    distinct = tuple(dict.fromkeys(filter(None, terms)))[:_MAX_TERMS]
    # The index reads every place where each word stands, again for each time that the query has it.
    totals = accumulate(len(term.spellings[0]) for term in distinct)
    return tuple(term for term, total in zip(distinct, totals, strict=True) if total <= _MAX_WORDS)


def phrase(text: str) -> tuple[Term, ...]:
    """Return a whole text as one phrase term."""
    return tuple(filter(None, [_term(text, is_prefix=text.endswith("*"))]))


def changed_file(path: str) -> tuple[Term, ...]:
    """Return the term that matches calls which changed a file."""
    marked = words.changed_file_words(path)[-_MAX_PHRASE_WORDS:]
    return (Term((tuple(marked),), is_prefix=path.endswith("*")),) if marked else ()


def tagged(name: str, *values: str | int) -> Term:
    """Return the term that matches passages whose property has one of the values."""
    return Term(tuple((words.tag(name, value),) for value in values))


def _term(text: str, *, is_prefix: bool) -> Term | None:
    whole = " ".join(words.cased_words(text)[:_MAX_PHRASE_WORDS])
    if not whole:
        return None
    spellings = tuple(dict.fromkeys(tuple(each.lower().split()) for each in (whole, words.HUMP.sub(" ", whole))))
    # A letter or two would stand for a good part of the index.
    return Term(spellings, is_prefix and all(len(spelling[-1]) >= _MIN_PREFIX_CHARS for spelling in spellings))
