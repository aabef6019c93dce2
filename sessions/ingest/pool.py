"""Worker processes for work that would keep the server's own process busy.

One starts when there is work for it. It ends when its input closes: once the pool has been idle for a while, or when
the server ends, even if that was killed. `ProcessPoolExecutor` does neither, and keeps a helper process for good.
"""

import asyncio
import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

T = TypeVar("T")

_IDLE_SECONDS = 5
# Nearly all that a job makes lives until its end, and is then freed without the collector.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class WorkerDiedError(Exception):
    """A worker ended without an answer."""


class Pool:
    def __init__(self, size: int) -> None:
        self._threads = ThreadPoolExecutor(size, "pool")
        self._idle: list[_Worker] = []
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
            worker = self._idle.pop() if self._idle else _Worker()
        try:
            result: T = worker.run(work)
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


class _Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # The server counts for it, or each worker would leave files of metrics behind.
            env={name: value for name, value in os.environ.items() if name != "PROMETHEUS_MULTIPROC_DIR"},
            start_new_session=True,  # Ctrl+C reaches the server alone, which answers the requests in flight first.
        )
        self._jobs, self._results = cast("tuple[IO[bytes], IO[bytes]]", (self._process.stdin, self._process.stdout))

    def run(self, work: Callable[[], Any]) -> Any:
        try:
            _send(work, self._jobs)
            return pickle.load(self._results)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise WorkerDiedError(f"status {self.stop()}") from None

    def stop(self) -> int:
        for pipe in (self._jobs, self._results):
            with suppress(OSError):
                pipe.close()
        return self._process.wait()


def _send(value: object, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _work(jobs: IO[bytes], results: IO[bytes]) -> None:
    import django

    gc.disable()
    django.setup()
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    gc.enable()
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):  # The server has gone, or has no more work.
        while True:
            _send(pickle.load(jobs)(), results)


if __name__ == "__main__":
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    _work(sys.stdin.buffer, output)
    os._exit(0)  # Nothing is left to save, and freeing every object would take as long as a job.
