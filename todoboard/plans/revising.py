"""Computes a plan's next revision from the todo list after a call."""

from datetime import datetime
from functools import cached_property
from typing import Any

from todoboard.plans.departures import Departures, to_forget
from todoboard.plans.identity import match, step_ids_for
from todoboard.plans.items import Item, Reading
from todoboard.plans.neighbours import Neighbours
from todoboard.plans.plan import FINISHED, Change, ChangeKind, Outcome, Plan, Status, Step
from todoboard.plans.verbs import changes_course
from todoboard.plans.wording import keywords, says_all_of

_MAX_PAUSES = 8
_MARKS_OF_DEPARTURE = ("departure", "departed_in", "departed_at", "superseded_since")
_ARRIVALS: dict[Status, ChangeKind] = {
    "pending": "paused",
    "in_progress": "started",
    "blocked": "blocked",
    "completed": "completed",
    "cancelled": "cancelled",
}


def revise(plan: Plan, reading: Reading, at: datetime) -> Outcome:
    """Match a parsed list to the plan's steps, and return the new plan with its changes."""
    return _Revision(plan, reading, at).outcome()


class _Revision:
    def __init__(self, plan: Plan, reading: Reading, at: datetime) -> None:
        self.plan = plan
        self.reading = reading
        self.at = at
        self.number = plan.revision + 1
        self.steps_planned = plan.steps_planned
        self.changes: list[Change] = []
        self.closes_gap = plan.gap_at is not None and reading.is_whole
        self.neighbours = Neighbours(plan.steps, [item.content for item in reading.items])
        self.known = match(plan.steps, reading.items, self.neighbours)
        self.ids = self._assign_ids()

    def outcome(self) -> Outcome:
        todos = [self._step(position, item) for position, item in enumerate(self.reading.items)]
        keeps_its_steps = self.ids == [step.id for step in self.plan.todos] and len(todos) == len(self.plan.steps)
        steps = todos if keeps_its_steps else self._rearranged(todos)
        gap_at = None if self.closes_gap else self.plan.gap_at
        if not self.changes:
            return Outcome("unchanged", self.plan.model_copy(update={"gap_at": gap_at}))
        forgotten = to_forget(steps, self.changes)
        plan = Plan(
            revision=self.number,
            steps=tuple(step for step in steps if step.id not in forgotten),
            steps_planned=self.steps_planned,
            steps_forgotten=self.plan.steps_forgotten + len(forgotten),
            gap_at=gap_at,
        )
        return Outcome("applied", plan, tuple(self.changes), self.reading.reason)

    def _rearranged(self, todos: list[Step]) -> list[Step]:
        """The new list with the departed steps among it, once its changes of order and its departures are noted."""
        self._note_reordering(todos)
        departures = Departures(self.plan, self.reading, self.at, todos, self.changes, self.neighbours)
        steps = departures.among_todos()
        self.changes += departures.changes
        return steps

    def _assign_ids(self) -> list[str]:
        if len(self.known) == len(self.reading.items):
            return [self.known[position].id for position in range(len(self.known))]
        taken = {step.id for step in self.plan.steps}
        # One series for each text, so that many steps with the same text do not each start from its beginning.
        series = {item.content: step_ids_for(item.content, self.plan.steps_forgotten) for item in self.reading.items}
        ids = []
        for position, item in enumerate(self.reading.items):
            step = self.known.get(position)
            ids.append(step.id if step else next(each for each in series[item.content] if each not in taken))
            taken.add(ids[-1])
        return ids

    @cached_property
    def references(self) -> dict[str | int, str]:
        """Every way that an item may name another step. Later entries win."""
        references: dict[str | int, str] = {step.id: step.id for step in self.plan.steps}
        references.update((step.native_id, step.id) for step in self.plan.steps if step.native_id)
        for position, (item, step_id) in enumerate(zip(self.reading.items, self.ids, strict=True)):
            references[position] = references[item.native_id or position] = step_id
        return references

    def _step(self, position: int, item: Item) -> Step:
        step = self.known.get(position) or self._add(self.ids[position], item)
        if _says_nothing_new(item, step) and position in self.known:
            return step
        details = self._details(step, item)
        updates = {name: value for name, value in details.items() if getattr(step, name) != value}
        kinds: list[ChangeKind] = []
        if step.departure:
            kinds.append("restored")
            updates |= dict.fromkeys(_MARKS_OF_DEPARTURE) | {"reason": item.reason}
        if item.content != step.content:
            kinds.append("reworded")
            updates["content"] = item.content
        if item.status != step.status:
            reopened = step.status in FINISHED and item.status not in FINISHED
            kinds.append("reopened" if reopened else _ARRIVALS[item.status])
            updates |= self._progress(step, item)
        if updates and not kinds and position in self.known:
            kinds.append("edited")
        if self.closes_gap and (item.status != step.status or position not in self.known):
            updates["untimed"] = True
        for kind in kinds:
            before = step.content if kind == "reworded" else None
            self.changes.append(Change(kind=kind, step_id=step.id, content=item.content, before=before))
        revised = step.model_copy(update=updates) if updates else step
        return _with_former_wording(revised, step) if "reworded" in kinds else revised

    def _add(self, step_id: str, item: Item) -> Step:
        self.steps_planned += 1
        self.changes.append(Change(kind="added", step_id=step_id, content=item.content))
        return Step(
            id=step_id, content=item.content, number=self.steps_planned, planned_in=self.number, planned_at=self.at
        )

    def _details(self, step: Step, item: Item) -> dict[str, Any]:
        """Optional fields come and go between calls, so one that is left out keeps its value."""
        parent = None if item.parent is None else self.references.get(item.parent)
        depends_on = step.depends_on
        if item.depends_on is not None:
            named = dict.fromkeys(map(self.references.get, item.depends_on))
            depends_on = tuple(other for other in named if other and other != step.id)
        return {
            "active_form": item.active_form or (step.active_form if item.content == step.content else None),
            "priority": item.priority or step.priority,
            "reason": item.reason or step.reason,
            "native_id": item.native_id,
            "parent": None if parent == step.id else parent,
            "depends_on": depends_on,
        }

    def _progress(self, step: Step, item: Item) -> dict[str, Any]:
        needs_reason = item.status in {"cancelled", "blocked"}
        return {
            "status": item.status,
            "started_at": step.started_at or (self.at if item.status == "in_progress" else None),
            "finished_at": self.at if item.status in FINISHED else None,
            "pauses": self._pauses(step, item),
            "reason": item.reason or (self.reading.reason if needs_reason else None) or None,
        }

    def _pauses(self, step: Step, item: Item) -> tuple[tuple[datetime, datetime | None], ...]:
        pauses = step.pauses
        if step.started_at is None or item.status in FINISHED:
            return pauses
        if step.status == "in_progress" or step.status in FINISHED:
            pauses = (*pauses, (step.finished_at or self.at, None))[-_MAX_PAUSES:]
        if item.status == "in_progress" and pauses:
            pauses = (*pauses[:-1], (pauses[-1][0], self.at))
        return pauses

    def _note_reordering(self, todos: list[Step]) -> None:
        places = {step.id: place for place, step in enumerate(self.plan.todos)}
        stayers = [step for step in todos if step.id in places]
        for step, former in zip(stayers, sorted(stayers, key=lambda step: places[step.id]), strict=True):
            if step is not former:
                self.changes.append(Change(kind="reordered", step_id=step.id, content=step.content))
                return


def _says_nothing_new(item: Item, step: Step) -> bool:
    """True of most items, since a list is sent whole for each tick."""
    return (
        (item.content, item.status, item.native_id) == (step.content, step.status, step.native_id)
        and item.active_form in (None, step.active_form)
        and item.priority in (None, step.priority)
        and (item.reason, item.parent, item.depends_on) == (None, None, None)
        and (step.parent, step.departure) == (None, None)
    )


def _with_former_wording(step: Step, former: Step) -> Step:
    """Keep an unfinished step's earlier text in sight, unless the new one says all that it said."""
    old, new = former.content, step.content
    if former.status in FINISHED:
        return step
    if changes_course(old, new) or keywords(old).isdisjoint(keywords(new)):
        return step.standing_for(old, "replaced")
    return step if says_all_of(new, old) else step.standing_for(old, "reworded")
