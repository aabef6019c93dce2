"""Starts a server that outlives its terminal."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from todoboard.client.connection import own_arguments
from todoboard.client.errors import ClientError
from todoboard.client.running_server import BACKGROUND, STARTED_BY, RunningServer

_POLL_SECONDS = 0.05


def log_of(data: Path) -> Path:
    return data / "serve.log"


def start_in_background(data: Path, options: Sequence[str]) -> str:
    """Run `serve` detached, and return what it printed until it was ready. Raises `ClientError` if it exits."""
    log = log_of(data)
    if log.exists():  # The last run's log may say why it ended.
        log.replace(log.with_suffix(".log.1"))
    with open(log, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as output:
        server = subprocess.Popen(
            [*own_arguments(), "serve", *options],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=data,  # The current folder may be deleted, or be on a drive that is ejected.
            env={**os.environ, "TODOBOARD_DATA": str(data), STARTED_BY: BACKGROUND},
            start_new_session=True,
            creationflags=_without_console(),
        )
    while server.poll() is None:
        if (running := RunningServer.of(data)) and running.is_ready:
            return log.read_text(errors="replace")
        time.sleep(_POLL_SECONDS)
    printed = log.read_text(errors="replace").strip().removeprefix("Error: ")
    raise ClientError(printed or f"The server ended with status {server.returncode} before it was ready.")


def _without_console() -> int:
    if sys.platform == "win32":
        return subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    return 0
