"""Wiping, on a small database of its own in which rows have moved between pages."""

import re
import shutil
import sqlite3
from contextlib import closing
from random import Random

import pytest

from todoboard.sqlite import wiping


def connect(file):
    database = sqlite3.connect(file, isolation_level=None)
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")
    return closing(database)


def churn(database, random, words, times):
    """Rows grow, shrink and come between others, so that SQLite keeps moving them."""
    database.execute("BEGIN")
    for _ in range(times):
        text = f"{random.random()} " + f"{random.choice(words)} " * random.choice([1, 5, 20, 40, 40, 900])
        database.execute("REPLACE INTO notes VALUES (?, ?)", [random.randrange(3000), text])
    database.execute("COMMIT")


def secrets_in(database, file):
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return len(re.findall(b"secret", file.read_bytes()))


def rows_of(database):
    assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return database.execute("SELECT * FROM notes").fetchall()


@pytest.fixture(scope="module")
def erased(tmp_path_factory):
    file = tmp_path_factory.mktemp("wiping") / "erased.sqlite3"
    with connect(file) as database:
        database.executescript("CREATE TABLE notes (id INTEGER PRIMARY KEY, text); CREATE INDEX texts ON notes (text)")
        churn(database, Random(1), ["secret", *["harmless"] * 9], 4000)
        database.execute("DELETE FROM notes WHERE text LIKE '%secret%'")
    return file


@pytest.fixture
def file(erased, tmp_path, monkeypatch):
    monkeypatch.setattr(wiping, "_PAUSE_SECONDS", 0)
    monkeypatch.setattr(wiping, "PAGES_PER_PIECE", 200)
    return tmp_path / shutil.copy(erased, tmp_path)


def test_it_removes_the_copies_that_secure_delete_leaves_and_changes_no_row(file):
    with connect(file) as database:
        before = rows_of(database)
        assert secrets_in(database, file)
        wiping.wipe(str(file))
        assert (secrets_in(database, file), rows_of(database)) == (0, before)


@pytest.mark.parametrize("seed", range(3))
def test_others_write_meanwhile_and_bring_no_copy_back(file, monkeypatch, seed):
    """They have pages in their cache, and move pages that are yet to be wiped to places that have been."""
    zero_gaps, random, has_the_lock = wiping._Wiper._zero_gaps, Random(seed), []

    def write_first(wiper, pages):
        has_the_lock.append(wiper._writer.in_transaction)
        if not has_the_lock[-1]:
            churn(database, random, ["harmless"], 30)
            content = file.read_bytes()
            database.execute("PRAGMA wal_checkpoint(PASSIVE)")
            assert hash(file.read_bytes()) == hash(content), "a checkpoint wrote the file beside the wiping"
        written[:] = rows_of(database)
        zero_gaps(wiper, pages)

    monkeypatch.setattr(wiping._Wiper, "_zero_gaps", write_first)
    with connect(file) as database:
        database.execute("PRAGMA cache_size = 10000")
        written = rows_of(database)
        wiping.wipe(str(file))
        database.execute("UPDATE notes SET text = upper(text)")
        assert secrets_in(database, file) == 0
        assert rows_of(database) == [(key, text.upper()) for key, text in written]
    assert has_the_lock[-3:] == [False, False, True]
    assert has_the_lock.count(True) == 1


def test_it_gives_up_on_a_reader_that_stays_and_leaves_the_lock_free(file, monkeypatch):
    monkeypatch.setattr(wiping, "_TRIES", 2)
    with connect(file) as database, connect(file) as reader:
        reader.executescript("BEGIN; SELECT * FROM notes")
        churn(database, Random(0), ["harmless"], 1)
        with pytest.raises(TimeoutError):
            wiping.wipe(str(file))
        churn(database, Random(1), ["harmless"], 1)


def test_a_file_with_other_kinds_of_pages_is_rewritten_instead(file, monkeypatch):
    monkeypatch.delattr(wiping, "_Wiper")
    with connect(file) as database:
        database.executescript("PRAGMA auto_vacuum = FULL; VACUUM")
        churn(database, Random(2), ["secret", "harmless"], 1000)
        database.execute("DELETE FROM notes WHERE text LIKE '%secret%'")
        assert secrets_in(database, file)
        wiping.wipe(str(file))
        assert secrets_in(database, file) == 0
