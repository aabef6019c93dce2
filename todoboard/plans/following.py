"""Tells the todos that only carry out a reviewed prose plan from those that go beyond it."""

import textwrap
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from todoboard.plans.content import Difference
from todoboard.plans.plan import Step
from todoboard.plans.wording import keywords, vocabulary
from todoboard.regex import regex

_SHARED_WORDS = 0.5
_LINE_CHARS = 250
_READ_CHARS = 100_000
_HARD_TO_UNDO = keywords("drop delete destroy truncate wipe purge erase deploy publish push force production revoke")
_CLAUSE_END = regex(r"[.;:!?,](?:\s|$)|\n")
_NEGATION = regex(r"(?i)\b(?:not|no|never|without|avoid|instead of|rather than)\b|n['\u2019]t\b")
_ROUTINE = keywords("run test lint build check format type read review final full suite pass result change work")


def beyond_prose(
    differences: Sequence[Difference], steps: Sequence[Step], prose: str, proposed_at: datetime
) -> list[Difference]:
    """Of the changes to the todo list since a verdict on this prose, those that the verdict does not cover.

    Agents word their todos afresh, so the first list after the prose is taken to follow it. A later step must
    mostly use its words. A step that is hard to undo must be one that the prose asks for.
    """
    words = _words_of(prose)
    added = [each.step for each in differences if each.kind == "added" and each.step]
    first_list = _first_list(added, steps, proposed_at)
    begun_in = min((step.planned_in for step in first_list), default=None)

    def is_covered(difference: Difference) -> bool:
        if (step := difference.step) is None:
            return False
        if difference.kind == "dropped":  # The list that the agent kept while it planned has made way.
            return begun_in is not None and step.planned_at <= proposed_at and step.departure is not None
        if difference.kind == "reworded" and step.planned_at > proposed_at:  # The verdict was on its words too.
            return False
        ours = keywords(step.content)
        if ours & _HARD_TO_UNDO:
            return _is_asked_for(ours, prose)
        return step in first_list or len(ours & (words | _ROUTINE)) >= len(ours) * _SHARED_WORDS > 0

    return [difference for difference in differences if not is_covered(difference)]


def _first_list(added: Sequence[Step], steps: Sequence[Step], proposed_at: datetime) -> list[Step]:
    """The steps that start the work. There are none if the reviewer saw a list that the agent has kept to."""
    if not added:
        return []
    first, new = min(added, key=lambda step: step.number), {step.id for step in added}
    for step in (step for step in steps if step.id not in new and step.number < first.number):
        ended_at = step.finished_at or step.departed_at
        if step.planned_at > proposed_at or ended_at is None or ended_at > first.planned_at:
            return []
    if len(together := [step for step in added if step.planned_in == first.planned_in]) > 1:
        return together
    # Some tools add one step a call, so their list is whole when work on it begins.
    begun_at = min((at for step in added if (at := step.started_at or step.finished_at)), default=None)
    return [step for step in added if begun_at is None or step.planned_at <= begun_at]


def _is_asked_for(ours: frozenset[str], prose: str) -> bool:
    """Whether one clause has all of a step's risky words, and most of the rest: "drop the index" is not "the table"."""
    risky, rest = ours & _HARD_TO_UNDO, ours - _HARD_TO_UNDO - _ROUTINE
    return any(
        risky <= clause and (not rest or len(rest & clause) > len(rest) * _SHARED_WORDS)
        for clause in _risky_clauses(prose)
    )


@lru_cache(maxsize=64)
def _risky_clauses(prose: str) -> list[frozenset[str]]:
    """The keywords of each clause that names something hard to undo, up to any negation in it."""
    clauses = (_NEGATION.split(clause, maxsplit=1)[0] for clause in _CLAUSE_END.split(prose[:_READ_CHARS]))
    return [words for words in map(keywords, clauses) if words & _HARD_TO_UNDO]


@lru_cache(maxsize=64)
def _words_of(prose: str) -> frozenset[str]:
    return vocabulary(textwrap.wrap(prose[:_READ_CHARS], _LINE_CHARS, break_on_hyphens=False))
