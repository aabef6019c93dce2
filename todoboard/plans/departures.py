"""Classifies the steps that a new todo list leaves out: cleared, absorbed into other steps, or dropped."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

from todoboard.events.timing import TICK
from todoboard.plans.items import Reading
from todoboard.plans.plan import FINISHED, Change, Departure, Plan, Step
from todoboard.plans.wording import coverage, normalised, takes_in_check, vocabulary

MAX_DEPARTED = 60
_DEPARTED_AFTER_FORGETTING = 30
_CARRIED_ON = 0.5
"""A step was merged or split if new wordings hold this share of its keywords."""
_REPLACEMENT_REVISIONS = 20
"""Tools that edit one item a call take several revisions to put new steps in the place of old ones."""


class Departures:
    """Classifies the steps that one revision removes, and collects the resulting changes."""

    def __init__(self, plan: Plan, reading: Reading, at: datetime, todos: list[Step], arrivals: list[Change]) -> None:
        self.plan = plan
        self.reading = reading
        self.at = at
        self.todos = todos
        self.new_wordings = [change.content for change in arrivals if change.kind in {"added", "reworded"}]
        self.changes: list[Change] = []
        self._vocabularies: dict[datetime, frozenset[str]] = {}

    def among_todos(self) -> list[Step]:
        """Return the new list with the removed steps put back, each after the step that it used to follow."""
        staying = {todo.id for todo in self.todos}
        leader, departed = None, []
        for step in self.plan.steps:
            if step.id in staying:
                leader = step.id
            else:
                departed.append((leader, self._settle(step)))
        drops = [step for _, step in departed if self._just_dropped(step)]
        superseded = {step.id: step for step in self._superseded(drops)}
        followers: dict[str | None, list[Step]] = defaultdict(list)
        for leader, step in departed:
            followers[leader].append(superseded.get(step.id, step))
        return followers[None] + [step for todo in self.todos for step in (todo, *followers.get(todo.id, ()))]

    def _settle(self, step: Step) -> Step:
        if step.departure is None:
            return self._depart(step, self._manner(step))
        if not (self.new_wordings and self._just_dropped(step)):
            return step
        words = self._words_planned_since(step.departed_at or self.at)
        return self._depart(step, "absorbed") if coverage(step.content, words) >= _CARRIED_ON else step

    def _manner(self, step: Step) -> Departure:
        if step.status in FINISHED or not self.reading.deliberate or self.plan.is_in_doubt(step):
            return "cleared"
        words = self._new_words
        if self._last_progress and step.planned_at <= self._last_progress:
            # Its successors may have been added just before it was deleted.
            words = self._words_planned_since(self._last_progress + TICK)
        has_parts = any(todo.parent == step.id for todo in self.todos)
        is_repeated = normalised(step.content) in self._open_wordings
        is_regrouped = any(takes_in_check(new, step.content) for new in self.new_wordings)
        is_carried_on = has_parts or is_repeated or is_regrouped or coverage(step.content, words) >= _CARRIED_ON
        return "absorbed" if is_carried_on else "dropped"

    def _words_planned_since(self, moment: datetime) -> frozenset[str]:
        if moment not in self._vocabularies:
            planned = (todo.content for todo in self.todos if todo.planned_at >= moment)
            self._vocabularies[moment] = self._new_words | vocabulary(planned)
        return self._vocabularies[moment]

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
        old = [todo for todo in self.todos if todo.planned_at <= moved_at]
        if sum(todo.status not in FINISHED for todo in old) >= len(drops) or 0 < len(old) == len(self.todos):
            return []
        return [step.model_copy(update={"superseded_since": moved_at}) for step in drops if not step.superseded_since]

    @cached_property
    def _new_words(self) -> frozenset[str]:
        return vocabulary(self.new_wordings)

    @cached_property
    def _open_wordings(self) -> set[str]:
        return {normalised(todo.content) for todo in self.todos if todo.status not in FINISHED}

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
