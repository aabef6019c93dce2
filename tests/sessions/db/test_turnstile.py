"""On SQLite, whoever waits to write comes before the next write of the one that they wait for."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from sessions.models import Project
from tests.support.waiting import eventually
from todoboard.client.locking import is_locked
from todoboard.sqlite import turnstile

pytestmark = [pytest.mark.sqlite_only, pytest.mark.django_db(transaction=True)]

ANOTHER_PROCESS = """
import sys
from pathlib import Path
from django.conf import settings
from django.db import connection
from todoboard import databases

settings.configure(DATABASES={"default": databases.sqlite(Path(sys.argv[1]))})
connection.cursor().execute("UPDATE board_project SET name = 'before ' || (SELECT count(*) FROM board_project)")
"""


def database():
    return connection.settings_dict["NAME"]


def someone_waits():
    return is_locked(turnstile.lock_file(database()))


def write(name):
    Project.objects.create(name=name)


def write_and_close(how, name):
    try:
        how(name)
    finally:
        connection.close()


def written():
    return list(Project.objects.order_by("pk").values_list("name", flat=True))


@pytest.mark.parametrize("how", [write, transaction.atomic(write)], ids=["statement", "transaction"])
def test_a_waiting_thread_writes_before_the_busy_one_writes_again(how, monkeypatch):
    monkeypatch.setattr(turnstile, "_PATIENCE_SECONDS", 60)
    with ThreadPoolExecutor() as threads:
        with transaction.atomic():
            write("first")
            waiting = threads.submit(write_and_close, how, "waiting")
            eventually(someone_waits)
        how("again")
        waiting.result()
    assert written() == ["first", "waiting", "again"]


def test_so_does_a_waiting_process(monkeypatch):
    monkeypatch.setattr(turnstile, "_PATIENCE_SECONDS", 60)
    with transaction.atomic():
        write("first")
        command = subprocess.Popen([sys.executable, "-c", ANOTHER_PROCESS, database()], env={})
        eventually(someone_waits)
    write("again")
    assert command.wait() == 0
    assert written() == ["before 1", "again"]


def test_a_write_goes_on_if_the_turnstiles_file_cannot_be_made(monkeypatch, tmp_path):
    monkeypatch.setattr(turnstile, "lock_file", lambda database: str(tmp_path / "missing/lock"))
    write("anyway")
    assert written() == ["anyway"]


def test_a_thread_that_stays_in_the_turnstile_delays_the_others_but_does_not_stop_them(monkeypatch):
    monkeypatch.setattr(turnstile, "_PATIENCE_SECONDS", 0.01)
    with turnstile.turnstile(database()):
        write("late")
    assert written() == ["late"]
    assert not someone_waits()
