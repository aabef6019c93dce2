"""Which server runs on a data folder. It holds `server.lock` there for life, so a killed one leaves no false trace."""

import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Self

from filelock import FileLock

from todoboard.client import processes
from todoboard.client.errors import ClientError
from todoboard.client.folders import write_private
from todoboard.client.locking import is_locked, try_lock

STARTED_BY = "TODOBOARD_STARTED_BY"
"""The variable through which `serve --background` and the service tell their server how it was started."""

FOREGROUND, BACKGROUND, SERVICE = "foreground", "background", "service"

_STOP_SECONDS = 30
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class RunningServer:
    data: str
    url: str
    pid: int
    place: str
    """Where `pid` means something, since a container or another machine may share the folder."""
    started_by: str
    is_ready: bool = False

    def __str__(self) -> str:
        how = {BACKGROUND: " in the background", SERVICE: " as a service"}.get(self.started_by, "")
        return f"{self.url}{how} (process {self.pid})"

    @classmethod
    def claim(cls, data: Path, url: str) -> Self | None:
        """Make this process the folder's server until it exits. Returns None if another one is."""
        with _guard(data):
            if try_lock(str(data / "server.lock")) is None:
                return None
            # Removed, so that what this server starts does not take itself for the service.
            server = cls(str(data), url, os.getpid(), _place(), os.environ.pop(STARTED_BY, FOREGROUND))
            server._save()
        return server

    @classmethod
    def of(cls, data: Path) -> Self | None:
        """The server that runs on this folder, if any does."""
        if not (data / "server.lock").exists():
            return None
        with _guard(data):
            if not is_locked(str(data / "server.lock")):
                return None
            try:
                saved = json.loads((data / "server.json").read_bytes())
                return cls(**{field.name: saved[field.name] for field in fields(cls)})
            except (OSError, ValueError, LookupError, TypeError):
                raise ClientError(
                    f"A server runs on {data}, but its server.json is missing or damaged. End its process yourself."
                ) from None

    def announce_ready(self) -> None:
        replace(self, is_ready=True)._save()

    def stop(self) -> None:
        """Ask the server to finish its requests and exit, and wait until it has."""
        if self.place != _place():
            raise ClientError(f"The server on {self.data} runs on another machine or in a container. Stop it there.")
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGTERM)
        deadline = time.monotonic() + _STOP_SECONDS
        while (current := self.of(Path(self.data))) and current.pid == self.pid:
            if time.monotonic() > deadline:
                raise ClientError(f"Process {self.pid} has not ended after {_STOP_SECONDS} s. Wait, or kill it.")
            time.sleep(_POLL_SECONDS)

    def _save(self) -> None:
        write_private(Path(self.data, "server.json"), json.dumps(asdict(self)))


@contextmanager
def _guard(data: Path) -> Iterator[None]:
    """Keeps a look at the lock from failing a claim, and from pairing a new server's lock with an old one's id."""
    with FileLock(data / "server.json.lock"):
        yield


def _place() -> str:
    return "" if sys.platform == "win32" else processes.place()
