"""Classifies the steps that a new todo list leaves out: cleared, absorbed, replaced or dropped."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Literal

from todoboard.events.timing import TICK
from todoboard.plans.items import Reading
from todoboard.plans.neighbours import Neighbours, traits
from todoboard.plans.plan import FINISHED, Change, Departure, Plan, Step
from todoboard.plans.wording import (
    coverage,
    keywords,
    names_another_check,
    names_code,
    normalised,
    takes_in_check,
)
from todoboard.plans.work_kinds import Work, is_other_work, work_of

MAX_DEPARTED = 60
_DEPARTED_AFTER_FORGETTING = 30
_CARRIED_ON = 0.5
"""A step was merged or split if new wordings hold this share of its keywords."""
_SWAPPED_AT_ONCE = 2
"""A longer run of new steps in the place of old ones is a new plan, and not a rewording."""
_REPLACEMENT_REVISIONS = 20
"""Tools that edit one item a call take several revisions to put new steps in the place of old ones."""


class Departures:
    """Classifies the steps that one revision removes, and collects the resulting changes."""

    def __init__(
        self,
        plan: Plan,
        reading: Reading,
        at: datetime,
        todos: list[Step],
        arrivals: list[Change],
        neighbours: Neighbours,
    ) -> None:
        self.plan = plan
        self.reading = reading
        self.at = at
        self.todos = {todo.id: todo for todo in todos}
        self.neighbours = neighbours
        self.newly_worded = {change.step_id for change in arrivals if change.kind in {"added", "reworded"}}
        self.changes: list[Change] = []
        self._heirs: set[str] = set()
        """The steps that have taken over a removed one in this revision."""
        self._successors: dict[tuple[Work, datetime], tuple[list[Step], frozenset[str]]] = {}

    def among_todos(self) -> list[Step]:
        """Return the new list with the removed steps put back, each after the step that it used to follow."""
        leader = None
        followers: dict[str | None, list[Step]] = defaultdict(list)
        for step in self.plan.steps:
            if step.id in self.todos:
                leader = step.id
            else:
                followers[leader].append(self._settle(step))
        # Whether a step was replaced or dropped can be told only once every merge is known.
        for leader, steps in followers.items():
            followers[leader] = self._settle_the_rest(leader, steps)
        drops = [step for steps in followers.values() for step in steps if self._just_dropped(step)]
        superseded = {step.id: step for step in self._superseded(drops)}
        listed = (step for todo in self.todos.values() for step in (todo, *followers.get(todo.id, ())))
        return [superseded.get(step.id, step) for step in (*followers.get(None, ()), *listed)]

    def _settle(self, step: Step) -> Step:
        """Mark a step that was cleared or absorbed. Any other is returned as it was."""
        if step.departure is not None:
            is_awaited = self.newly_worded and self._just_dropped(step)
            heir = self._heir_by_words(step, step.departed_at or self.at) if is_awaited else None
        elif step.status in FINISHED or not self.reading.deliberate or self.plan.is_in_doubt(step):
            return self._depart(step, "cleared")
        else:
            heir = self._heir_of(step)
        return self._hand_over(step, heir, "absorbed") if heir else step

    def _heir_of(self, step: Step) -> Step | None:
        """The step that carries on one which was merged, split, repeated or regrouped."""
        new = (todo for todo in self.todos.values() if todo.id in self.newly_worded)
        since = self.at
        if self._last_progress and step.planned_at <= self._last_progress:
            since = self._last_progress + TICK  # Its successors may have been added just before it was deleted.
        return (
            self._first_parts.get(step.id)
            or self._open_by_wording.get(normalised(step.content))
            or next((todo for todo in new if takes_in_check(todo.content, step.content)), None)
            or self._heir_by_words(step, since)
        )

    def _heir_by_words(self, step: Step, since: datetime) -> Step | None:
        successors, words = self._successors_of(work_of(step.content), since)
        if coverage(step.content, words) < _CARRIED_ON or not self.neighbours.is_told_apart_by(step, words):
            return None
        ours = keywords(step.content)
        return max(successors, key=lambda todo: len(ours & keywords(todo.content)))

    def _successors_of(self, work: Work, since: datetime) -> tuple[list[Step], frozenset[str]]:
        """The steps worded since a moment that could carry on such work, and their traits."""
        if (work, since) not in self._successors:
            recent = (todo for todo in self.todos.values() if todo.id in self.newly_worded or todo.planned_at >= since)
            steps = [todo for todo in recent if not work.rules_out(work_of(todo.content))]
            self._successors[work, since] = steps, traits(todo.content for todo in steps)
        return self._successors[work, since]

    def _settle_the_rest(self, leader: str | None, steps: list[Step]) -> list[Step]:
        """Of the steps removed after `leader`, those that nothing absorbed were replaced one for one, or dropped."""
        left = [step for step in steps if step.departure is None]
        new = [todo for todo in self._added_after.get(leader, ()) if todo.id not in self._heirs]
        goes_on = len(new) < len(self.todos)
        is_swap = len(left) == len(new) and len(left) <= (_SWAPPED_AT_ONCE if goes_on else 1)
        settled = {}
        for place, step in enumerate(left):
            is_replaced = is_swap and self._may_mean_the_same(step, new[place])
            settled[step.id] = (
                self._hand_over(step, new[place], "replaced") if is_replaced else self._depart(step, "dropped")
            )
        return [settled.get(step.id, step) for step in steps]

    def _may_mean_the_same(self, old: Step, new: Step) -> bool:
        """False only where the words show a difference, as "production" and "QA" do beside "Deploy to staging"."""
        if is_other_work(old.content, new.content) or names_another_check(old.content, new.content):
            return False
        shares_words = bool(keywords(old.content) & keywords(new.content))
        return not (self.neighbours.has_twin(old) if shares_words else names_code(old.content))

    def _hand_over(self, step: Step, heir: Step, manner: Literal["absorbed", "replaced"]) -> Step:
        self._heirs.add(heir.id)
        self.todos[heir.id] = self.todos[heir.id].standing_for(step.content, manner, step)
        return self._depart(step, manner)

    def _depart(self, step: Step, manner: Departure) -> Step:
        self.changes.append(Change(kind=manner, step_id=step.id, content=step.content))
        return step.model_copy(
            update={
                "departure": manner,
                "departed_in": step.departed_in or self.plan.revision + 1,
                "departed_at": step.departed_at or self.at,
                "reason": step.reason if manner == "cleared" else self.reading.reason or step.reason,
            }
        )

    def _just_dropped(self, step: Step) -> bool:
        """No step has been started or finished since, so the agent is still rewriting its plan."""
        if not step.dropped or self.plan.revision - (step.departed_in or 0) >= _REPLACEMENT_REVISIONS:
            return False
        return self._last_progress is None or self._last_progress <= (step.departed_at or self.at)

    def _superseded(self, drops: Sequence[Step]) -> list[Step]:
        """A plan is superseded when most of its open steps are dropped, and new steps or none stand in their place."""
        if not drops:
            return []
        left_at = min(step.departed_at or self.at for step in drops)
        starts = [step.started_at for step in self.plan.steps if step.started_at and step.started_at < left_at]
        moved_at = max(*starts, *(step.planned_at for step in drops), drops[0].planned_at)
        old = [todo for todo in self.todos.values() if todo.planned_at <= moved_at]
        if sum(todo.status not in FINISHED for todo in old) >= len(drops) or 0 < len(old) == len(self.todos):
            return []
        return [step.model_copy(update={"superseded_since": moved_at}) for step in drops if not step.superseded_since]

    @cached_property
    def _added_after(self) -> dict[str | None, list[Step]]:
        """The steps that this revision adds, by the older step that they follow."""
        leader = None
        added: dict[str | None, list[Step]] = defaultdict(list)
        for todo in self.todos.values():
            if todo.planned_in > self.plan.revision:
                added[leader].append(todo)
            else:
                leader = todo.id
        return added

    @cached_property
    def _first_parts(self) -> dict[str | None, Step]:
        return {todo.parent: todo for todo in reversed(self.todos.values())}

    @cached_property
    def _open_by_wording(self) -> dict[str, Step]:
        return {normalised(todo.content): todo for todo in self.todos.values() if todo.status not in FINISHED}

    @cached_property
    def _last_progress(self) -> datetime | None:
        return max(filter(None, (step.finished_at or step.started_at for step in self.plan.steps)), default=None)


def to_forget(steps: Sequence[Step], changes: Sequence[Change]) -> set[str]:
    """Return the ids of removed steps to prune, once a plan holds too many.

    Forgetting in blocks keeps `steps_forgotten`, and so the ids of later steps, steady under late events.
    """
    departed = [step for step in steps if step.departure]
    if len(departed) <= MAX_DEPARTED:
        return set()
    changed = {change.step_id for change in changes}
    settled = [step for step in departed if step.id not in changed]
    settled.sort(key=lambda step: (step.dropped, step.departed_in, step.number))
    return {step.id for step in settled[: len(departed) - _DEPARTED_AFTER_FORGETTING]}
