"""An in-memory SQLite database in which a model's statements can be run safely, with the same result every time.

An authorizer lets them touch the todo tables and nothing else. Time is limited by counting work, not by a clock, so a
rebuild on a slower machine gives the same plan. Memory is limited through the sizes of programs, values and tables.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any, Self

from todoboard.plans.dialects.sql_statements import TABLES, Statement

MAX_STEPS = 100_000
"""SQLite's instructions, for all the statements of one call."""
MAX_STATEMENTS = 1000
MAX_ROW_BYTES = 16_000
MAX_TABLE_BYTES = 512_000

_STEPS_BETWEEN_CHECKS = 20
_COMPARISONS_PER_STEP = 2000
_PAGE_BYTES = 4096
# SQLite expands nested queries while it compiles them, before any limit applies, and that can take exponential space.
_MAX_SELECTS = 4
_MAX_WORDS_WITH_SELECT = 200
_LIMITS = {
    sqlite3.SQLITE_LIMIT_LENGTH: MAX_ROW_BYTES * 4,  # A row's text in `dump` is longer than the row.
    sqlite3.SQLITE_LIMIT_SQL_LENGTH: MAX_TABLE_BYTES,
    sqlite3.SQLITE_LIMIT_VDBE_OP: 5000,
    sqlite3.SQLITE_LIMIT_COLUMN: 40,
    sqlite3.SQLITE_LIMIT_EXPR_DEPTH: 50,
    sqlite3.SQLITE_LIMIT_ATTACHED: 0,
}
_SCHEMA_TABLES = frozenset({"sqlite_master", "sqlite_temp_master", "sqlite_sequence"})
_ON_A_TABLE = frozenset({
    sqlite3.SQLITE_READ, sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE,
    sqlite3.SQLITE_CREATE_TABLE, sqlite3.SQLITE_DROP_TABLE,
})  # fmt: skip
_ON_ITS_SECOND_NAME = frozenset({sqlite3.SQLITE_ALTER_TABLE, sqlite3.SQLITE_CREATE_INDEX})
_ALWAYS_SAFE = frozenset({sqlite3.SQLITE_SELECT, sqlite3.SQLITE_TRANSACTION, sqlite3.SQLITE_REINDEX})
_PLAIN_FUNCTIONS = frozenset({
    "abs", "char", "coalesce", "count", "ifnull", "iif", "length", "lower", "max", "min", "nullif", "round",
    "substr", "substring", "sum", "typeof", "upper",
})  # fmt: skip
_SEARCHING_FUNCTIONS = ("like", "glob", "instr", "replace", "trim", "ltrim", "rtrim")
_TIME_FUNCTIONS = {name: name for name in ("date", "time", "datetime", "julianday", "strftime", "unixepoch")} | {
    "current_date": "date",
    "current_time": "time",
    "current_timestamp": "datetime",
}
_FUNCTIONS = _PLAIN_FUNCTIONS | {*_SEARCHING_FUNCTIONS, *_TIME_FUNCTIONS}


class CannotReplayError(Exception):
    """A statement was not run, or not to its end. The message says why."""


