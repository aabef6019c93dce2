"""A session's current plan to and from JSON, which every todo call needs.

In a long session most of its steps have left the list and no longer change, so they are not converted each time.
"""

from functools import lru_cache
from typing import Any

import orjson

from todoboard.plans.plan import Plan, Step

Data = dict[str, Any]

_MOST_BYTES_REMEMBERED = 2048


def plan_from(data: Data) -> Plan:
    steps = [_departed_step(step) if "departure" in step else step for step in data.get("steps", ())]
    return Plan.model_validate(data | {"steps": steps})


def data_of(plan: Plan, earlier: Plan, earlier_data: Data) -> Data:
    """The JSON of a plan, given an earlier one with its JSON."""
    known = {step.id: (step, data) for step, data in zip(earlier.steps, earlier_data.get("steps", ()), strict=False)}
    kept = {place: each[1] for place, step in enumerate(plan.steps) if (each := known.get(step.id)) and each[0] is step}
    data = plan.model_dump(mode="json", exclude_defaults=True, exclude={"steps": set(kept)})
    if plan.steps:
        changed = iter(data["steps"])
        data["steps"] = [kept.get(place) or next(changed) for place in range(len(plan.steps))]
    return data


def _departed_step(data: Data) -> Step | Data:
    text = orjson.dumps(data)
    return _step(text) if len(text) <= _MOST_BYTES_REMEMBERED else data


@lru_cache(maxsize=1024)
def _step(text: bytes) -> Step:
    return Step.model_validate_json(text)
