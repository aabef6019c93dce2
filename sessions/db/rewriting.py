"""Takes deleted rows out of SQLite's files, in little memory and without turning writers away."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

from sessions.db.turns import turn

_CHECKPOINT_TRIES = 10
_CHECKPOINT_WAIT_MS = 200
_CACHED_PAGES = 500

is_rewriting = threading.Event()
"""Set while this process rewrites the file. A writer that runs out of time meanwhile should go on waiting."""


def rewrite_file() -> None:
    """Free pages are zeroed as they are freed, but a page's unused middle can keep a row that has moved."""
    # SQLite first builds the new file in its temporary store, which for all other work is memory.
    with turn(), _pragmas(temp_store=1, cache_spill=_CACHED_PAGES), connection.cursor() as cursor:
        is_rewriting.set()
        try:
            cursor.execute("VACUUM")
        finally:
            is_rewriting.clear()


def empty_write_ahead_log() -> bool:
    """False if a reader, such as a backup, is in the way. Writers wait while SQLite does, so it waits only briefly."""
    with _pragmas(busy_timeout=_CHECKPOINT_WAIT_MS), connection.cursor() as cursor:
        for _ in range(_CHECKPOINT_TRIES):
            cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")  # Does the copying, and holds up nobody.
            if not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                return True
            time.sleep(_CHECKPOINT_WAIT_MS / 1000)
    return False


@contextmanager
def _pragmas(**values: int) -> Iterator[None]:
    with connection.cursor() as cursor:
        before = {name: cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in values}
        try:
            for name, value in values.items():
                cursor.execute(f"PRAGMA {name} = {value:d}")
            yield
        finally:
            for name, value in before.items():
                cursor.execute(f"PRAGMA {name} = {value:d}")
