"""The output of a dialect: the agent's todo list after a call, before its items are matched to steps."""

from dataclasses import dataclass
from typing import Self

from todoboard.plans.plan import Status, Step


@dataclass(frozen=True, slots=True)
class Item:
    """One todo, as a call gives it."""

    content: str
    status: Status = "pending"
    active_form: str | None = None
    priority: str | None = None
    reason: str | None = None
    native_id: str | None = None
    parent: str | int | None = None
    """The agent's id, a step's id, or a position in this list."""
    depends_on: tuple[str, ...] | None = None
    """The agent's ids or steps' ids. None keeps what the step had."""
    step_id: str | None = None
    """Set when the call edits a known step, so that there is nothing to match."""
    is_new: bool = False
    """The call created it, so its id says nothing about earlier steps."""

    @classmethod
    def of(cls, step: Step) -> Self:
        return cls(
            content=step.content,
            status=step.status,
            active_form=step.active_form,
            priority=step.priority,
            native_id=step.native_id,
            parent=step.parent,
            step_id=step.id,
        )


@dataclass(frozen=True, slots=True)
class Reading:
    """The whole todo list after a call, as a dialect parsed it."""

    items: list[Item]
    reason: str = ""
    deliberate: bool = True
    """False when missing steps were lost by the agent's tool, or are hidden from us: then they are not drops."""
    sql_tables: str | None = None
    """The new value of `Plan.sql_tables`, if the call changed it."""

    @property
    def is_whole(self) -> bool:
        """Whether the call spelled out every item, rather than editing some."""
        return not any(item.step_id or item.is_new for item in self.items)


class UnreadableError(ValueError):
    """A todo call could not be parsed. The message names the field and how to correct it."""


class ConcealedError(UnreadableError):
    """The agent's tool accepted a list that the call does not show."""


class RefusedError(ValueError):
    """The agent's own tool rejected the call."""
