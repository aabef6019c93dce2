"""Django's database settings for each of the two databases."""

from pathlib import Path
from typing import Any

_PRAGMAS = (
    "journal_mode=WAL",
    "synchronous=FULL",
    "secure_delete=ON",  # What is erased also leaves the file's free pages.
    "cache_spill=4000",  # In pages. A commit that outgrows this writes its pages twice.
    "wal_autocheckpoint=8000",  # In pages. Each checkpoint rewrites the same busy index pages.
    "temp_store=MEMORY",
)


def sqlite(file: Path) -> dict[str, Any]:
    return {
        "ENGINE": "todoboard.sqlite",
        "NAME": file,
        "CONN_MAX_AGE": None,  # Opening one costs more than most requests.
        "OPTIONS": {
            # A deferred transaction that later writes fails at once if another writer got in first.
            "transaction_mode": "IMMEDIATE",
            "timeout": 10,
            "init_command": ";".join(f"PRAGMA {pragma}" for pragma in _PRAGMAS),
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
            # Downloads have a thread each, so persistent connections could pile up. A pool is bounded.
            "pool": {"min_size": 2, "max_size": 16, "timeout": 3, "reconnect_timeout": 4},
        },
    }
