"""Online backup of the SQLite database."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

_STEPS_BETWEEN_SIGNALS = 10_000


def copy_database(source: Path, target: Path) -> None:
    """Copy SQLite's file as it stands at one moment, while writers go on. `target` appears whole or not at all.

    A copy that is killed leaves `TARGET.partial`, in plain sight, and the next one to that target removes it.
    """
    draft = target.with_name(f"{target.name}.partial")
    _remove(draft)
    descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        _vacuum_into(source, draft)
        os.fsync(descriptor)
        draft.replace(target)
    finally:
        os.close(descriptor)
        _remove(draft)


def _vacuum_into(source: Path, draft: Path) -> None:
    with closing(sqlite3.connect(source, timeout=30)) as database:
        # Python handles a signal only when it gets to run. SQLite turns the handler's exception into an interrupt.
        database.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)
        try:
            # Unlike the backup API, this leaves out free pages, where erased text could linger.
            database.execute("VACUUM INTO ?", [str(draft)])
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from None
            raise


def _remove(draft: Path) -> None:
    for path in (draft, Path(f"{draft}-journal")):
        path.unlink(missing_ok=True)
