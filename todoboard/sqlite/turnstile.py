"""Keeps a busy writer from starving other threads and processes of SQLite's one write lock.

SQLite keeps no queue: whoever finds the lock taken sleeps and tries again, so a writer that never pauses always wins.
Here a writer holds the turnstile, a lock on a file beside the database, while it waits for SQLite's. The holder of
SQLite's lock must pass the turnstile before it writes again, and so comes second.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from todoboard.client.locking import wait_for_lock

# Far longer than SQLite's sleeps. With no limit, writers would add up their timeouts while the database stays locked.
_PATIENCE_SECONDS = 2


def lock_file(database: str | os.PathLike[str]) -> str:
    return f"{database}.lock"


@contextmanager
def turnstile(database: str | os.PathLike[str]) -> Iterator[None]:
    """Hold it around a statement that takes the write lock."""
    with ExitStack() as held:
        with suppress(OSError):  # Only fairness depends on it, so a write goes on without, as on a full disk.
            if (descriptor := wait_for_lock(lock_file(database), _PATIENCE_SECONDS)) is not None:
                held.callback(os.close, descriptor)
        yield
