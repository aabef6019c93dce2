"""Starts a spool's sender, unless one is running. Standard library only."""

import os
import sys
from contextlib import suppress

from todoboard.client.locking import try_lock
from todoboard.client.spool import Spool

_children: list[int] = []


def wake_sender(spool: Spool) -> None:
    """Start the spool's sender in the background, unless one is running."""
    lock = try_lock(spool.lock_path)
    if lock is None:
        return
    # -P keeps the current folder, which an agent can write to, off the import path.
    command = [sys.executable, "-P", "-m", "todoboard.client.sender", spool.folder]
    try:
        _start_detached(command, lock, spool.log_path)
    finally:
        os.close(lock)


if sys.platform == "win32":

    def _start_detached(command: list[str], lock: int, log_path: str) -> None:
        """Windows cannot hand a lock over, so the sender takes it anew, and a second sender gives up."""
        import subprocess

        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        with open(log_path, "ab") as log:
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, creationflags=flags)

else:

    def _start_detached(command: list[str], lock: int, log_path: str) -> None:
        """The sender inherits the lock as its standard input, so no second one starts while it loads."""
        _reap()
        actions = [
            (os.POSIX_SPAWN_DUP2, lock, 0),
            (os.POSIX_SPAWN_OPEN, 1, log_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600),
            (os.POSIX_SPAWN_DUP2, 1, 2),
        ]
        try:  # Importing `subprocess` would take the hook past its time.
            _children.append(os.posix_spawn(command[0], command, os.environ, file_actions=actions, setsid=True))
        except NotImplementedError:  # This Python was built against a C library that lacks `setsid` here.
            import subprocess

            with open(log_path, "ab") as log:
                subprocess.Popen(command, stdin=lock, stdout=log, stderr=log, start_new_session=True)

    def _reap() -> None:
        """A long-lived agent would otherwise collect a zombie for every sender that went idle."""
        for child in _children[:]:
            with suppress(ChildProcessError):
                if os.waitpid(child, os.WNOHANG) == (0, 0):
                    continue
            _children.remove(child)
