"""Takes what is left of deleted rows out of SQLite's files, without holding up writers."""

import subprocess
import sys
import time

from django.db import OperationalError, connection

from todoboard.sqlite import wiping

_CHECKPOINT_TRIES = 10
_CHECKPOINT_WAIT_MS = 200


def wipe() -> None:
    """Raises `OperationalError` if that must wait, as it must for a reader such as a backup."""
    # First of all too, or the file would be read in vain every minute for as long as a reader stays.
    _empty_write_ahead_log()
    command = [sys.executable, "-P", "-m", wiping.__name__, connection.settings_dict["NAME"]]
    if (done := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
        raise OperationalError(done.stderr.strip() or f"The wiping ended with status {done.returncode}")
    _empty_write_ahead_log()


def _empty_write_ahead_log() -> None:
    """Writers wait while SQLite waits for readers, so it does that only briefly."""
    with connection.cursor() as cursor:
        [usual_wait] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {_CHECKPOINT_WAIT_MS:d}")
        try:
            for _ in range(_CHECKPOINT_TRIES):
                cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")  # Does the copying, and holds up nobody.
                if not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return
                time.sleep(_CHECKPOINT_WAIT_MS / 1000)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_wait:d}")
    raise OperationalError("The write-ahead log is in use")
