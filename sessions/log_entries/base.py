"""Base classes of log entries. A subclass in any module of this package is registered by its `type`.

A subclass's fields are stored for good, so a field may be added with a default, but never renamed or removed.
Free text goes into a field named `text` or `reason`, which project patterns apply to and an owner can erase.
"""

import pkgutil
from functools import cache
from importlib import import_module
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict

from sessions import log_entries
from sessions.models.log import Link, LogEvent

FREE_TEXT_FIELDS = frozenset({"text", "reason", "account", "choices"})
_types: dict[str, type["LogEntry"]] = {}


class LogEntry(BaseModel):
    """A record of something that a user or the server did, as opposed to an event that an agent reported."""

    model_config = ConfigDict(frozen=True)

    type: ClassVar[str]
    """Names the record in the log, in at most 32 characters."""

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: object) -> None:
        if "type" in vars(cls) and _types.setdefault(cls.type, cls) is not cls:
            raise TypeError(f"two log entry types are named {cls.type!r}")

    def describe(self) -> str:
        """A phrase for the log page, to follow the actor's name: "made ana a reviewer"."""
        return self.type.replace("_", " ")

    def without_text(self) -> Self | None:
        """What is left of this entry once it is erased, if it means anything without its text."""
        return None


class SessionEntry(LogEntry):
    """An entry in a session's log, among the agent's events."""

    def project(self, record: LogEvent) -> None:
        """Write this entry's `EntryProjection` rows. A rebuild calls it again, in the log's order, after all events.

        An earlier entry that this one refers to may have been erased, and then has no row.
        """


class ProjectEntry(LogEntry):
    """An entry in a project's log: a change of access or settings, or the erasure of a session."""


def entry_of(link: Link) -> LogEntry | None:
    """Parse the entry in a log record. None if it is erased, or of a type that this release does not know."""
    kind = _all_types().get(link.type)
    return kind.model_validate_json(link.payload) if kind and link.payload else None


def types_with_free_text() -> set[str]:
    """The entry types that can hold a secret, and so may be erased. Erasing a verdict would only alter a review."""
    return {name for name, kind in _all_types().items() if kind.model_fields.keys() & FREE_TEXT_FIELDS}


@cache
def _all_types() -> dict[str, type[LogEntry]]:
    for module in pkgutil.iter_modules(log_entries.__path__):
        import_module(f"{log_entries.__name__}.{module.name}")
    return _types
