"""SQLite's index: FTS5, with no copy of the text. A passage keeps its distinct words, which deletion needs.

The index's row id is the passage's place, so it yields the newest hits first and stops when it has enough.
"""

from collections.abc import Sequence
from dataclasses import replace

import orjson
from django.db import connection

from sessions.db.bulk import insert_rows
from sessions.db.turns import piece_of_work
from sessions.models import Passage
from sessions.search.backends.base import ID_BITS, Lookup, Statement
from sessions.search.terms import Term, tagged
from sessions.search.words import Words, tag

_MAX_TAGS = 64
_PAGES_PER_MERGE = 500


def add(passages: Sequence[tuple[Passage, Words]]) -> None:
    """Save new passages and index their words."""
    indexed = []
    for passage, words in passages:
        tags = f"{tag('project', passage.project_id)} {tag('root', passage.root_id)}"
        passage.words = f"{words.shortlist} {tags}"
        indexed.append((passage, f"{words.in_order} {tags}"))
    insert_rows(Passage, [passage for passage, _ in passages])
    # In ascending order: FTS5 writes out a segment whenever the row id falls.
    rows = sorted(((passage.second << ID_BITS) + passage.pk, text) for passage, text in indexed)
    with connection.cursor() as cursor:
        cursor.executemany("INSERT INTO board_search (rowid, words) VALUES (%s, %s)", rows)


def create_in_scratch() -> None:
    """In a scratch database, a plain table stands in for the index, and keeps the words for `copy_from_scratch`."""
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE main.board_search (words TEXT)")
        cursor.execute(
            "CREATE TRIGGER main.passage_deleted AFTER DELETE ON board_passage BEGIN "
            f"DELETE FROM board_search WHERE rowid = (old.second << {ID_BITS}) + old.id; END"
        )


def copy_from_scratch() -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO main.board_search (rowid, words) SELECT rowid, words FROM scratch.board_search ORDER BY rowid"
        )


def select(lookup: Lookup) -> Statement:
    """Return the SQL and parameters for a lookup."""
    # CROSS JOIN keeps the index as the outer loop.
    sql = f"""
        SELECT board_search.rowid AS place, id, root_id
        FROM board_search CROSS JOIN board_passage ON id = board_search.rowid & {2**ID_BITS - 1}
        WHERE board_search MATCH %s AND board_search.rowid BETWEEN %s AND %s
    """
    parameters = [" AND ".join(map(_expression, _narrowed(lookup).terms)), lookup.first_place, lookup.last_place]
    for test, ids in (
        ("project_id IN", lookup.projects),
        ("root_id IN", lookup.roots),
        ("root_id NOT IN", lookup.without_roots),
    ):
        if ids:
            sql += f" AND {test} (SELECT value FROM json_each(%s))"
            parameters.append(orjson.dumps(list(ids)).decode())
    return f"{sql} ORDER BY board_search.rowid DESC", parameters


def purge() -> None:
    """Remove deleted passages' words from the index.

    A deletion only adds a marker, which itself names the word. Merging every segment drops both.
    """
    # With more, a few new segments would look like no work to do, and end a merge that is half done.
    _command("usermerge", 2)
    written = _command("merge", -_PAGES_PER_MERGE)  # The sign starts a merge of all segments.
    while written >= _PAGES_PER_MERGE:
        written = _command("merge", _PAGES_PER_MERGE)


def _command(name: str, value: int) -> int:
    """Returns how many rows it changed, which is at least the number of the index's pages that it wrote."""
    with piece_of_work(), connection.cursor() as cursor:
        before = connection.connection.total_changes
        cursor.execute("INSERT INTO board_search (board_search, rank) VALUES (%s, %s)", [name, value])
        return int(connection.connection.total_changes - before)


def _narrowed(lookup: Lookup) -> Lookup:
    """Lets the index leap over other sessions' and projects' hits, which the join would have to visit one by one."""
    for name, ids in (("root", lookup.roots), ("project", lookup.projects)):
        if ids and len(ids) <= _MAX_TAGS:
            return replace(lookup, terms=(*lookup.terms, tagged(name, *ids)))
    return lookup


def _expression(term: Term) -> str:
    # A word holds no quote, nor any other ASCII punctuation.
    phrases = (f'"{" ".join(spelling)}"{"*" * term.is_prefix}' for spelling in term.spellings)
    return f"({' OR '.join(phrases)})"
