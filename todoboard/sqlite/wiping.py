"""Zeroes the unused space in the pages of a SQLite database, while others go on reading and writing it.

`secure_delete` zeroes a row where it is when it is deleted. But when SQLite moves rows between pages, it leaves copies
in the gap between a page's header and its cells. No statement reaches those except `VACUUM`, which holds the write lock
while it rewrites the whole database. So the gaps are zeroed in the file itself: https://sqlite.org/fileformat2.html

That is safe because SQLite gives a gap's bytes no meaning, and because nothing else writes the file meanwhile: only a
checkpoint does, and none copies what was committed after an open read transaction began.

Run it as a process of its own. On POSIX, closing a file drops all of the process's locks on it, including SQLite's.
"""

import os
import sqlite3
import struct
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import BinaryIO

from todoboard.sqlite.turnstile import turnstile

PAGES_PER_PIECE = 4000
_LOCK_WAIT_SECONDS = 10
_READER_WAIT_SECONDS = 0.1
_PAUSE_SECONDS = 0.12  # A writer that found the lock taken tries again within 100 ms.
_TRIES = 20

_HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By the first byte of a page that is part of a table or index."""
_MOST_PAGES = 2**24
"""Other pages begin with a page's number. Past twice this many, that could be mistaken for such a byte."""
_LOCKED_BYTE = 2**30
"""The page here holds nothing, and on Windows cannot be read."""
_LOG_HEADER_BYTES, _FRAME_HEADER_BYTES = 32, 24


def wipe(path: str) -> None:
    """Afterwards, only the write-ahead log may hold what had been deleted before."""
    # The file is closed last, for the sake of the connections' locks.
    with open(path, "r+b", buffering=0) as file, closing(_connect(path)) as writer, closing(_connect(path)) as reader:
        if _has_only_known_pages(reader):
            _Wiper(file, writer, reader).run()
        else:
            writer.execute("VACUUM")


class _Wiper:
    def __init__(self, file: BinaryIO, writer: sqlite3.Connection, reader: sqlite3.Connection) -> None:
        self._file, self._writer, self._reader = file, writer, reader
        self._page_size = _pragma(reader, "page_size")
        self._written: set[int] = set()
        """The pages that others have written since the last piece. A gap may have moved into any of them."""
        self._log_header, self._frames_seen = b"", 0

    def run(self) -> None:
        for first in range(1, _pragma(self._reader, "page_count") + 1, PAGES_PER_PIECE):
            with self._settled() as written:
                pages = written.union(range(first, first + PAGES_PER_PIECE))
            self._zero_gaps(pages)
            time.sleep(_PAUSE_SECONDS)
        with self._settled() as written:
            self._zero_gaps(written)

    @contextmanager
    def _settled(self) -> Iterator[set[int]]:
        """Hold the write lock, with all commits in the file. Gives the pages that were written since the last time."""
        for _ in range(_TRIES):
            with self._locked():
                self._written.update(self._pages_in_log())
                if self._checkpoint():
                    written, self._written = self._written, set()
                    yield written
                    return
            time.sleep(_PAUSE_SECONDS)
        raise TimeoutError("A reader keeps the write-ahead log from being copied")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """From one time to the next, a read transaction keeps all that is committed in the log, and out of the file."""
        with turnstile(self._file.name):
            self._writer.execute("BEGIN IMMEDIATE")
        self._reader.rollback()
        yield
        self._reader.execute("BEGIN")
        version = _pragma(self._reader, "user_version")
        # Any write makes the other connections forget their cached pages, whose gaps they would write back.
        self._writer.execute(f"PRAGMA user_version = {version:d}")
        self._writer.commit()

    def _checkpoint(self) -> bool:
        deadline = time.monotonic() + _READER_WAIT_SECONDS
        while time.monotonic() < deadline:
            is_busy, frames, copied = self._reader.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
            if not is_busy and copied == frames:
                self._frames_seen = frames
                return True
            time.sleep(_READER_WAIT_SECONDS / 20)
        return False

    def _pages_in_log(self) -> Iterator[int]:
        """Those of the frames that are new. Outdated ones may follow them, which does no harm."""
        frame_bytes = _FRAME_HEADER_BYTES + self._page_size
        with open(f"{self._file.name}-wal", "rb", buffering=0) as log:
            if (header := log.read(_LOG_HEADER_BYTES)) != self._log_header:  # The log has started again.
                self._log_header, self._frames_seen = header, 0
            unseen = _LOG_HEADER_BYTES + self._frames_seen * frame_bytes
            for start in range(unseen, log.seek(0, os.SEEK_END), frame_bytes):
                log.seek(start)
                yield int.from_bytes(log.read(4))

    def _zero_gaps(self, pages: Iterable[int]) -> None:
        end_of_file = self._file.seek(0, os.SEEK_END)
        for offset in sorted((number - 1) * self._page_size for number in pages):
            if 0 < offset < end_of_file and offset != _LOCKED_BYTE:  # The first page holds only the schema.
                self._file.seek(offset)
                page = self._file.read(self._page_size)
                start, end = _gap_of(page)
                if page[start:end].strip(b"\0"):
                    self._file.seek(offset + start)
                    self._file.write(bytes(end - start))
        os.fsync(self._file.fileno())


def _gap_of(page: bytes) -> tuple[int, int]:
    """From the end of the pointers to its cells to the first cell. Empty for a page of any other kind."""
    if page[0] not in _HEADER_BYTES:
        return 0, 0
    cells, first_cell = struct.unpack_from(">HH", page, 3)
    return _HEADER_BYTES[page[0]] + 2 * cells, min(first_cell or len(page), len(page))


def _has_only_known_pages(database: sqlite3.Connection) -> bool:
    """Whether the file is as we create it. `auto_vacuum` would add pages that look like a table's."""
    is_logged = database.execute("PRAGMA journal_mode").fetchone()[0] == "wal"
    return is_logged and not _pragma(database, "auto_vacuum") and _pragma(database, "page_count") < _MOST_PAGES


def _connect(path: str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=_LOCK_WAIT_SECONDS, isolation_level=None)
    database.execute("PRAGMA wal_autocheckpoint = 0")
    return database


def _pragma(database: sqlite3.Connection, name: str) -> int:
    return int(database.execute(f"PRAGMA {name}").fetchone()[0])


if __name__ == "__main__":
    try:
        wipe(sys.argv[1])
    except (OSError, sqlite3.Error) as error:
        sys.exit(str(error))
