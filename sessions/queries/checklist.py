"""A plan as people see it: dropped steps stay in their places, and in the total."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol, Self

from todoboard.plans.plan import FINISHED, Origin, Plan, Step

_MAX_DEPTH = 3
_ROWS_ON_A_CARD = 6
FAULTS = ("contradicted", "unsupported")


class Judged(Protocol):
    """A `PlanStep`, or a `StepReport`."""

    @property
    def verdict(self) -> str | None: ...

    @property
    def badge(self) -> str: ...


@dataclass(frozen=True, slots=True)
class Row:
    step: Step
    depth: int
    waits_for: list[str]
    """The unfinished steps that it depends on."""
    audit: Judged | None = None

    @property
    def look(self) -> str:
        if self.step.dropped:
            return "replaced" if self.audit and self.audit.badge == "replaced" else "dropped"
        if self.step.departure and self.step.status not in FINISHED:
            return "removed" if self.step.departure == "cleared" else "replaced"
        is_disputed = self.step.status == "completed" and self.audit and self.audit.verdict in FAULTS
        return "disputed" if is_disputed else self.step.status

    @property
    def badge(self) -> str:
        return self.audit.badge if self.audit and self.step.status == "completed" else ""

    @property
    def badge_look(self) -> str:
        """Green is for proof alone."""
        if self.look == "disputed":
            return "bad"
        return "good" if self.audit and self.audit.verdict == "proved" else "warn"

    @property
    def replaced(self) -> list[Origin]:
        """The origins that a card shows too, since the step may not mean what they did."""
        return [origin for origin in self.step.origins if origin.manner == "replaced"]

    @property
    def text(self) -> str:
        return (self.look == "in_progress" and self.step.active_form) or self.step.content


@dataclass(frozen=True, slots=True)
class Checklist:
    rows: list[Row]

    @classmethod
    def of(cls, plan: Plan, audits: Mapping[str, Judged] | None = None) -> Self:
        """`audits` are by step id."""
        audits = audits or {}
        # Agents empty a finished list. That is tidying, and must not look like having had no plan.
        shown = (None, "dropped") if plan.todos else ("cleared", "dropped")
        disputed = {step_id for step_id, audit in audits.items() if audit.verdict in FAULTS}
        steps = {step.id: step for step in plan.steps if step.departure in shown or step.id in disputed}
        return cls(
            [Row(step, _depth(step, steps), _waits_for(step, steps), audits.get(step.id)) for step in steps.values()]
        )

    @property
    def done(self) -> int:
        return sum(row.step.status == "completed" for row in self.rows)

    @property
    def dropped(self) -> int:
        return sum(row.look == "dropped" for row in self.rows)

    @property
    def current(self) -> Row | None:
        return next((row for look in ("in_progress", "pending") for row in self.rows if row.look == look), None)

    @property
    def excerpt(self) -> list[Row]:
        """What fits on a card: the active, dropped, disputed and replacing steps, then those near the current one."""
        centre = self.rows.index(current) if (current := self.current) else len(self.rows)

        def rank(position: int) -> tuple[int, int]:
            row = self.rows[position]
            urgency = {"in_progress": 0, "dropped": 1, "disputed": 1}.get(row.look, 2 if row.replaced else 3)
            return urgency, abs(position - centre)

        return [self.rows[position] for position in sorted(sorted(range(len(self.rows)), key=rank)[:_ROWS_ON_A_CARD])]

    @property
    def beyond_excerpt(self) -> int:
        return max(len(self.rows) - _ROWS_ON_A_CARD, 0)


def _depth(step: Step, steps: dict[str, Step]) -> int:
    depth = 0
    while step.parent in steps and depth < _MAX_DEPTH:  # The bound also ends a cycle.
        step, depth = steps[step.parent], depth + 1
    return depth


def _waits_for(step: Step, steps: dict[str, Step]) -> list[str]:
    return [steps[other].content for other in step.depends_on if other in steps and not steps[other].finished_at]
