"""Data types for a plan, its steps and its changes. They are stored as JSON."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict

from todoboard.events.shortening import shorten

Status = Literal["pending", "in_progress", "blocked", "completed", "cancelled"]
FINISHED: frozenset[Status] = frozenset({"completed", "cancelled"})

Departure = Literal["cleared", "absorbed", "replaced", "dropped"]
"""How a step left the list: finished or lost by the agent's tool; merged or split; for a new step in its place that
may or may not mean the same; or with nothing to carry it on."""

OriginManner = Literal["reworded", "absorbed", "replaced"]
MAX_ORIGINS = 20
_ORIGIN_CHARS = 500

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
    "replaced",
    "dropped",
]

Effect = Literal["pending", "applied", "unchanged", "refused", "unreadable"]
"""What became of a todo call. Only `applied` makes a revision."""


class Origin(BaseModel):
    """The text of an unfinished step that a later step stands for, and that would otherwise go out of sight."""

    model_config = ConfigDict(frozen=True)

    content: str
    manner: OriginManner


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
    origins: tuple[Origin, ...] = ()
    """Oldest first."""
    more_origins: int = 0
    """How many did not fit. They are in the earlier revisions."""

    def standing_for(self, content: str, manner: OriginManner, former: "Step | None" = None) -> "Step":
        """This step with one more origin, and with those of the `former` step that it takes over."""
        new = [*(former.origins if former else ()), Origin(content=shorten(content, _ORIGIN_CHARS), manner=manner)]
        origins = tuple({origin.content: origin for origin in (*self.origins, *new)}.values())
        more = self.more_origins + (former.more_origins if former else 0) + len(origins[MAX_ORIGINS:])
        return self.model_copy(update={"origins": origins[:MAX_ORIGINS], "more_origins": more})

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
    sql_tables: str | None = None
    """For an agent that keeps its list by SQL: a dump of its todo tables, on which the next statements run."""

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
