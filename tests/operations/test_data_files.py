"""The data folder's files, after a stop, a failed copy or a bad disk."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing

import pytest

from sessions.archive.backup import copy_database
from tests.support.events import call
from tests.support.server import Server


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    """The data folder of a server that has stored some calls and had a clean stop."""
    with Server(tmp_path_factory.mktemp("stopped"), TODOBOARD_DATABASE_URL="") as server:
        server.start().project().send(*(call("s", "Bash", {"command": f"job {n}"}, "done") for n in range(50)))
    return server.data


@pytest.fixture
def used(stopped, tmp_path):
    with Server(tmp_path, TODOBOARD_DATABASE_URL="") as server:
        shutil.copytree(stopped, server.data, ignore=shutil.ignore_patterns("*-wal", "*-shm"))
        server.database = server.data / "todoboard.sqlite3"
        yield server


def overwrite_first_page_of(table, path):
    with closing(sqlite3.connect(path)) as database:
        [page] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table]).fetchone()
        [size] = database.execute("PRAGMA page_size").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))


def test_after_a_clean_stop_the_database_file_alone_is_whole(used):
    assert used.output_of("verify").startswith("Intact: 50 events")


@pytest.mark.parametrize("command", [["serve"], ["verify"], ["backup", "copy"]])
def test_a_database_that_was_cut_to_nothing_is_refused_and_left_alone(used, command):
    os.truncate(used.database, 0)
    (log := used.data / "todoboard.sqlite3-wal").write_bytes(b"the latest commits")

    done = used.run(*command)

    assert done.returncode == 1
    assert f"{used.database} is empty" in done.stderr
    assert (used.database.stat().st_size, log.exists()) == (0, True)


def test_a_database_that_was_deleted_starts_anew_with_a_warning(used):
    used.database.unlink()

    assert "its database is gone" in used.run("verify").stderr
    assert used.run("verify").stderr == ""


@pytest.mark.parametrize("command", [["verify"], ["backup", "copy"]])
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: overwrite_first_page_of("board_toolcall", path),
        lambda path: overwrite_first_page_of("sqlite_autoindex_board_agentsession_1", path),
        lambda path: os.truncate(path, path.stat().st_size // 2),
        lambda path: path.write_text("not a database, " * 100),
    ],
    ids=["table", "index", "half", "text"],
)
def test_damage_is_put_on_the_database(used, command, damage):
    damage(used.database)

    done = used.run(*command)

    assert (done.returncode, done.stdout) == (1, "")
    assert f"{used.database} is damaged" in done.stderr
    assert not list(used.home.glob("*copy*"))


def test_the_logs_can_be_rescued_from_a_database_with_a_damaged_projection(used):
    overwrite_first_page_of("board_toolcall", used.database)

    assert used.output_of("verify", "-", stdin=used.output_of("export", "--all")).startswith("Intact: 50 events")


@pytest.mark.parametrize("contents", [b"", b"\n", bytes(67)])
def test_an_empty_secret_is_replaced(used, contents):
    (secret := used.data / "secret_key").write_bytes(contents)

    assert "was empty" in used.run("login").stderr
    assert len(secret.read_text().strip("\0\n")) > 50


def test_a_backup_removes_what_a_killed_one_left(used):
    for name in ("copy.partial", "copy.partial-journal"):
        (used.home / name).write_text("half")

    used.output_of("backup", "copy")

    assert [path.name for path in used.home.glob("*copy*")] == ["copy"]


def test_a_backup_with_no_database_says_so(tmp_path):
    done = Server(tmp_path, cold=True, TODOBOARD_DATABASE_URL="").run("backup", "copy")

    assert "There is no database" in done.stderr


def test_an_interrupted_backup_leaves_nothing(tmp_path, monkeypatch):
    class Interrupted(sqlite3.Connection):
        def set_progress_handler(self, handler, steps):
            super().set_progress_handler(lambda: signal.default_int_handler(signal.SIGTERM, None), 1)

    with closing(sqlite3.connect(source := tmp_path / "source")) as database:
        database.execute("CREATE TABLE t (a)")
    monkeypatch.setattr(sqlite3, "connect", Interrupted)

    with pytest.raises(KeyboardInterrupt):
        copy_database(source, tmp_path / "copy")

    assert list(tmp_path.iterdir()) == [source]
