"""The interface that each database's full-text index implements."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from sessions.models import Passage
from sessions.search.terms import Term
from sessions.search.words import Words

ID_BITS = 31
"""A passage's place is its second, followed by this many bits of its id. Both indexes are ordered by place."""
LAST_SECOND = 2**32 - 2
LAST_PLACE = 2**63 - 1

Statement = tuple[str, list[Any]]


def second_of(moment: datetime) -> int:
    """Return a moment as the whole second under which the index files it."""
    return min(max(int(moment.timestamp()), 0), LAST_SECOND)


@dataclass(frozen=True, slots=True)
class Lookup:
    """A query for the passages that hold every term. No collection but `without_roots` may be empty."""

    terms: tuple[Term, ...]
    projects: Collection[int]
    roots: Collection[int] | None = None
    """Top-level sessions, or None for all."""
    without_roots: Collection[int] = ()
    first_place: int = 0
    last_place: int = LAST_PLACE


class Backend(Protocol):
    """A full-text index. Deleting a `Passage`, by whatever means, takes it out, so that needs no method."""

    def add(self, passages: Sequence[tuple[Passage, Words]]) -> None:
        """Save new passages, each with its words."""

    def select(self, lookup: Lookup) -> Statement:
        """A query with the columns `place`, `id` and `root_id`, the highest place first."""

    def purge(self) -> None:
        """Drop what the index still holds of deleted passages, as far as that holds up no writer."""
