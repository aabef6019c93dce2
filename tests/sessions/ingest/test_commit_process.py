"""Under load a second process commits, and no request can tell."""

import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from shutil import copy

import pytest
from django.db import connection

from sessions import signals
from sessions.ingest.commit_process import CommitProcess
from sessions.models import LogEvent
from tests.sessions.ingest.workers import children_of, is_running, metric, needs_proc
from tests.support.database import ON_POSTGRESQL
from tests.support.events import message, plan
from tests.support.waiting import eventually


@pytest.fixture
def process(transactional_db, team, tmp_path, monkeypatch, settings):
    """Running, on the test database."""
    name = connection.settings_dict["NAME"]
    if ON_POSTGRESQL:
        monkeypatch.setenv("TODOBOARD_DATABASE_URL", f"{settings.CONFIG.database_url.rpartition('/')[0]}/{name}")
    else:
        (tmp_path / "todoboard.sqlite3").symlink_to(name)
    monkeypatch.setenv("TODOBOARD_DATA", str(tmp_path))
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "todoboard.settings")
    process = CommitProcess(busy_rate=1, linger_seconds=600)
    assert process.append([team.submission(plan("first", "A", id="1"))]) is None  # Nobody waits for its start.
    worker = process._worker.result()
    yield process
    worker.stop()


@pytest.fixture
def announced():
    heard = []

    def hear(changes, **signal):
        heard.append(changes)

    signals.committed.connect(hear)
    yield heard
    signals.committed.disconnect(hear)


def test_it_commits_what_is_safe_to_repeat_and_tells_open_pages(process, team, announced):
    receipts = process.append([team.submission(plan(name, "A", id="1")) for name in "aba"])
    assert [(receipt.accepted, receipt.duplicates) for receipt in receipts] == [(1, 0), (1, 0), (0, 1)]
    assert announced == [signals.Changes(frozenset(team.session(name).pk for name in "ab"))]
    assert team.session("b").plan.todos[0].content == "A"

    assert process.append([team.submission(message("c", "user", "No id, and no time"))]) is None
    assert LogEvent.objects.count() == 2

    worker = process._worker.result()._process
    process._needed_until = 0
    process.stop_unless_needed()
    assert worker.wait(60) == 0


def test_after_a_fault_the_writer_is_left_alone_for_a_while(process, team):
    assert process.append([team.submission(plan("a", "A", id="1"))])
    faulty = team.submission(plan("a", "x A", id="2"))
    faulty.payloads = []
    assert process.append([team.submission(plan("b", "B", id="1")), faulty]) is None
    assert LogEvent.objects.count() == 1
    assert process.append([team.submission(plan("b", "B", id="1"))]) is None
    assert process._worker is None


def test_a_quiet_server_starts_none(transactional_db, team):
    process = CommitProcess()
    assert process.append([team.submission(plan("a", "A", id="1"))] * 99) is None
    assert process._worker is None


class Crowd:
    """Agents that each write a list and tick it, and check every answer."""

    def __init__(self, project):
        self.project, self.numbers, self.posts = project, count(), 0

    def work(self):
        with ThreadPoolExecutor(16) as threads:
            self.posts += sum(threads.map(self._session, [next(self.numbers) for _ in range(32)]))

    def work_until_handed_over(self):
        eventually(lambda: self.work() or metric(self.project, "process_commits_total"), seconds=100)

    def _session(self, number):
        statuses = ("pending", "in_progress", "completed")
        for revision, status in enumerate(statuses, 1):
            body = {"session": f"s{number}", "todos": [{"content": f"Step {number}", "status": status}]}
            answer = self.project.post("/api/v1/todo_write", body).raise_for_status().json()
            assert answer["revision"] == revision
            assert [(todo["content"], todo["status"]) for todo in answer["todos"]] == [(f"Step {number}", status)]
        return len(statuses)


@needs_proc
@pytest.mark.skipif(os.cpu_count() == 1, reason="a server with one core starts no second process")
def test_its_death_under_load_loses_and_repeats_nothing(own_server):
    crowd = Crowd(own_server.start().project())
    crowd.work_until_handed_over()
    [worker] = children_of(own_server.process.pid)
    with ThreadPoolExecutor() as threads:
        commits, working = metric(crowd.project, "process_commits_total"), threads.submit(crowd.work)
        eventually(lambda: metric(crowd.project, "process_commits_total") > commits)
        os.kill(worker, signal.SIGKILL)
        working.result()
    crowd.work()
    verdict = own_server.run("verify")
    assert verdict.returncode == 0
    assert f"{crowd.posts:,} events" in verdict.stdout


@needs_proc
@pytest.mark.skipif(os.cpu_count() == 1, reason="a server with one core starts no second process")
def test_it_ends_with_the_server_and_leaves_the_database_whole(own_server, tmp_path):
    crowd = Crowd(own_server.start().project())
    crowd.work_until_handed_over()
    [worker] = children_of(own_server.process.pid)
    own_server.stop()
    eventually(lambda: not is_running(worker))
    if not ON_POSTGRESQL:
        with closing(sqlite3.connect(copy(own_server.data / "todoboard.sqlite3", tmp_path / "copy"))) as database:
            assert database.execute("SELECT count(*) FROM board_logevent").fetchone() == (crowd.posts,)
