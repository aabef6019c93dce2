"""Remembers how much of each file a server has stored. Losing this only means sending again."""

import hashlib
import json
import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from todoboard.client.folders import client_folder
from todoboard.sources.files.position import Position

# In the name, so that releases with different layouts leave each other's file alone.
_FILE_NAME = "history-1.sqlite3"


class Progress:
    """The saved positions, shared by all of this user's imports and senders. `destination` keeps servers apart."""

    def __init__(self, destination: str) -> None:
        self._destination = hashlib.sha256(destination.encode()).hexdigest()[:32]
        try:
            self._database = _open_saved()
        except (OSError, sqlite3.Error):  # No home, or no room.
            self._database = _open(":memory:")
        self._unsaved: dict[Path, Position] = {}

    def close(self) -> None:
        self._database.close()

    def load(self, path: Path) -> Position | None:
        if path in self._unsaved:
            return self._unsaved[path]
        with suppress(sqlite3.Error, ValidationError):
            query = "SELECT position FROM progress WHERE destination = ? AND path = ?"
            for (saved,) in self._database.execute(query, self._key(path)).fetchall():
                return Position.model_validate(json.loads(saved))
        return None

    def save(self, path: Path, position: Position) -> None:
        saved = json.dumps(position.model_dump(), default=str)
        try:
            self._database.execute("REPLACE INTO progress VALUES (?, ?, ?)", (*self._key(path), saved))
            self._unsaved.pop(path, None)
        except sqlite3.Error:
            self._unsaved[path] = position

    def _key(self, path: Path) -> tuple[str, bytes]:
        return self._destination, os.fsencode(os.path.abspath(path))


def _open_saved() -> sqlite3.Connection:
    path = Path(client_folder(), _FILE_NAME)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    try:
        return _open(path)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:  # Damaged.
        path.write_bytes(b"")
        return _open(path)


def _open(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=10, isolation_level=None, check_same_thread=False)
    database.executescript(
        "PRAGMA synchronous = OFF;"
        "CREATE TABLE IF NOT EXISTS progress (destination, path, position, PRIMARY KEY (destination, path));"
    )
    return database
