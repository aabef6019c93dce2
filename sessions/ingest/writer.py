"""The one thread that writes events. Requests that arrive during a commit share the next one."""

import asyncio
import logging
import threading
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field

from django.db import InterfaceError, OperationalError, connection

from sessions import problems
from sessions.actions.log import Receipt, Submission, append
from sessions.models import ApiKey
from todoboard.events.limits import MAX_EVENTS, MIB

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Job:
    submission: Submission
    receipt: Future[Receipt] = field(default_factory=Future)


class Writer:
    def __init__(self, max_waiting: int = 2000, max_waiting_bytes: int = 64 * MIB) -> None:
        self.max_waiting = max_waiting
        self.max_waiting_bytes = max_waiting_bytes
        self._waiting: deque[_Job] = deque()
        self._waiting_bytes = 0
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    async def write(self, submission: Submission) -> Receipt:
        """Returns once the events are committed."""
        job = _Job(submission)
        job.receipt.set_running_or_notify_cancel()  # From here on, a client that hangs up cancels nothing.
        with self._changed:
            if len(self._waiting) >= self.max_waiting or self._waiting_bytes >= self.max_waiting_bytes:
                raise problems.unavailable("The write queue is full.")
            self._waiting.append(job)
            self._waiting_bytes += submission.size
            self._changed.notify()
            if self._thread is None:  # Daphne sends no lifespan events, so the first write starts it.
                self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
                self._thread.start()
        receipt = await asyncio.wrap_future(job.receipt)
        if receipt.key_revoked:
            raise problems.unknown_key(ApiKey.Scope.WRITE)
        return receipt

    def _run(self) -> None:
        while True:
            self._commit(self._next_group())

    def _next_group(self) -> list[_Job]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            group, events = [], 0
            while self._waiting and events < MAX_EVENTS:
                group.append(job := self._waiting.popleft())
                events += len(job.submission.events)
                self._waiting_bytes -= job.submission.size
            return group

    def _commit(self, group: list[_Job], *, project: bool = True) -> None:
        try:
            receipts = append([job.submission for job in group], project=project)
        except (OperationalError, InterfaceError) as error:
            logger.error("The database refused a write: %s", error)
            connection.close()
            for job in group:
                job.receipt.set_exception(problems.unavailable("The database cannot take writes."))
        except Exception as error:
            # A fault of ours. Keep it from other requests, and then from the log.
            if len(group) > 1:
                for job in group:
                    self._commit([job])
            elif project:
                logger.exception("Could not project a write. It is logged, and the next start will try again.")
                self._commit(group, project=False)
            else:
                group[0].receipt.set_exception(error)
        else:
            for job, receipt in zip(group, receipts, strict=True):
                job.receipt.set_result(receipt)


writer = Writer()
