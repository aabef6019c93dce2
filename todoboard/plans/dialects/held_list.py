"""A mutable copy of the agent's todo list, for dialects that edit one item at a time."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from todoboard.plans.items import Item, Reading
from todoboard.plans.plan import Plan


class HeldList:
    """The plan's current todos as items that can be created, updated and removed."""

    def __init__(self, plan: Plan) -> None:
        self._steps = {step.id: step for step in plan.todos}
        self.items = [Item.of(step) for step in self._steps.values()]

    def get(self, native_id: str | None) -> Item | None:
        position = self._position(native_id)
        return None if position is None else self.items[position]

    def create(self, item: Item) -> Reading:
        """Add an item. A reused id means that the agent's store was reset, so the old list is discarded."""
        kept = [] if self.get(item.native_id) else self.items
        return Reading([*kept, replace(item, is_new=True)], deliberate=False)

    def update(self, native_id: str | None, content: str | None = None, **details: Any) -> None:
        """Change an item. An unknown id adds one only if its text is known, as when a session is joined midway."""
        position = self._position(native_id)
        if position is None and content:
            position = self._position_of_nameless(content)
        if position is not None:
            item = self.items[position]
            self.items[position] = replace(item, native_id=native_id, content=content or item.content, **details)
        elif content:
            self.items.append(Item(content=content, native_id=native_id, **details))

    def add_dependencies(self, native_id: str | None, others: Iterable[str]) -> None:
        if item := self.get(native_id):
            step = self._steps.get(item.step_id or "")
            self.update(native_id, depends_on=(*(item.depends_on or (step.depends_on if step else ())), *others))

    def remove(self, native_id: str | None) -> None:
        if (position := self._position(native_id)) is not None:
            del self.items[position]

    def reading(self, reason: str = "") -> Reading:
        return Reading(self.items, reason)

    def _position(self, native_id: str | None) -> int | None:
        if native_id is None:
            return None
        return next((place for place, item in enumerate(self.items) if item.native_id == native_id), None)

    def _position_of_nameless(self, content: str) -> int | None:
        nameless = (place for place, item in enumerate(self.items) if not item.native_id and item.content == content)
        return next(nameless, None)
