"""Lets long work, such as a rebuild or an erasure, share its locks with agents and people.

On PostgreSQL, work that starts its next transaction at once can take a session's row again before the writer that
waited for it has woken. On SQLite the turnstile lets one writer in between two transactions, and a pause lets in all.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from django.db import connection, transaction

_BURST_SECONDS = 0.4
_PAUSE_SECONDS = 0.12


class _Turns:
    def __init__(self) -> None:
        # Or two pieces of work would fill each other's pauses.
        self._lock = threading.Lock()
        self._burst_began = self._last_ended = 0.0

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._lock:
            if self._last_ended - self._burst_began > _BURST_SECONDS:
                time.sleep(max(self._last_ended + _PAUSE_SECONDS - time.monotonic(), 0))
            if (now := time.monotonic()) >= self._last_ended + _PAUSE_SECONDS:
                self._burst_began = now
            try:
                yield
            finally:
                self._last_ended = time.monotonic()


_turns = _Turns()


def turn() -> AbstractContextManager[None]:
    """Hold it while writing, and others can write in the pauses between turns."""
    return nullcontext() if connection.in_atomic_block else _turns.take()


@contextmanager
def piece_of_work() -> Iterator[None]:
    """One of many short transactions, in a turn of its own."""
    with turn(), transaction.atomic():
        yield
