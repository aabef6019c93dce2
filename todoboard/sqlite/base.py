"""Django's SQLite engine, with quicker placeholders and with writers that take turns."""

from typing import Any

from django.db.backends.sqlite3 import base

from todoboard.sqlite.turnstile import turnstile

_TAKES_THE_WRITE_LOCK = ("BEGIN", "INSERT", "UPDATE", "DELETE", "PRAGMA wal_checkpoint(TRUNCATE)")


class _Cursor(base.SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: list[str] | None = None) -> str:
        """A bulk insert has thousands of placeholders, and Django's regular expression took half as long as it ran."""
        if param_names is None and "%%" not in query:
            return query.replace("%s", "?")
        return str(super().convert_query(query, param_names=param_names))  # type: ignore[misc]


class _FairCursor(_Cursor):
    database: str

    def execute(self, query: str, params: Any = None) -> Any:
        if self.connection.in_transaction or not query.startswith(_TAKES_THE_WRITE_LOCK):
            return super().execute(query, params)
        with turnstile(self.database):
            return super().execute(query, params)


class DatabaseWrapper(base.DatabaseWrapper):
    def create_cursor(self, name: str | None = None) -> Any:
        if not self.settings_dict["OPTIONS"].get("transaction_mode"):  # A scratch database, which has a single user.
            return self.connection.cursor(factory=_Cursor)
        cursor = self.connection.cursor(factory=_FairCursor)
        cursor.database = self.settings_dict["NAME"]
        return cursor
