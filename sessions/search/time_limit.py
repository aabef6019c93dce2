"""Stops a search that the database is taking too long over."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import BadRequest
from django.db import DatabaseError, connection

SECONDS = 2.0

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
        timer = threading.Timer(
            self._seconds_left, driver.interrupt if connection.vendor == "sqlite" else driver.cancel
        )
        timer.start()
        try:
            yield
        except DatabaseError:
            if time.monotonic() < deadline:
                raise
            raise BadRequest(_TOO_SLOW) from None
        finally:
            self._seconds_left = deadline - time.monotonic()
            timer.cancel()
            timer.join()  # Or it might interrupt the next statement.
