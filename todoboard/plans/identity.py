"""Decides which item of a new list is which known step: by text, then by id, then by similar wording."""

import hashlib
from collections import defaultdict
from collections.abc import Container, Sequence
from itertools import count

from todoboard.plans.items import Item
from todoboard.plans.plan import FINISHED, Step
from todoboard.plans.wording import coverage, keywords, normalised, similarity

_REWORDED = 0.55
_RETURNED = 0.8
"""A step that has left the list needs a closer likeness to come back."""
_CARRIED_BY_NEW_STEPS = 0.5
_RIVALS = 12
"""How many steps, nearest in place first, an item's wording is compared with."""


def match(steps: Sequence[Step], items: Sequence[Item]) -> dict[int, Step]:
    """The known step for each position in `items` that has one."""
    matching = _Matching(steps, items)
    for attempt in (matching.by_step_id, matching.by_text, matching.by_native_id, matching.by_wording):
        if len(matching.pairs) < len(items):
            attempt()
    return matching.pairs


def is_carried_on(step: Step, new_wordings: Sequence[str], kept_wordings: Sequence[str]) -> bool:
    """Whether a departing step was merged or split into new wordings, or only repeated one that stays."""
    if coverage(step.content, new_wordings) >= _CARRIED_BY_NEW_STEPS:
        return True
    return normalised(step.content) in map(normalised, kept_wordings)


def new_step_id(content: str, steps_forgotten: int, taken: Container[str]) -> str:
    """Owes nothing to the call or the revision, which a late event can change."""
    seeds = (f"{steps_forgotten}:{occurrence}:{content}".encode(errors="replace") for occurrence in count())
    return next(step_id for seed in seeds if (step_id := hashlib.sha256(seed).hexdigest()[:12]) not in taken)


class _Matching:
    def __init__(self, steps: Sequence[Step], items: Sequence[Item]) -> None:
        self.items = items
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
            if trusted or not is_position or similarity(step.content, item.content) >= _REWORDED:
                self._pair(position, step)

    def by_wording(self) -> None:
        steps = list(self.free.values())
        scored = []
        for rank, (position, item) in enumerate(self._unmatched()):
            words = keywords(item.content)
            rivals = [
                (abs(place - rank), place)
                for place, step in enumerate(steps)
                if not _would_reopen(step, item) and not words.isdisjoint(keywords(step.content))
            ]
            for distance, place in sorted(rivals)[:_RIVALS]:
                score = similarity(steps[place].content, item.content)
                if score >= (_RETURNED if steps[place].departure else _REWORDED):
                    scored.append((-score, distance, position, place))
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


def _is_untouched(step: Step, item: Item) -> bool:
    return step.departure is None and (step.native_id, step.status) == (item.native_id, item.status)


def _may_be(step: Step, item: Item) -> bool:
    """A finished step that was cleared away and is planned again is new work."""
    return step.departure is None or not _would_reopen(step, item)


def _would_reopen(step: Step, item: Item) -> bool:
    return step.status in FINISHED and item.status not in FINISHED
