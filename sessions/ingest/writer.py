"""The one thread that writes events. Requests that arrive during a commit share the next one."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db import IntegrityError, InterfaceError, OperationalError, connection

from sessions import metrics, problems
from sessions.actions.log import Receipt, Submission, append
from sessions.ingest.commit_process import CommitProcess
from sessions.models import ApiKey
from sessions.problems import Problem
from todoboard.events.limits import MIB

logger = logging.getLogger(__name__)

T = TypeVar("T")

_LIVE_EVENTS = 50
_LIVE_BYTES = MIB // 4
_EVENTS_PER_GROUP = 1000
_ATTEMPTS = 3


@dataclass(frozen=True, slots=True)
class _Job:
    work: Submission | Callable[[], Any]
    size: int
    result: asyncio.Future[Any]


_Results = Mapping[asyncio.Future[Any], object]
"""An exception among them is raised in its request."""


class Writer:
    """Live requests and bulky ones take turns, so that an import delays an agent by one commit at most."""

    def __init__(self, max_waiting: int = 2000, max_waiting_bytes: int = 64 * MIB) -> None:
        self.max_waiting = max_waiting
        self.max_waiting_bytes = max_waiting_bytes
        self.process: CommitProcess | None = None
        """Where live requests are committed while they are many. A server with several cores sets it."""
        self._live: deque[_Job] = deque()
        self._bulky: deque[_Job] = deque()
        self._waiting_bytes = 0
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    async def write(self, submission: Submission) -> Receipt:
        """Returns once the events are committed."""
        is_live = len(submission.events) <= _LIVE_EVENTS and submission.size <= _LIVE_BYTES
        receipt: Receipt = await self._enqueue(submission, submission.size, self._live if is_live else self._bulky)
        if receipt.key_revoked:
            raise problems.unknown_key(ApiKey.Scope.WRITE)
        return receipt

    async def run(self, action: Callable[[], T], *, size: int = 0) -> T:
        """Run a transaction of its own between commits, so that it never fights them for SQLite's lock.

        `size` is about how many bytes it writes, if they are many.
        """
        result: T = await self._enqueue(action, size, self._live if size <= _LIVE_BYTES else self._bulky)
        return result

    @property
    def _waiting(self) -> int:
        return len(self._live) + len(self._bulky)

    def _enqueue(self, work: Submission | Callable[[], Any], size: int, lane: deque[_Job]) -> asyncio.Future[Any]:
        """From here on the work is done, even if its client hangs up."""
        job = _Job(work, size, asyncio.get_running_loop().create_future())
        with self._changed:
            if self._waiting >= self.max_waiting or self._waiting_bytes >= self.max_waiting_bytes:
                metrics.WRITES_TURNED_AWAY.labels("queue").inc()
                raise problems.unavailable("The write queue is full.")
            lane.append(job)
            self._waiting_bytes += job.size
            metrics.QUEUE_DEPTH.set(self._waiting)
            self._changed.notify()
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="writer", daemon=True)
                self._thread.start()
        return job.result

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting, self.process.linger_seconds if self.process else None)
            _do(self._take(self._live, most_events=_EVENTS_PER_GROUP), self.process)
            _do(self._take(self._bulky, most_events=1))
            if self.process:
                self.process.stop_unless_needed()

    def _take(self, lane: deque[_Job], most_events: int) -> list[_Job]:
        jobs, events = [], 0
        with self._changed:
            while lane and events < most_events:
                jobs.append(job := lane.popleft())
                events += len(job.work.events) if isinstance(job.work, Submission) else _LIVE_EVENTS
                self._waiting_bytes -= job.size
            metrics.QUEUE_DEPTH.set(self._waiting)
        return jobs


def _do(jobs: list[_Job], process: CommitProcess | None = None) -> None:
    if group := {job.result: job.work for job in jobs if isinstance(job.work, Submission)}:
        _answer(dict(zip(group, _commit(list(group.values()), process), strict=True)))
    for job in jobs:
        if callable(job.work):
            try:
                _answer({job.result: _transact(job.work)})
            except Exception as error:
                _answer({job.result: error})


def _commit(
    group: list[Submission], process: CommitProcess | None = None, *, project: bool = True
) -> Sequence[Receipt | Exception]:
    try:
        receipts = _transact(lambda: (process and process.append(group)) or append(group, project=project))
    except Problem as problem:
        return [problem] * len(group)
    except Exception as error:
        # A bug of ours. Retry each request alone, and then log the one that fails without projecting it.
        if len(group) > 1:
            return [result for submission in group for result in _commit([submission])]
        if not project:
            return [error]
        logger.exception("Could not project a write. It is logged, and its sessions will be rebuilt.")
        return _commit(group, project=False)
    metrics.EVENTS.inc(sum(receipt.accepted for receipt in receipts))
    return receipts


def _answer(results: _Results) -> None:
    """Wakes the event loop once for all, since each waking costs a system call and a wait for the interpreter."""
    for loop in {future.get_loop() for future in results}:
        own = {future: result for future, result in results.items() if future.get_loop() is loop}
        with suppress(RuntimeError):  # It has closed.
            loop.call_soon_threadsafe(_resolve, own)


def _resolve(results: _Results) -> None:
    for future, result in results.items():
        if future.cancelled():
            continue
        if isinstance(result, Exception):
            future.set_exception(result)
        else:
            future.set_result(result)


def _transact(action: Callable[[], T], attempts: int = _ATTEMPTS) -> T:
    try:
        with metrics.COMMIT_SECONDS.time():
            return action()
    except (IntegrityError, OperationalError, InterfaceError) as error:
        connection.close()
        # The driver's name for it, such as SQLITE_FULL. Its message could quote a payload.
        cause = getattr(error.__cause__, "sqlite_errorname", type(error.__cause__).__name__)
        # Another process created the same session first, or the two locked each other. Rolling back settled it.
        if attempts > 1 and (isinstance(error, IntegrityError) or cause == "DeadlockDetected"):
            return _transact(action, attempts - 1)
        if isinstance(error, IntegrityError) or cause == "SQLITE_ERROR":
            raise  # The statement's fault, which waiting will not cure.
        logger.error("The database refused a write: %s", cause)
        metrics.WRITES_TURNED_AWAY.labels("database").inc()
        raise problems.unavailable("The database cannot take writes.") from None


writer = Writer()
