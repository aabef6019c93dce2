"""Data types for a plan, its steps and its changes. They are stored as JSON."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

Status = Literal["pending", "in_progress", "blocked", "completed", "cancelled"]
FINISHED: frozenset[Status] = frozenset({"completed", "cancelled"})

Departure = Literal["cleared", "absorbed", "dropped"]
"""How a step left the list: finished, carried on by other steps, or neither."""

ChangeKind = Literal[
    "added",
    "started",
    "completed",
    "cancelled",
    "blocked",
    "paused",
    "reopened",
    "reworded",
    "reordered",
    "edited",
    "restored",
    "cleared",
    "absorbed",
    "dropped",
]

Effect = Literal["pending", "applied", "unchanged", "refused", "unreadable"]
"""What became of a todo call. Only `applied` makes a revision."""


class Step(BaseModel):
    """One todo, tracked across revisions of the list."""

    model_config = ConfigDict(frozen=True)

    id: str
    """Ours: unique in the session, and the same after a rebuild."""
    content: str
    status: Status = "pending"
    active_form: str | None = None
    priority: str | None = None
    parent: str | None = None
    depends_on: tuple[str, ...] = ()
    reason: str | None = None
    """The agent's stated reason for cancelling, blocking or removing it."""
    native_id: str | None = None
    """The agent's id for it: a hint, never a key."""
    number: int
    """Counts up over the session, in the order that steps were planned."""
    planned_in: int
    planned_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    pauses: tuple[tuple[datetime, datetime | None], ...] = ()
    """The latest times, since it was started, when it was set aside and taken up again."""
    untimed: bool = False
    """It was planned, started or finished in a call that we could not see, so its times may be late."""
    departure: Departure | None = None
    departed_in: int | None = None
    departed_at: datetime | None = None
    superseded_since: datetime | None = None
    """For a step that was dropped along with the rest of its plan: when that plan last moved."""

    @property
    def dropped(self) -> bool:
        return self.departure == "dropped"

    @property
    def settled_at(self) -> datetime | None:
        """When it was ticked or dropped. Nothing later bears on its audit."""
        if self.status == "completed":
            return self.finished_at
        return self.departed_at if self.dropped else None


class Plan(BaseModel):
    """A session's steps at one revision, including those that have left the list."""

    model_config = ConfigDict(frozen=True)

    revision: int = 0
    steps: tuple[Step, ...] = ()
    """The list in order, with recently departed steps in the places that they had."""
    steps_planned: int = 0
    steps_forgotten: int = 0
    """Departed steps beyond a bound leave `steps`, so that a revision's cost does not grow with the session."""
    gap_at: datetime | None = None
    """When a call that we could not see may have changed the list, unless the list has been spelled out since."""

    def is_in_doubt(self, step: Step) -> bool:
        """Whether a step may have been finished without our seeing it."""
        return self.gap_at is not None and (step.started_at or step.planned_at) <= self.gap_at

    @property
    def todos(self) -> list[Step]:
        """The list as the agent holds it now."""
        return [step for step in self.steps if step.departure is None]


class Change(BaseModel):
    """One change to one step in a revision."""

    model_config = ConfigDict(frozen=True)

    kind: ChangeKind
    step_id: str
    content: str
    before: str | None = None
    """The earlier text of a reworded step."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result of applying a call to a plan."""

    effect: Effect
    plan: Plan
    changes: tuple[Change, ...] = ()
    note: str = ""
    """The stated reason for an applied change; or why the call was refused, or which field is unreadable."""
