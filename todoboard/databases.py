"""Django's database settings for each of the two databases."""

from pathlib import Path
from typing import Any


def sqlite(file: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": file,
        "OPTIONS": {
            # A deferred transaction that later writes fails at once if another writer got in first.
            "transaction_mode": "IMMEDIATE",
            "timeout": 10,
            # With secure_delete, what is erased also leaves the file's free pages.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        },
        # An in-memory database would lock against the writer thread.
        "TEST": {"NAME": file.with_name("test.sqlite3")},
    }


def postgresql(url: str) -> dict[str, Any]:
    from psycopg.conninfo import conninfo_to_dict  # Part of the `postgres` extra.

    options: dict[str, Any] = conninfo_to_dict(url)
    return {
        "ENGINE": "django.db.backends.postgresql",
        **{name: options.pop(name.lower(), "") for name in ("USER", "PASSWORD", "HOST", "PORT")},
        "NAME": options.pop("dbname", "todoboard"),
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {
            "connect_timeout": 3,
            # Without this, a write to a database that has dropped off the network waits for a quarter of an hour.
            "tcp_user_timeout": 15_000,
            **options,
            # Under ASGI each request has its own thread, so persistent connections would pile up. A pool is bounded.
            "pool": {"min_size": 2, "max_size": 16, "timeout": 3, "reconnect_timeout": 4},
        },
    }
