import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from sessions import projections
from sessions.actions import deletion, erasure, rehearsal, review
from sessions.actions.policy import set_retention
from sessions.archive.exporting import installation_lines
from sessions.db import leftovers
from sessions.jobs.erasure import apply_retention, finish_erasures
from sessions.models import AgentSession, LogEvent, Policy
from sessions.projections import rebuild, search
from sessions.projections.stage import Stage
from sessions.search.backends import sqlite as search_index
from tests.sessions.log.helpers import SECRET, tables_holding, verified
from tests.support.events import call, labels, message, plan

pytestmark = pytest.mark.django_db(transaction=True)
PIECE = 4


class StoppedError(BaseException):
    """Stands for the server being killed."""


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(rebuild, "EVENTS_PER_PIECE", PIECE)
    monkeypatch.setattr(projections, "_ROWS_PER_PIECE", PIECE)


@pytest.fixture
def session(team):
    reads = [call("s", "Read", {"file_path": f"{n}.py"}, f"token {SECRET}", agent=f"a{n % 6}") for n in range(12)]
    team.send(labels("s", title=f"Rotate {SECRET}"), plan("s", f"Revoke {SECRET}"), *reads)
    return team.session("s")


def stop(*_):
    raise StoppedError


def files():
    """What the database has on disk. On PostgreSQL that is its tables, after the steps that the docs give."""
    if connection.vendor == "sqlite":
        name = connection.settings_dict["NAME"]
        return b"".join(path.read_bytes() for path in (Path(name), Path(f"{name}-wal")) if path.exists()).lower()
    with connection.cursor() as cursor:
        cursor.execute("SELECT string_agg(tablename, ',') FROM pg_tables WHERE schemaname = 'public'")
        cursor.execute(f"VACUUM FULL {cursor.fetchone()[0]}")
        cursor.execute("CHECKPOINT")
        cursor.execute("""
            SELECT pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class
            WHERE oid >= 16384 AND relkind IN ('r', 'i', 't')
        """)
        return b"".join(content for (content,) in cursor.fetchall()).lower()


@pytest.mark.parametrize("by_retention", [False, True])
def test_no_statement_deletes_more_than_a_piece(team, session, by_retention):
    counts = []

    def count(execute, sql, parameters, many, context):
        result = execute(sql, parameters, many, context)
        counts.extend([context["cursor"].rowcount] if sql.startswith("DELETE") else [])
        return result

    set_retention(team.project, 1, team.owner)
    AgentSession.objects.update(received_at=timezone.now() - timedelta(days=3))
    with connection.execute_wrapper(count):
        erasure.erase_expired_sessions() if by_retention else erasure.erase_session(session, team.owner)
    assert max(counts) == PIECE
    assert not AgentSession.objects.exists()
    assert tables_holding(SECRET) == set()


def test_an_interrupted_erasure_has_hidden_the_session_and_finishes_later(team, session, monkeypatch):
    helper = team.session("s", "a1")
    with monkeypatch.context() as patch:
        patch.setattr(deletion, "_delete_some_records", stop)
        with pytest.raises(StoppedError):
            erasure.erase_session(session, team.owner)
    assert LogEvent.objects.exists()
    browser = team.client_of(team.owner)
    assert [browser.get(each.get_absolute_url()).status_code for each in (session, helper)] == [404, 404]
    assert str(session.uid) not in browser.get("/").text + browser.get("/sessions").text
    assert SECRET not in repr(list(installation_lines()))
    assert verified().erased_sessions == {str(session.uid): session.head}
    team.send(plan("s", "Start again"))
    finish_erasures()
    assert tables_holding(SECRET) == set()
    assert [todo["content"] for todo in team.document("s")["todos"]] == ["Start again"]
    assert SECRET.lower().encode() not in files()


