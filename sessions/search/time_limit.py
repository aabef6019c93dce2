"""Stops a search that the database is taking too long over."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from django.core.exceptions import BadRequest
from django.db import DatabaseError, connection

SECONDS = 2.0
_LOOK_EVERY_SECONDS = 0.1

_TOO_SLOW = "This search takes too long. Use fewer or rarer words, a longer prefix, or a filter such as a date."


class TimeLimit:
    """The time that one search's statements have between them."""

    def __init__(self) -> None:
        self._seconds_left = SECONDS

    @contextmanager
    def enforced(self) -> Iterator[None]:
        """Interrupt the statement that is running when the time is up, and answer 400."""
        if self._seconds_left <= 0:
            raise BadRequest(_TOO_SLOW)
        connection.ensure_connection()
        driver, deadline = connection.connection, time.monotonic() + self._seconds_left
        try:
            with _watchdog.watching(driver.interrupt if connection.vendor == "sqlite" else driver.cancel, deadline):
                yield
        except DatabaseError:
            if time.monotonic() < deadline:
                raise
            raise BadRequest(_TOO_SLOW) from None
        finally:
            self._seconds_left = deadline - time.monotonic()


class _Watchdog:
    """One thread for all searches. A timer for each statement would cost as much as a search for a rare word."""

    def __init__(self) -> None:
        self._deadlines: dict[Callable[[], None], float] = {}
        self._lock = threading.Lock()  # Held while interrupting, which could otherwise hit the next statement.
        self._is_on_watch = False

    @contextmanager
    def watching(self, interrupt: Callable[[], None], deadline: float) -> Iterator[None]:
        with self._lock:
            if not self._is_on_watch:
                threading.Thread(target=self._watch, name="search-watchdog", daemon=True).start()
                self._is_on_watch = True
            self._deadlines[interrupt] = deadline
        try:
            yield
        finally:
            with self._lock:
                del self._deadlines[interrupt]

    def _watch(self) -> None:
        """Ends once it finds nothing to watch."""
        while True:
            time.sleep(_LOOK_EVERY_SECONDS)
            with self._lock:
                if not self._deadlines:
                    self._is_on_watch = False
                    return
                for interrupt, deadline in self._deadlines.items():
                    if deadline <= time.monotonic():
                        with suppress(Exception):  # A lost connection fails its statement anyway.
                            interrupt()


_watchdog = _Watchdog()
