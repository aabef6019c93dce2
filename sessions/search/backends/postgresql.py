"""PostgreSQL's index: GIN on a `tsvector` of a passage's distinct words, and the words in order for phrases.

PostgreSQL's own phrase search stops counting at a text's 16,383rd word, which tool output often passes.
"""

from collections.abc import Sequence
from typing import Any

from django.db import connection

from sessions.db.bulk import insert_rows
from sessions.models import Passage
from sessions.search.backends.base import ID_BITS, Lookup, Statement
from sessions.search.words import Words

_PLACE = f"((second << {ID_BITS}) + id)"
_HOLDS = "strpos(' ' || words || ' ', %s) > 0"
_MAX_VECTOR_BYTES = 1_000_000


def add(passages: Sequence[tuple[Passage, Words]]) -> None:
    """Save new passages and index their words."""
    for passage, words in passages:
        passage.words = _within_a_vector(words.in_order.split())
    insert_rows(Passage, [passage for passage, _ in passages])


def select(lookup: Lookup) -> Statement:
    """Return the SQL and parameters for a lookup."""
    tests = [f"{_PLACE} BETWEEN %s AND %s", "project_id = ANY(%s)", "lexemes @@ %s::tsquery"]
    spelled = (" | ".join(_all_of(each, term.is_prefix) for each in term.spellings) for term in lookup.terms)
    query = " & ".join(f"({each})" for each in spelled)
    parameters: list[Any] = [lookup.first_place, lookup.last_place, list(lookup.projects), query]
    for test, ids in (("root_id = ANY(%s)", lookup.roots), ("root_id <> ALL(%s)", lookup.without_roots)):
        if ids:
            tests.append(test)
            parameters.append(list(ids))
    for term in lookup.terms:
        if any(len(spelling) > 1 for spelling in term.spellings):
            tests.append(f"({' OR '.join([_HOLDS] * len(term.spellings))})")
            parameters += [f" {' '.join(spelling)}{'' if term.is_prefix else ' '}" for spelling in term.spellings]
    sql = f"SELECT {_PLACE} AS place, id, root_id FROM board_passage WHERE {' AND '.join(tests)} ORDER BY 1 DESC"
    return sql, parameters


def purge() -> None:
    """Renew the planner's statistics, which quote common words. The index keeps its words until `VACUUM FULL`."""
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE board_passage")


def _all_of(spelling: tuple[str, ...], is_prefix: bool) -> str:
    # A word holds no quote, nor any other ASCII punctuation.
    return " & ".join(f"'{word}'" for word in spelling) + ":*" * is_prefix


def _within_a_vector(words: list[str]) -> str:
    """Only random data has a megabyte of distinct words. It loses its middle."""
    while len("".join(set(words)).encode()) > _MAX_VECTOR_BYTES:
        kept = len(words) * 2 // 5
        words = words[:kept] + words[-kept:]
    return " ".join(words)
