"""How far a file has been read, in a form that can be saved."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from pydantic import BaseModel

from todoboard.sources.containers import Container

_SAMPLE_BYTES = 4096


class Stamp(NamedTuple):
    """Changes whenever the file does."""

    inode: int
    size: int
    modified: float

    @classmethod
    def of(cls, path: Path, container: Container | None = None) -> "Stamp":
        stats = [path.stat()]
        if container == "database":
            with suppress(FileNotFoundError):
                if (journal := Path(f"{path}-wal").stat()).st_size:
                    stats.append(journal)
        return cls(stats[0].st_ino, sum(stat.st_size for stat in stats), max(stat.st_mtime for stat in stats))


class Position(BaseModel):
    format: str
    container: Container
    stamp: Stamp
    offset: int = 0
    """Bytes of JSON Lines. The other containers are read whole, and there it counts events."""
    line: int = 1
    proof: str = ""
    """A digest of what lies before `offset`, which tells a file that grew from one that was replaced."""
    memory: dict[str, Any] = {}
    """The reader's fields."""
    caught_up: bool = False
    ended: bool = False
    waiting: bool = False
    active_at: float = 0
    """When the session was last at work, in seconds since the epoch."""


def proof_of(file: BinaryIO, offset: int) -> str:
    """Samples both ends, because a digest of everything would mean reading everything again."""
    length = min(offset, _SAMPLE_BYTES)
    file.seek(0)
    head = file.read(length)
    file.seek(offset - length)
    return hashlib.sha256(head + file.read(length)).hexdigest()
