"""A lock that the system releases when its holder dies. Standard library only."""

import os
import sys
import time

_RETRY_SECONDS = 0.02


def try_lock(path: str) -> int | None:
    """Take the lock without waiting. Returns the descriptor that holds it until closed, or None if it is taken."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        os.close(descriptor)
        return None
    return descriptor


def wait_for_lock(path: str, seconds: float) -> int | None:
    """Like `try_lock`, but keep trying for this long."""
    deadline = time.monotonic() + seconds
    while (descriptor := try_lock(path)) is None and time.monotonic() < deadline:
        time.sleep(_RETRY_SECONDS)
    return descriptor


def is_locked(path: str) -> bool:
    """Whether the lock is held. Finding out takes it for a moment, which can fail another's `try_lock`."""
    if (descriptor := try_lock(path)) is None:
        return True
    os.close(descriptor)
    return False
