"""Django's SQLite engine, with quicker placeholders and with writers that take turns."""

from typing import Any

from django.db.backends.sqlite3 import base

from todoboard.sqlite.turnstile import turnstile

_TAKES_THE_WRITE_LOCK = ("BEGIN", "INSERT", "UPDATE", "DELETE")


class _Cursor(base.SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: list[str] | None = None) -> str:
        """A bulk insert has thousands of placeholders, and Django's regular expression took half as long as it ran."""
        if param_names is None and "%%" not in query:
            return query.replace("%s", "?")
        return str(super().convert_query(query, param_names=param_names))  # type: ignore[misc]


class _FairCursor(_Cursor):
    def execute(self, query: str, params: Any = None) -> Any:
        if self.connection.in_transaction or not query.startswith(_TAKES_THE_WRITE_LOCK):
            return super().execute(query, params)
        with turnstile():
            return super().execute(query, params)


class DatabaseWrapper(base.DatabaseWrapper):
    def create_cursor(self, name: str | None = None) -> Any:
        # A scratch database sets no mode, since it has a single user.
        is_shared = self.settings_dict["OPTIONS"].get("transaction_mode")
        return self.connection.cursor(factory=_FairCursor if is_shared else _Cursor)
