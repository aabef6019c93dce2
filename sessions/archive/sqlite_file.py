"""Looking after SQLite's file."""

from django.db import connection


def checkpoint() -> bool:
    """Move the write-ahead log into the main file, so that this alone is whole. False if a reader prevents it."""
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return not cursor.fetchone()[0]


def first_fault() -> str | None:
    """What SQLite finds wrong in its pages and indexes. The hash chains cover only the logs' own rows."""
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA integrity_check(1)")
        [answer] = cursor.fetchone()
    return None if answer == "ok" else answer.removeprefix("*** in database main ***")
