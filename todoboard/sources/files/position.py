"""The saved position in a transcript, from which a later import continues."""

import hashlib
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from pydantic import BaseModel

from todoboard.events.limits import MIB
from todoboard.sources.files.containers import Container

_READ_WHOLE_UP_TO = 8 * MIB
_SAMPLE_BYTES = 4096


class Stamp(NamedTuple):
    """A file's inode, size and modification time, which change whenever the file does."""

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
    """A checksum of the file up to `offset`.

    Shows an edit anywhere in a file of ordinary size. Of a larger one it samples both ends, to bound the cost.
    """
    file.seek(0)
    if offset <= _READ_WHOLE_UP_TO:
        return f"{zlib.crc32(file.read(offset)):08x}"
    head = file.read(_SAMPLE_BYTES)
    file.seek(offset - _SAMPLE_BYTES)
    return hashlib.sha256(head + file.read(_SAMPLE_BYTES)).hexdigest()
