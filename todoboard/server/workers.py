"""A supervisor that runs several server processes on one listening socket."""

import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from prometheus_client import multiprocess

from todoboard.client.locking import is_locked, try_lock

logger = logging.getLogger(__name__)

_CHECK_EVERY_SECONDS = 0.5


def supervise(listener: socket.socket, count: int, data: Path) -> None:
    """Keep `count` workers running until SIGTERM or SIGINT, then let each drain."""
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    with _metrics_folder(data) as metrics_folder:
        workers = [_start(listener, metrics_folder) for _ in range(count)]
        while not stopping.wait(_CHECK_EVERY_SECONDS):
            for position, worker in enumerate(workers):
                if worker.poll() is not None:
                    logger.error("Worker %d ended with status %d. Starting another.", worker.pid, worker.returncode)
                    multiprocess.mark_process_dead(worker.pid, metrics_folder)  # type: ignore[no-untyped-call]
                    workers[position] = _start(listener, metrics_folder)
        listener.close()
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.wait()


@contextmanager
def _metrics_folder(data: Path) -> Iterator[str]:
    """A folder for the workers' counts, locked while it is in use. Those of killed servers are removed here."""
    parent = data / "metrics"
    parent.mkdir(exist_ok=True)
    with FileLock(data / "metrics.lock"):
        for folder in parent.glob("*/"):
            with suppress(FileNotFoundError):
                if not is_locked(str(folder / "in-use")):
                    shutil.rmtree(folder)
        own = tempfile.TemporaryDirectory(dir=parent)
        try_lock(os.path.join(own.name, "in-use"))
    with own as name:
        yield name


def _start(listener: socket.socket, metrics_folder: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
        stdin=subprocess.PIPE,
        pass_fds=[listener.fileno()],
        env={**os.environ, "PROMETHEUS_MULTIPROC_DIR": metrics_folder},
        start_new_session=True,  # Ctrl+C reaches the supervisor alone, which passes it on once.
    )


def _work(listener: socket.socket) -> None:
    from todoboard.asgi import application
    from todoboard.server.daphne import Server

    threading.Thread(target=_stop_when_orphaned, daemon=True).start()
    Server(application, listener=listener).run()


def _stop_when_orphaned() -> None:
    os.read(sys.stdin.fileno(), 1)  # Returns when the supervisor's end closes, even if it was killed.
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    _work(socket.socket(fileno=int(sys.argv[1])))
