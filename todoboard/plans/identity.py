"""Matches the items of a new list to known steps: by text, by id, by similar wording, then by position."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from todoboard.plans.items import Item
from todoboard.plans.neighbours import Neighbours, traits
from todoboard.plans.plan import FINISHED, Step
from todoboard.plans.wording import is_placeholder, keywords, label, may_be_one_check, normalised, similarity
from todoboard.plans.work_kinds import is_other_work

_REWORDED = 0.55
_REWORDED_IN_PLACE = 0.2
_RETURNED = 0.8
"""A step that has left the list needs a closer likeness to come back."""
_RIVALS = 12
"""How many steps, nearest in place first, an item's wording is compared with."""


def match(steps: Sequence[Step], items: Sequence[Item], neighbours: Neighbours) -> dict[int, Step]:
    """Return the known step for each position in `items` that has one."""
    if _is_the_same_list(steps, items):
        return dict(enumerate(steps))
    matching = _Matching(steps, items, neighbours)
    attempts = (matching.by_step_id, matching.by_text, matching.by_native_id, matching.by_wording, matching.by_place)
    for attempt in attempts:
        if matching.free and len(matching.pairs) < len(items):
            attempt()
    return matching.pairs


def step_ids_for(content: str, steps_forgotten: int) -> Iterator[str]:
    """Yield the ids that new steps with this text may take, in order.

    They do not depend on the call or revision, which a late event can change.
    """
    for occurrence in count():
        yield hashlib.sha256(f"{steps_forgotten}:{occurrence}:{content}".encode(errors="replace")).hexdigest()[:12]


def _is_the_same_list(steps: Sequence[Step], items: Sequence[Item]) -> bool:
    """The usual call repeats the steps in their order, and no two of them can be taken for each other."""
    texts = [step.content for step in steps if step.departure is None]
    if texts != [item.content for item in items if not item.step_id]:
        return False
    return len(set(map(normalised, texts))) == len(steps) == len(items)


class _Matching:
    def __init__(self, steps: Sequence[Step], items: Sequence[Item], neighbours: Neighbours) -> None:
        self.steps = steps
        self.items = items
        self.neighbours = neighbours
        self.free = {step.id: step for step in steps}
        self.pairs: dict[int, Step] = {}

    def by_step_id(self) -> None:
        for position, item in self._unmatched():
            if item.step_id in self.free:
                self._pair(position, self.free[item.step_id])

    def by_text(self) -> None:
        namesakes = defaultdict(list)
        for step in self.free.values():
            namesakes[normalised(step.content)].append(step)
        wanted = [(position, item, namesakes[normalised(item.content)]) for position, item in self._unmatched()]
        # Among steps with one text, those that also agree in id and status pair off first.
        for fits in (_is_untouched, _may_be):
            for position, item, steps in wanted:
                if position not in self.pairs and (fitting := [step for step in steps if fits(step, item)]):
                    step = min(fitting, key=lambda step: step.departure is not None)
                    steps.remove(step)
                    self._pair(position, step)

    def by_native_id(self) -> None:
        holders = {step.native_id: step for step in self.free.values() if step.native_id and not step.departure}
        trusted = self._ids_are_stable()
        for position, item in self._unmatched():
            step = holders.pop(item.native_id or "", None)
            if step is None or item.is_new or _would_reopen(step, item):
                continue
            is_position = (item.native_id or "").isdecimal()
            is_likely = trusted or similarity(step.content, item.content) >= _REWORDED
            # A number in a whole list may be only a position, whereas an edit of one item names its step.
            if not is_position or (is_likely and (len(self.items) == 1 or self._may_carry_on(step, item))):
                self._pair(position, step)

    def by_wording(self) -> None:
        steps = list(self.free.values())
        places_of: dict[str, set[int]] = defaultdict(set)
        for place, step in enumerate(steps):
            for word in keywords(step.content):
                places_of[word].add(place)
        scored = []
        for rank, (position, item) in enumerate(self._unmatched()):
            sharing = set().union(*(places_of[word] for word in keywords(item.content)))
            rivals = [(abs(place - rank), place) for place in sharing if not _would_reopen(steps[place], item)]
            for distance, place in sorted(rivals)[:_RIVALS]:
                score = similarity(steps[place].content, item.content)
                least = _RETURNED if steps[place].departure else _REWORDED
                if score >= least and self._may_carry_on(steps[place], item):
                    scored.append((-score, distance, position, place))
        self._pair_best(scored, steps)

    def by_place(self) -> None:
        """An item that takes an open step's place between the same neighbours needs only a faint likeness."""
        vacated: dict[str | None, list[int]] = defaultdict(list)
        leader = None
        for place, step in enumerate(self.steps):
            if step.id not in self.free:
                leader = step.id
            elif step.departure is None and step.status not in FINISHED:
                vacated[leader].append(place)
        scored, leader = [], None
        for position, item in enumerate(self.items):
            if position in self.pairs:
                leader = self.pairs[position].id
                continue
            for place in vacated[leader][:_RIVALS]:
                if not self._may_carry_on(self.steps[place], item):
                    continue
                old = self.steps[place].content
                keeps_label = bool(self.pairs and label(old)) and label(old) == label(item.content)
                if (
                    (score := similarity(old, item.content)) >= _REWORDED_IN_PLACE
                    or keeps_label
                    or (self._is_only_change_here(position, vacated[leader]) and _restates(self.steps[place], item))
                ):
                    scored.append((-score, abs(place - position), position, place))
        self._pair_best(scored, self.steps)

    def _may_carry_on(self, step: Step, item: Item) -> bool:
        """False if the item is another kind of work, or lacks what set the step apart. Finished steps lose nothing."""
        if step.status in FINISHED:
            return True
        is_told_apart = self.neighbours.is_told_apart_by(step, traits([item.content]))
        return is_told_apart and not is_other_work(step.content, item.content)

    def _is_only_change_here(self, position: int, vacated: Sequence[int]) -> bool:
        """One item stands for one step, in a list that otherwise goes on."""
        neighbours = [other for other in (position - 1, position + 1) if 0 <= other < len(self.items)]
        return len(vacated) == 1 and bool(neighbours) and all(other in self.pairs for other in neighbours)

    def _pair_best(self, scored: list[tuple[float, int, int, int]], steps: Sequence[Step]) -> None:
        for _, _, position, place in sorted(scored):
            if position not in self.pairs and steps[place].id in self.free:
                self._pair(position, steps[place])

    def _ids_are_stable(self) -> bool:
        """Numbers may be mere positions, which an insertion shifts and the next plan reuses."""
        kept = [step.native_id == self.items[position].native_id for position, step in self.pairs.items()]
        return all(kept) if kept else len(self.items) == 1

    def _unmatched(self) -> list[tuple[int, Item]]:
        return [(position, item) for position, item in enumerate(self.items) if position not in self.pairs]

    def _pair(self, position: int, step: Step) -> None:
        self.pairs[position] = self.free.pop(step.id)


def _restates(step: Step, item: Item) -> bool:
    """Agents spell out a vague step once they know the work, and sum up a named check as "Validate"."""
    return is_placeholder(step.content) or may_be_one_check(step.content, item.content)


def _is_untouched(step: Step, item: Item) -> bool:
    return step.departure is None and (step.native_id, step.status) == (item.native_id, item.status)


def _may_be(step: Step, item: Item) -> bool:
    """A finished step that was cleared away and is planned again is new work."""
    return step.departure is None or not _would_reopen(step, item)


def _would_reopen(step: Step, item: Item) -> bool:
    return step.status in FINISHED and item.status not in FINISHED
