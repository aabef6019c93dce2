"""Commits the writer's groups in a worker while requests are many, so that serving and writing have a core each.

A quiet server starts no second process, and whatever goes wrong in it is left for the writer to do itself.
"""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial, reduce
from operator import or_
from typing import Any

from sessions import metrics
from sessions.actions.log import Receipt, Submission, append
from sessions.ingest.worker import Worker, WorkerDiedError
from sessions.signals import Changes, committed

logger = logging.getLogger(__name__)


class CommitProcess:
    """Only the writer's thread may call it."""

    def __init__(self, busy_rate: int = 100, linger_seconds: float = 30) -> None:
        """The worker starts at `busy_rate` requests in a second, and lingers after the last such second."""
        self._busy_rate, self.linger_seconds = busy_rate, linger_seconds
        self._second = self._requests = 0
        self._needed_until = self._paused_until = 0.0
        self._starter = ThreadPoolExecutor(1, "commit-process")
        self._worker: Future[Worker] | None = None

    def append(self, submissions: Sequence[Submission]) -> list[Receipt] | None:
        """Returns once they are committed, or None if the caller must commit them."""
        self._follow_load(len(submissions))
        # An event without an id would be stored twice if the worker died just after its commit.
        if not (self._worker and self._worker.done() and all(all(each.source_ids) for each in submissions)):
            return None
        try:
            done = self._worker.result().run(partial(_append, submissions))
        except (WorkerDiedError, OSError) as error:
            logger.error("The process that commits has failed (%s). The server commits by itself for now.", error)
            committed.send_robust(Changes, changes=Changes(unknown=True))
            done = None
        if done is None:
            self._needed_until, self._paused_until = 0.0, time.monotonic() + self.linger_seconds
            self.stop_unless_needed()
            return None
        receipts, changes = done
        committed.send_robust(Changes, changes=changes)
        metrics.COMMITS_BY_PROCESS.inc()
        return receipts

    def stop_unless_needed(self) -> None:
        if self._worker and time.monotonic() >= self._needed_until:
            self._starter.submit(_stop, self._worker)
            self._worker = None

    def _follow_load(self, requests: int) -> None:
        now = time.monotonic()
        if int(now) != self._second:
            self._second, self._requests = int(now), 0
        self._requests += requests
        if self._requests >= self._busy_rate and now >= self._paused_until:
            self._needed_until = now + self.linger_seconds
            self._worker = self._worker or self._starter.submit(_start)
        else:
            self.stop_unless_needed()


def _start() -> Worker:
    worker = Worker()
    worker.run(partial(_append, []))  # Loads the code, so that no request waits for that.
    return worker


def _stop(starting: Future[Worker]) -> None:
    starting.result().stop()


def _append(submissions: Sequence[Submission]) -> tuple[list[Receipt], Changes] | None:
    """Runs in the worker. It gives None after any fault, since the writer knows how to handle each."""
    announced: list[Changes] = []

    def note(changes: Changes, **signal: Any) -> None:
        announced.append(changes)

    committed.connect(note)
    try:
        return append(submissions), reduce(or_, announced, Changes())
    except Exception:
        logger.exception("The process that commits could not store a group. The server tries it instead.")
        return None
    finally:
        committed.disconnect(note)
