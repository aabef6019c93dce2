"""Workers for work that would keep the server's own process busy. They start on demand, and end once all are idle."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from sessions.ingest.worker import Worker

T = TypeVar("T")

_IDLE_SECONDS = 5
# The server gets about three times a worker's share of a busy core. At a lower priority still, imports could time out.
_NICENESS = 5


class Pool:
    def __init__(self, size: int) -> None:
        self._threads = ThreadPoolExecutor(size, "pool")
        self._idle: list[Worker] = []
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    async def run(self, work: Callable[[], T]) -> T:
        """Call a function in a worker, where Django is set up. It and its result must be fit for `pickle`."""
        return await asyncio.wrap_future(self._threads.submit(self._run, work))

    def stop_idle_workers(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for worker in idle:
            worker.stop()

    def _run(self, work: Callable[[], T]) -> T:
        with self._lock:
            worker = self._idle.pop() if self._idle else Worker(_NICENESS)
        try:
            result = worker.run(work)
        except BaseException:
            worker.stop()
            raise
        with self._lock:
            self._idle.append(worker)
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(_IDLE_SECONDS, self.stop_idle_workers)
            self._timer.daemon = True
            self._timer.start()
        return result
