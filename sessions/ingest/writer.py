"""The one thread that writes events. Requests that arrive during a commit share the next one."""

import asyncio
import logging
import threading
from collections import deque
from concurrent.futures import Future
from dataclasses import dataclass, field

from django.db import IntegrityError, InterfaceError, OperationalError, connection

from sessions import metrics, problems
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
                metrics.WRITES_TURNED_AWAY.labels("queue").inc()
                raise problems.unavailable("The write queue is full.")
            self._waiting.append(job)
            self._waiting_bytes += submission.size
            metrics.QUEUE_DEPTH.set(len(self._waiting))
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
            metrics.QUEUE_DEPTH.set(len(self._waiting))
            return group

    def _commit(self, group: list[_Job], *, project: bool = True) -> None:
        try:
            receipts = _append([job.submission for job in group], project=project)
        except (OperationalError, InterfaceError) as error:
            logger.error("The database refused a write: %s", _cause(error))
            metrics.WRITES_TURNED_AWAY.labels("database").inc(len(group))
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


def _append(submissions: list[Submission], *, project: bool, attempts: int = 3) -> list[Receipt]:
    try:
        with metrics.COMMIT_SECONDS.time():
            receipts = append(submissions, project=project)
    except (IntegrityError, OperationalError, InterfaceError) as error:
        connection.close()
        # Another process created the same session first, or the two locked each other. Rolling back settled it.
        if attempts > 1 and (isinstance(error, IntegrityError) or _cause(error) == "DeadlockDetected"):
            return _append(submissions, project=project, attempts=attempts - 1)
        raise
    metrics.EVENTS.inc(sum(receipt.accepted for receipt in receipts))
    return receipts


def _cause(error: Exception) -> str:
    """The driver's name for what went wrong, such as SQLITE_FULL. Its message could quote a payload."""
    return getattr(error.__cause__, "sqlite_errorname", type(error.__cause__).__name__)


writer = Writer()
