"""Finds the words that set a step apart from similar steps beside it.

Beside "Deploy to staging", all that "Deploy to production" has of its own is "production". A new wording that lacks
that word does not carry the step on, however much else it shares.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

from todoboard.plans.plan import Step
from todoboard.plans.verbs import actions
from todoboard.plans.wording import keywords, vocabulary

_REACH = 12
"""How many steps on each side count as neighbours."""


def traits(texts: Iterable[str]) -> frozenset[str]:
    """Return all that may set steps with these texts apart from others: their keywords and their actions."""
    return frozenset().union(*(keywords(text) | actions(text) for text in texts))


class Neighbours:
    """The steps of a plan, as they bear on each other when the agent sends a new list."""

    def __init__(self, steps: Sequence[Step], new_list: Iterable[str]) -> None:
        self._steps = steps
        self._new_list = new_list
        self._marks: dict[str, list[frozenset[str]]] = {}

    def is_told_apart_by(self, step: Step, words: frozenset[str]) -> bool:
        """Whether these `traits` hold something of each difference between the step and a similar neighbour."""
        if not all(mark & words for mark in self._marks_of(step)):
            return False
        return bool(actions(step.content) & words) or not self._differs_in_action_alone(step)

    def has_twin(self, step: Step) -> bool:
        return bool(self._marks_of(step))

    def _marks_of(self, step: Step) -> list[frozenset[str]]:
        if step.id not in self._marks:
            ours, theirs = keywords(step.content), map(keywords, self._texts_near(step))
            self._marks[step.id] = [ours - words for words in theirs if self._is_twin(ours, words)]
        return self._marks[step.id]

    def _differs_in_action_alone(self, step: Step) -> bool:
        """As "Run the migration" does from "Write the migration"."""
        ours, action = keywords(step.content), actions(step.content)
        return any(ours <= keywords(text) and action.isdisjoint(actions(text)) for text in self._texts_near(step))

    def _texts_near(self, step: Step) -> list[str]:
        place = self._places[step.id]
        nearby = self._steps[max(place - _REACH, 0) : place + _REACH + 1]
        return [other.content for other in nearby if other.departure is None]

    def _is_twin(self, ours: frozenset[str], theirs: frozenset[str]) -> bool:
        # Where the neighbour's own words have gone too, the agent has summed both up, as in "Deploy everywhere".
        goes_on = theirs <= ours or bool((theirs - ours) & self._new_words)
        return goes_on and not ours <= theirs and 2 * len(ours & theirs) >= len(ours)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {step.id: place for place, step in enumerate(self._steps)}

    @cached_property
    def _new_words(self) -> frozenset[str]:
        return vocabulary(self._new_list)
