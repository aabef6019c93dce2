"""Finds passages, newest first. The cost follows the size of the page, not the number of matches."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from django.core.exceptions import BadRequest
from django.db import connection

from sessions.queries.paging import BAD_CURSOR, Page
from sessions.search.backends import backend
from sessions.search.backends.base import LAST_PLACE, Lookup, Statement
from sessions.search.time_limit import TimeLimit

_HITS_AT_A_TIME = 500


class Hit(NamedTuple):
    """A passage that matches, with its sort key and its top-level session."""

    place: int
    passage_id: int
    root_id: int


@dataclass(frozen=True, slots=True)
class Search:
    """Runs one lookup against the index, page by page."""

    lookup: Lookup
    time_limit: TimeLimit = field(default_factory=TimeLimit)

    def hits(self, cursor: str | None, size: int) -> Page[Hit]:
        return _page(self._fetch(_after(self.lookup, cursor), size + 1), size)

    def sessions(self, cursor: str | None, size: int) -> Page[Hit]:
        """Each top-level session's newest hit."""
        rest = _after(self.lookup, cursor)
        earlier_pages = replace(self.lookup, first_place=rest.last_place + 1)
        newest: list[Hit] = []
        seen: set[int] = set()
        while len(newest) <= size:
            hits = self._fetch(replace(rest, without_roots=seen), _HITS_AT_A_TIME)
            firsts = {hit.root_id: hit for hit in reversed(hits)}
            seen |= firsts.keys()
            shown = replace(self, lookup=replace(earlier_pages, roots=firsts.keys())).roots() if cursor else set()
            newest += sorted((hit for root, hit in firsts.items() if root not in shown), reverse=True)
            if len(hits) < _HITS_AT_A_TIME:
                break
            rest = replace(rest, last_place=hits[-1].place - 1)
        return _page(newest, size)

    def hits_in(self, roots: Collection[int], each: int) -> dict[int, list[Hit]]:
        """The newest few of each of these sessions, in one query."""
        if roots and any(term.is_prefix for term in self.lookup.terms):
            # The index gathers every word with the prefix anew for each lookup, which is dearer than surplus hits.
            hits = self._run([backend().select(replace(self.lookup, roots=roots))])
        else:
            hits = self._run(_limited(replace(self.lookup, roots=[root]), each) for root in roots)
        return {root: [hit for hit in hits if hit.root_id == root][:each] for root in roots}

    def roots(self) -> set[int]:
        """Every top-level session that has a hit. This one does read them all."""
        if _is_hopeless(self.lookup):
            return set()
        sql, parameters = backend().select(self.lookup)
        return {root for (root,) in self._rows(f"SELECT DISTINCT root_id FROM ({sql}) AS hits", parameters)}

    def _fetch(self, lookup: Lookup, limit: int) -> list[Hit]:
        return [] if _is_hopeless(lookup) else self._run([_limited(lookup, limit)])

    def _run(self, statements: Iterable[Statement]) -> list[Hit]:
        if not (parts := list(statements)):
            return []
        sql, parameters = " UNION ALL ".join(sql for sql, _ in parts), [each for _, values in parts for each in values]
        return sorted(map(Hit._make, self._rows(sql, parameters)), reverse=True)

    def _rows(self, sql: str, parameters: list[Any]) -> list[Any]:
        with connection.cursor() as cursor, self.time_limit.enforced():
            cursor.execute(sql, parameters)
            return list(cursor.fetchall())


def _is_hopeless(lookup: Lookup) -> bool:
    return not lookup.terms or not lookup.projects or (lookup.roots is not None and not lookup.roots)


def _limited(lookup: Lookup, limit: int) -> Statement:
    sql, parameters = backend().select(lookup)
    return f"SELECT * FROM ({sql} LIMIT {limit:d}) AS hits", parameters


def _page(hits: list[Hit], size: int) -> Page[Hit]:
    return Page(hits[:size], str(hits[size - 1].place) if len(hits) > size else None)


def _after(lookup: Lookup, cursor: str | None) -> Lookup:
    if not cursor:
        return lookup
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) <= len(str(LAST_PLACE))):
        raise BadRequest(BAD_CURSOR)
    return replace(lookup, last_place=min(lookup.last_place, int(cursor) - 1))
