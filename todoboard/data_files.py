"""The data folder's secret and SQLite file: making them, and telling when one is damaged."""

import secrets
import sqlite3
import string
import sys
from contextlib import closing
from pathlib import Path

from filelock import BaseFileLock

from todoboard.client.folders import write_private

_BLANKS = string.whitespace + "\0"  # A power failure can leave a file full of zeros.
_CURE = "Stop the server, move that file and its -wal and -shm files away, and put a backup in its place."


class EmptyDatabaseError(Exception):
    pass


def secret_key(path: Path, lock: BaseFileLock) -> str:
    """The key in the file, which is made if it is missing or empty."""
    if key := _read_key(path):
        return key
    with lock:
        if not _read_key(path):
            if path.exists():
                print(f"Warning: {path} was empty. It has a new key now, so everyone signs in again.", file=sys.stderr)
            write_private(path, secrets.token_urlsafe(50))
    return _read_key(path)


def require_database(path: Path, lock: BaseFileLock) -> None:
    """Make SQLite's file if it is missing, and refuse an empty one, which SQLite would take for a new database."""
    if path.exists() and path.stat().st_size:
        path.touch()  # So that a read-only folder shows early.
        return
    with lock:
        if not path.exists():
            path.touch(mode=0o600)
            with closing(sqlite3.connect(path)) as database:
                database.execute("PRAGMA journal_mode=WAL")  # This writes a header, so ours is never empty.
        elif not path.stat().st_size:
            raise EmptyDatabaseError(
                f"The database {path} is empty, as after a failed copy or a full disk. "
                "Put a backup in its place, or delete it to start a new installation."
            )


def is_damage(error: BaseException) -> bool:
    """Whether an error of SQLite's, or Django's wrapping of one, says that the file is damaged."""
    code = getattr(error.__cause__ or error, "sqlite_errorcode", 0)
    return code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def describe_damage(path: Path, fault: str) -> str:
    rescue = "With no backup, `todoboard export --all` may still read the logs, for `restore` in a new data folder."
    return f"The database {path} is damaged ({' '.join(fault.split())[:200]}). {_CURE} {rescue}"


def _read_key(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip(_BLANKS)
    except FileNotFoundError:
        return ""
