"""The sender's status file, which `doctor` reads."""

from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from typing import Self

from todoboard.client.spool import Spool

_FILE = "status.json"


@dataclass
class Status:
    delivered_at: float | None = None
    error: str | None = None
    """Why the latest attempt failed, if it did."""
    rejected: int = 0
    last_rejection: str | None = None
    dropped: int = 0
    """Records that went because the spool was full."""
    damaged: int = 0
    """Records that went because they could not be read."""

    @classmethod
    def load(cls, spool: Spool) -> Self:
        saved = spool.read(_FILE)
        return cls(**{field.name: saved[field.name] for field in fields(cls) if field.name in saved})

    def save(self, spool: Spool) -> None:
        with suppress(OSError):  # On a full disk, delivering is the way to make room.
            spool.write(_FILE, asdict(self))
