"""Keeps a busy thread from starving the others of SQLite's one write lock.

SQLite keeps no queue: whoever finds the lock taken sleeps and tries again, so a thread that writes without a pause
always wins. Here a thread holds the turnstile while it waits for the lock. The lock's holder must pass the turnstile
before it writes again, and so comes second. Other processes are not covered.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Far longer than SQLite's sleeps. With no limit, threads would add up their timeouts while the database stays locked.
_PATIENCE_SECONDS = 2

_lock = threading.Lock()


@contextmanager
def turnstile() -> Iterator[None]:
    """Hold it around a statement that takes the write lock."""
    is_held = _lock.acquire(timeout=_PATIENCE_SECONDS)
    try:
        yield
    finally:
        if is_held:
            _lock.release()


def let_waiting_thread_in() -> None:
    """Call it before asking another process to write."""
    with turnstile():
        pass