class Sandbox:
    """The todo tables, restored from an earlier `dump`. `now` stands in for the clock."""

    def __init__(self, tables: str, now: datetime) -> None:
        self._tables = tables
        self._now = now.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S")
        self._steps = self._statements = 0
        self._is_altering = False
        self._database = sqlite3.connect(":memory:", isolation_level=None, cached_statements=0)
        self._calculator = sqlite3.connect(":memory:")
        """Has the built-in functions that `_database` gets wrapped."""

    def __enter__(self) -> Self:
        database = self._database
        # Sorting then spills to an unnamed file instead of growing in memory.
        database.executescript(f"PRAGMA page_size = {_PAGE_BYTES}; PRAGMA temp_store = FILE")
        database.execute(f"PRAGMA max_page_count = {2 * MAX_TABLE_BYTES // _PAGE_BYTES}")
        for limit, value in _LIMITS.items():
            database.setlimit(limit, value)
            self._calculator.setlimit(limit, value)
        for name in _SEARCHING_FUNCTIONS:
            database.create_function(name, -1, partial(self._search, name), deterministic=True)
        for name, built_in in _TIME_FUNCTIONS.items():
            database.create_function(name, -1, partial(self._time, built_in), deterministic=True)
        with self._guarded():
            database.executescript(self._tables)
        self._steps = 0
        return self

    def __exit__(self, *exception: object) -> None:
        self._database.close()
        self._calculator.close()

    def run(self, statement: Statement) -> int:
        """Run a statement, and return how many rows it changed. Raises `CannotReplayError`."""
        self._statements += 1
        selects = statement.words.count("select")
        if self._statements > MAX_STATEMENTS:
            raise CannotReplayError(f"it has more than {MAX_STATEMENTS} statements")
        if (
            "with" in statement.words
            or selects > _MAX_SELECTS
            or (selects and len(statement.words) > _MAX_WORDS_WITH_SELECT)
        ):
            raise CannotReplayError("its subqueries are too complex")
        if statement.verb == "alter" and "add" not in statement.words:
            raise CannotReplayError("it renames or drops part of a table")
        self._is_altering = statement.verb == "alter"
        before = self._database.total_changes
        with self._guarded():
            self._database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES)
            for _ in self._database.execute(statement.text):  # With RETURNING, it has rows to step through.
                pass
            self._database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, _LIMITS[sqlite3.SQLITE_LIMIT_LENGTH])
        return self._database.total_changes - before

    def rows(self, table: str) -> list[dict[str, Any]]:
        """The rows of one of `TABLES`, oldest first. Empty if it was dropped."""
        with self._guarded(trusted=True):
            if not self._database.execute("SELECT 1 FROM sqlite_master WHERE lower(name) = ?", [table]).fetchone():
                return []
            cursor = self._database.execute(f"SELECT * FROM {table} NOT INDEXED")
            names = [column[0].lower() for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]

    def dump(self) -> str:
        """The tables as SQL."""
        with self._guarded(trusted=True):
            dump = "\n".join(self._database.iterdump())
        if len(dump.encode()) > MAX_TABLE_BYTES:
            raise CannotReplayError(f"the tables outgrow {MAX_TABLE_BYTES:,} bytes")
        return dump

    @contextmanager
    def _guarded(self, *, trusted: bool = False) -> Iterator[None]:
        """Our own queries need no authorizer, but they do evaluate whatever the model has put in the schema."""
        if trusted:
            self._steps = 0
        self._database.set_authorizer(None if trusted else self._authorize)
        self._database.set_progress_handler(lambda: not self._spend(_STEPS_BETWEEN_CHECKS), _STEPS_BETWEEN_CHECKS)
        try:
            yield
        except (sqlite3.Error, MemoryError, ValueError) as error:  # SQLite reports a long program as lack of memory.
            reason = "it does too much work" if self._steps > MAX_STEPS else str(error) or "it is too long"
            raise CannotReplayError(reason[:200]) from None

    def _authorize(self, action: int, first: str | None, second: str | None, *_: str | None) -> int:
        first, second = (first or "").lower(), (second or "").lower()
        if action == sqlite3.SQLITE_FUNCTION:
            # ALTER TABLE rewrites the schema with functions of its own.
            is_safe = second in _FUNCTIONS or (self._is_altering and second in ("printf", "sqlite_rename_test"))
        elif action in _ON_A_TABLE:
            # A dump does not keep row ids.
            is_safe = first in _SCHEMA_TABLES or (first in TABLES and second != "rowid")
        else:
            is_safe = action in _ALWAYS_SAFE or (action in _ON_ITS_SECOND_NAME and second in TABLES)
        return sqlite3.SQLITE_OK if is_safe else sqlite3.SQLITE_DENY

    def _spend(self, steps: int) -> bool:
        self._steps += steps
        return self._steps <= MAX_STEPS

    def _search(self, name: str, *arguments: Any) -> Any:
        """One call of these can take quadratic time, which would count as a single step."""
        first, *others = (len(str(argument)) + 1 for argument in arguments)
        if not self._spend(first * max(others, default=1) // _COMPARISONS_PER_STEP):
            raise CannotReplayError
        return self._calculate(name, arguments)

    def _time(self, name: str, *arguments: Any) -> Any:
        """The call's time stands for "now", and UTC for the agent's time zone."""
        given = [each for each in arguments if str(each).lower() not in ("localtime", "utc")]
        if len(given) == (name == "strftime"):
            given.append("now")
        return self._calculate(name, [self._now if str(each).lower() == "now" else each for each in given])

    def _calculate(self, name: str, arguments: Any) -> Any:
        return self._calculator.execute(f"SELECT {name}({', '.join('?' * len(arguments))})", arguments).fetchone()[0]
