"""A process that runs functions for the server, with Django set up.

It ends when its input closes, so also when the server ends, even if that was killed. `ProcessPoolExecutor`'s do not,
and it keeps a helper process for good.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import IO, TypeVar, cast

T = TypeVar("T")

# Nearly all that a job makes lives until its end, and is then freed without the collector.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class WorkerDiedError(Exception):
    """A worker ended without an answer."""


class Worker:
    def __init__(self, niceness: int = 0) -> None:
        """`niceness` is how far its priority lies below the server's."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(niceness)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # The server counts for it, or each worker would leave files of metrics behind.
            env={name: value for name, value in os.environ.items() if name != "PROMETHEUS_MULTIPROC_DIR"},
            # Ctrl+C reaches the server alone, which answers the requests in flight first. A new session would do
            # that too, but Linux gives each session an equal share of the CPU, whatever its processes' priority.
            process_group=0,
        )
        self._jobs, self._results = cast("tuple[IO[bytes], IO[bytes]]", (self._process.stdin, self._process.stdout))

    def run(self, work: Callable[[], T]) -> T:
        """The function and its result must be fit for `pickle`. An exception ends the worker."""
        try:
            _send(work, self._jobs)
            return cast("T", pickle.load(self._results))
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
    if sys.platform != "win32":
        os.nice(int(sys.argv[1]))
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # Or a terminal may suspend it for writing a log line.
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    _work(sys.stdin.buffer, output)
    os._exit(0)  # Nothing is left to save, and freeing every object would take as long as a job.
