"""On SQLite, a thread that waits to write comes before the next write of the thread that it waits for."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from sessions.models import Project
from tests.support.waiting import eventually
from todoboard.sqlite import turnstile

pytestmark = [pytest.mark.sqlite_only, pytest.mark.django_db(transaction=True)]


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
            eventually(turnstile._lock.locked)
        how("again")
        waiting.result()
    assert written() == ["first", "waiting", "again"]


def test_a_thread_that_stays_in_the_turnstile_delays_the_others_but_does_not_stop_them(monkeypatch):
    monkeypatch.setattr(turnstile, "_PATIENCE_SECONDS", 0.01)
    with turnstile.turnstile():
        write("late")
    assert written() == ["late"]
    assert not turnstile._lock.locked()
