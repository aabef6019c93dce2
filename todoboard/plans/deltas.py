"""A plan as JSON that refers to the revision before it, so that a small change takes little space.

In `steps`, a pair `[start, stop]` stands for that slice of the previous revision's steps. A plan with no such pair is
whole, as all were in version 0.1.0.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from todoboard.plans.plan import Plan

Delta = dict[str, Any]

WHOLE_EVERY = 64
"""In revisions. No more than this many are read to get one."""
_SMALL_DUMP_CHARS = 4096


def last_whole(revision: int) -> int:
    """The latest revision, up to this one, that is certain to be stored whole."""
    return revision - (revision - 1) % WHOLE_EVERY


def delta_of(plan: Plan, previous: Plan) -> Delta:
    """A large `sql_tables` is kept only with a whole plan. Nothing shows it, and a replay can start further back."""
    if plan.revision == last_whole(plan.revision):
        return plan.model_dump(mode="json", exclude_defaults=True)
    places = {step.id: place for place, step in enumerate(previous.steps)}
    steps: list[Any] = []
    for step in plan.steps:
        place = places.get(step.id)
        if place is None or not (previous.steps[place] is step or previous.steps[place] == step):
            steps.append(step.model_dump(mode="json", exclude_defaults=True))
        elif steps and _is_slice(steps[-1]) and steps[-1][1] == place:
            steps[-1][1] += 1
        else:
            steps.append([place, place + 1])
    left_out = {"steps", "sql_tables"} if len(plan.sql_tables or "") > _SMALL_DUMP_CHARS else {"steps"}
    return plan.model_dump(mode="json", exclude_defaults=True, exclude=left_out) | {"steps": steps}


def is_whole(delta: Delta) -> bool:
    return not any(map(_is_slice, delta.get("steps", ())))


def expand(deltas: Iterable[Delta]) -> Iterator[dict[str, Any]]:
    """Each of some consecutive revisions as a whole plan's JSON. The first must be whole already."""
    steps: list[Any] = []
    for delta in deltas:
        pieces = (steps[slice(*each)] if _is_slice(each) else [each] for each in delta.get("steps", ()))
        steps = [step for piece in pieces for step in piece]
        yield delta | {"steps": steps}


def _is_slice(entry: object) -> bool:
    return isinstance(entry, list)