def test_a_text_leaves_a_long_session_and_its_files_without_a_replay_under_the_lock(team, session, monkeypatch):
    review.comment(session, team.owner, f"Is {SECRET} live?", step_id=session.plan.steps[0].id)
    real, replayed = connection.settings_dict["NAME"], []

    def is_on_a_copy():
        if connection.vendor == "sqlite":
            return connection.settings_dict["NAME"] != real
        with connection.cursor() as cursor:
            cursor.execute("SELECT to_regclass('pg_temp.board_logevent')")
            return cursor.fetchone()[0] is not None

    def note(batch):
        if not is_on_a_copy():
            replayed.append(AgentSession.objects.get(pk=session.pk).is_rebuilding)

    monkeypatch.setattr(projections, "STAGES", (Stage(note), *projections.STAGES))
    foreseen = erasure.rehearse(session, team.owner, text=SECRET)
    assert (len(foreseen.records), replayed, team.session("s").title) == (15, [], f"Rotate {SECRET}")
    assert erasure.erase(session, team.owner, text=SECRET) == foreseen
    assert set(replayed) == {True}
    assert erasure.scrub()
    assert SECRET.lower().encode() not in files()
    document = team.document("s")
    assert document["reviews"]["comments"][0]["step_id"] == document["steps"][0]["id"]
    assert (document["title"], verified().sessions) == ("Rotate [redacted by an owner]", 1)


@pytest.mark.parametrize("as_text", [True, False])
def test_what_arrives_during_the_rehearsal_is_erased_too(team, monkeypatch, as_text):
    team.send(*(message("s", "user", f"Step {n}") for n in range(PIECE)), message("s", "user", SECRET, feed="hook"))
    late, go_on = [message("s", "user", SECRET, feed="transcript")], erasure._erase_as_rehearsed

    def arrive_first(*arguments):
        team.send(*late)
        late.clear()
        return go_on(*arguments)

    monkeypatch.setattr(erasure, "_erase_as_rehearsed", arrive_first)
    erasure.erase(team.session("s"), team.owner, **({"text": SECRET} if as_text else {"positions": [PIECE + 1]}))
    assert tables_holding(SECRET) == set()
    assert verified().sessions == 1


def test_a_text_whose_erasure_was_interrupted_goes_later(team, session, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(erasure, "catch_up", stop)
        with pytest.raises(StoppedError):
            erasure.erase(session, team.owner, text=SECRET)
    assert SECRET not in team.client_of(team.owner).get("/").text
    finish_erasures()
    assert SECRET.lower().encode() not in files()


def test_a_copy_keeps_to_its_session_and_holds_up_no_write_to_it(team, session):
    def write():
        with closing(connection):
            team.send(message("s", "user", "Meanwhile"))

    team.send(plan("other", "Step"))
    with ThreadPoolExecutor() as threads, rehearsal.on_a_copy(session.pk):
        AgentSession.objects.update(title="Tried")
        assert LogEvent.objects.all().delete()[0] == session.log_length
        threads.submit(write).result(30)
    assert LogEvent.objects.count() == session.log_length + 2


@pytest.mark.sqlite_only
def test_the_search_index_is_merged_in_pieces_while_events_arrive(team, monkeypatch):
    for turn in range(6):
        words = " ".join(f"w{n}x{turn}harmless{n * 7919}" for n in range(1500))
        team.send(message("kept", "user", words), message("gone", "user", f"zz{turn}vxsecret"))
    team.session("gone").delete()
    command, merges = search_index._command, []

    def between_writes(name, value):
        merges.append(name)
        for _ in range(3):
            team.send(message("kept", "user", "more"))
        return command(name, value)

    monkeypatch.setattr(search_index, "_PAGES_PER_MERGE", 20)
    monkeypatch.setattr(search_index, "_command", between_writes)
    search.purge()
    leftovers.wipe()
    assert merges.count("merge") > 2
    assert b"vxsecret" not in files()


@pytest.mark.sqlite_only
def test_the_page_says_that_the_files_are_not_wiped_while_a_reader_is_in_the_way(team, session, monkeypatch):
    monkeypatch.setattr(leftovers, "_CHECKPOINT_TRIES", 1)
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM board_logevent").fetchall()
        page = team.client_of(team.owner).post(f"{session.get_absolute_url()}/erase", {"confirmed": "on"})
    assert "is still in the database's files" in page.text
    finish_erasures()
    assert SECRET.lower().encode() not in files()
    assert Policy.objects.get().scrubs_due == 0


def test_the_page_says_so_where_the_files_are_left_to_the_operator(team, session):
    page = team.client_of(team.owner).post(f"{session.get_absolute_url()}/erase", {"confirmed": "on"})
    assert ("VACUUM FULL" in page.text) == (connection.vendor == "postgresql")


def test_retention_leaves_nothing_in_the_files(team, session):
    set_retention(team.project, 1, team.owner)
    AgentSession.objects.update(received_at=timezone.now() - timedelta(days=3))
    apply_retention()
    assert SECRET.lower().encode() not in files()
