"""The full-text index, implemented once for each database."""

from django.db import connection

from sessions.search.backends import postgresql, sqlite
from sessions.search.backends.base import Backend

_BACKENDS: dict[str, Backend] = {"sqlite": sqlite, "postgresql": postgresql}


def backend() -> Backend:
    """Return the implementation for the database in use."""
    return _BACKENDS[connection.vendor]
