"""Online backup of the SQLite database."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path


def copy_database(source: Path, target: Path) -> None:
    """Copy SQLite's file as it stands at one moment, while writers go on. `target` appears whole or not at all."""
    descriptor, draft = tempfile.mkstemp(prefix=f".{target.name}.", dir=target.parent)  # Readable by its owner alone.
    try:
        with closing(sqlite3.connect(source, timeout=30)) as database:
            # Unlike the backup API, this leaves out free pages, where erased text could linger.
            database.execute("VACUUM INTO ?", [draft])
        os.fsync(descriptor)
        Path(draft).replace(target)
    finally:
        os.close(descriptor)
        Path(draft).unlink(missing_ok=True)
