"""The snapshot of a plan that a review verdict applies to: its prose and steps, without order or progress."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

from todoboard.plans.plan import Plan, Step


class BoundStep(BaseModel):
    """A step in a snapshot. It holds a digest of the text, so that erasure leaves no copy in a review."""

    model_config = ConfigDict(frozen=True)

    id: str
    wording: str
    is_given_up: bool

    @classmethod
    def of(cls, step: Step) -> Self:
        is_given_up = step.status == "cancelled" or step.departure in ("dropped", "absorbed", "replaced")
        return cls(id=step.id, wording=wording_of(step.content), is_given_up=is_given_up)


@dataclass(frozen=True, slots=True)
class Difference:
    """A step that was added, dropped or reworded since a snapshot."""

    kind: Literal["added", "dropped", "reworded"]
    step: Step | None
    """None if the call that planned it has been erased."""
    former_wording: str = ""


class PlanContent(BaseModel):
    """A snapshot of a plan, stored with a verdict."""

    model_config = ConfigDict(frozen=True)

    steps: tuple[BoundStep, ...]
    steps_planned: int
    steps_forgotten: int
    prose: str | None = None
    """The digest of the prose plan, or "" if there was none. None in a verdict from before prose was bound."""
    is_overtaken: bool = False
    """The plan has changed since, in an event that has been erased."""

    @classmethod
    def of(cls, plan: Plan, prose: str = "") -> Self:
        steps = tuple(map(BoundStep.of, plan.steps))
        return cls(steps=steps, steps_planned=plan.steps_planned, steps_forgotten=plan.steps_forgotten, prose=prose)

    @property
    def fingerprint(self) -> str:
        """Names what a reviewer is shown. A verdict is refused if the plan no longer has it."""
        wordings = sorted(step.wording for step in self.steps if not step.is_given_up)
        return wording_of(" ".join(wordings) + (self.prose or ""))

    def differences(self, steps: Iterable[Step]) -> list[Difference]:
        """List how the current steps differ from this snapshot."""
        differences = []
        for bound, step in _pair(self.steps, steps):
            now = BoundStep.of(step) if step else None
            was_in, is_in = bound and not bound.is_given_up, now and not now.is_given_up
            if bool(was_in) != bool(is_in):
                differences.append(Difference("added" if is_in else "dropped", step))
            elif is_in and bound and now and bound.wording != now.wording:
                differences.append(Difference("reworded", step, bound.wording))
        return sorted(differences, key=lambda difference: difference.step.number if difference.step else 0)


def wording_of(text: str) -> str:
    """Return a short digest of a step's text."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _pair(bound: Sequence[BoundStep], steps: Iterable[Step]) -> Iterator[tuple[BoundStep | None, Step | None]]:
    """By id, and then by wording: a late event can give a step the id of its earlier words."""
    unpaired = {step.id: step for step in sorted(steps, key=attrgetter("number"))}
    strays = [each for each in bound if each.id not in unpaired]
    yield from [(each, unpaired.pop(each.id)) for each in bound if each.id in unpaired]
    namesakes = {wording_of(step.content): step.id for step in unpaired.values()}
    for each in strays:
        yield each, unpaired.pop(namesakes.pop(each.wording, ""), None)
    yield from ((None, step) for step in unpaired.values())
