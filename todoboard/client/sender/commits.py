"""Runs the commit tracker in a thread of the sender, so that a slow git never holds back a live event."""

import logging
import os
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from queue import Empty, SimpleQueue

from todoboard.client.spool import Spool
from todoboard.events.types import RawEvent

logger = logging.getLogger("todoboard")

_LOOK_SECONDS = 1
_CLOSING_SECONDS = 5


class Commits:
    """Links commits to the sessions whose events it is shown. The links go into the spool like any other event."""

    def __init__(self, spool: Spool) -> None:
        self.last_uncommitted_edit = float("-inf")
        """In seconds since the epoch."""
        self._spool = spool
        self._events: SimpleQueue[Sequence[RawEvent]] = SimpleQueue()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="commits", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def observe(self, events: Sequence[RawEvent]) -> None:
        """Show it events that have been delivered, before their record leaves the spool."""
        if self._thread.is_alive():
            self._events.put(events)

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_CLOSING_SECONDS)

    def _run(self) -> None:
        # The shell parser and the tables of checks are slow to load, and the first events should not wait for that.
        if self._closing.wait(_LOOK_SECONDS / 2) and self._events.empty():
            return
        from todoboard.client.commits.tracker import Tracker

        tracker, is_last_look, fault = Tracker(self._spool), False, ""
        while True:
            try:
                known_until = self._known_until()
                with suppress(Empty):
                    while True:
                        tracker.observe(self._events.get_nowait())
                tracker.look(known_until)
                edited_at = tracker.last_uncommitted_edit
                self.last_uncommitted_edit = edited_at.timestamp() if edited_at else float("-inf")
            except Exception as error:  # A fault here must not end the linking of other commits.
                if repr(error) != fault:
                    logger.exception("Could not link commits.")
                fault = repr(error)
            if is_last_look:
                return
            is_last_look = self._closing.wait(_LOOK_SECONDS)

    def _known_until(self) -> datetime:
        """Events from the oldest undelivered record on have not been observed yet."""
        seconds = time.time()
        for name in self._spool.records()[:1]:
            with suppress(OSError):
                seconds = min(seconds, os.path.getmtime(self._spool.path(name)))
        return datetime.fromtimestamp(seconds, UTC)
