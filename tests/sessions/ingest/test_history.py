"""History is folded in worker processes, and must be stored exactly as the writer would store it."""

import os
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import orjson
import psycopg
import pytest
from django.utils import timezone

from sessions.actions import history as actions
from sessions.ingest import history
from sessions.models import AgentSession, ApiKey, ErasedSession, LogEvent, Policy
from sessions.problems import Problem
from sessions.projections import STAGES, Stage
from tests.sessions.ingest.workers import children_of, is_running, metric, needs_proc
from tests.sessions.projections.faults import break_projection_of
from tests.sessions.projections.test_findings import eventful_story
from tests.support.database import ON_POSTGRESQL
from tests.support.events import ago, call, labels, message, plan, state
from tests.support.server import Server
from tests.support.waiting import eventually
from todoboard.client.delivery import BULK
from todoboard.sources.files.discovery import find_files, read_file

FIXTURES = Path(__file__).parents[2] / "fixtures"
PROJECTIONS = [model for stage in STAGES for model in stage.models]
RANDOM_COLUMNS = {"uid", "salt", "hash", "head", "received_at", "writer"}
SECRET = "ghp_" + "q7Zk2Lw9Xb4Nc8Vd1Rf6Tg3Yh5Uj0Pm7As2E"


def dated(*events):
    return [{"at": f"2025-03-01T{hour:02}:00:00Z", "id": f"e{hour}", **event} for hour, event in enumerate(events)]


def varied_history():
    """Something for every table. A stage with a new table may need more here."""
    folders = [FIXTURES / name for name in ("claude-code", "codex", "gemini-cli")]
    recorded = [event for file in find_files(folders) for event in read_file(file, print)]
    story = [
        {**event, "id": f"s{number}", "at": f"2025-02-01T00:{number:02}:00Z"}
        for number, event in enumerate(eventful_story().events)
    ]
    served = {"todoboard_tool": 1, "style": "replace", "replaces_list": True, "todo_list": {}, "number": 1}
    rare = dated(
        labels("rare", branch="main", cwd="/work", title="Rare things"),
        message("rare", "user", f"Use {SECRET}"),
        call("rare", "ExitPlanMode", {"plan": "# Plan\n1. Do it"}),
        state("rare", "waiting", kind="question", reason="Which?"),
        *(call("rare", "Bash", {"command": f"make step{number}"}, "done", exit_code=0) for number in range(12)),
        {"session": "rare", "type": "commit", "sha": "abcdef1", "subject": "Do it"},
        call("rare", "todo_write", {"todos": []}, feed="tool", data=served),
    )
    return [*recorded, *story, *rare]


def bulk(events):
    """A body that is large enough for a worker."""
    return orjson.dumps({"events": events}).ljust(history.BODY_BYTES.start)


def post(project, body, headers=BULK.headers):
    answer = project.post("/api/v1/events", content=body, headers=headers)
    assert answer.status_code == 200, answer.text
    return answer.json()


def folded_by_workers(project):
    return metric(project, "history_events_total")


def tables_of(server):
    url = server.env["TODOBOARD_DATABASE_URL"]
    with closing(psycopg.connect(url) if url else sqlite3.connect(server.data / "todoboard.sqlite3")) as database:
        tables = {}
        for model in (AgentSession, LogEvent, *PROJECTIONS):
            left_out = RANDOM_COLUMNS | ({"digest"} if model is LogEvent else set())
            columns = [f'"{field.column}"' for field in model._meta.fields if field.column not in left_out]
            query = f"SELECT {', '.join(columns)} FROM {model._meta.db_table} ORDER BY {model._meta.pk.column}"
            tables[model.__name__] = database.execute(query).fetchall()
        if not url:
            database.execute("CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, board_search, instance)")
            tables["index"] = database.execute("SELECT * FROM words").fetchall()
        return tables


def started_with_one_seed(server):
    """Sets then have one order in every process, and so even the ids are the same."""
    server.env["PYTHONHASHSEED"] = "0"
    server.start()
    del server.env["PYTHONHASHSEED"]
    return server.project()


def test_a_worker_stores_what_the_writer_would(tmp_path):
    events = varied_history()
    with Server(tmp_path / "a") as fast, Server(tmp_path / "b") as live:
        by_worker, by_writer = started_with_one_seed(fast), started_with_one_seed(live)
        answer = post(by_worker, bulk(events))
        assert answer == post(by_writer, bulk(events), headers={})
        assert (folded_by_workers(by_worker), folded_by_workers(by_writer)) == (answer["accepted"], 0)
        stored, expected = tables_of(fast), tables_of(live)
        for name, rows in expected.items():
            assert rows, f"the history gives no {name}"
            assert stored[name] == rows, name
        assert SECRET not in repr(stored)
        assert fast.run("verify").returncode == 0

        later = dated(labels("rare"), call("rare", "Bash", {"command": "pytest"}, "1 failed in 1s", exit_code=1))[1]
        for project in (by_worker, by_writer):
            project.send({**later, "id": "later", "at": "2025-03-01T23:00:00Z"})
        assert by_worker.session("rare")["outcome"] == by_writer.session("rare")["outcome"]
        assert by_worker.get("/api/v1/sessions", q="step11")["items"][0]["session"] == "rare"


def test_the_writer_gets_what_is_known_running_or_invalid(project):
    project.send(*dated(plan("known", "A")))
    events = [
        *dated(plan("known", "A"), plan("known", "x A"))[1:],
        {"session": "invalid"},
        plan("running", "B", id="1", at=ago(seconds=5)),
        *dated(plan("new", "C"), plan("new", "x C")),
    ]
    before = folded_by_workers(project)
    answer = post(project, bulk(events))
    assert (answer["accepted"], [each["index"] for each in answer["rejected"]]) == (4, [1])
    assert folded_by_workers(project) - before == (3 if ON_POSTGRESQL else 2)
    assert [project.session(name)["revision"] for name in ("known", "running", "new")] == [2, 1, 2]
    assert post(project, bulk(events))["duplicates"] == 4


@needs_proc
def test_a_worker_that_dies_loses_nothing_and_workers_end_with_the_server(own_server):
    project = own_server.start().project()
    assert children_of(own_server.process.pid) == []
    with ThreadPoolExecutor() as threads:
        answer = threads.submit(post, project, bulk(dated(plan("a", "A"))))
        os.kill(eventually(lambda: children_of(own_server.process.pid))[0], signal.SIGKILL)
        assert answer.result()["accepted"] + answer.result()["duplicates"] == 1
    assert project.session("a")["revision"] == 1

    post(project, bulk(dated(plan("b", "B"))))
    workers = children_of(own_server.process.pid)
    own_server.kill()
    eventually(lambda: not any(map(is_running, workers)))


@needs_proc
def test_a_worker_yields_the_cpu_to_the_server_and_is_spared_its_ctrl_c(own_server):
    post(own_server.start().project(), bulk(dated(plan("a", "A"))))
    [worker] = children_of(server := own_server.process.pid)
    assert os.getpriority(os.PRIO_PROCESS, worker) == min(os.getpriority(os.PRIO_PROCESS, server) + 5, 19)
    assert os.getsid(worker) == os.getsid(server)
    assert os.getpgid(worker) != os.getpgid(server)


@needs_proc
def test_an_idle_worker_ends(project):
    post(project, bulk(dated(plan("idle", "A"))))
    eventually(lambda: not children_of(project.server.process.pid), seconds=60)


@pytest.fixture
def key(transactional_db, team):
    return team.submission().key


def fold(key, *events):
    """A worker's step, in this process."""
    return history._fold(key, bulk(dated(*events)), {} if ON_POSTGRESQL else actions.reserve_ids())


def test_a_worker_applies_the_projects_patterns(key, team):
    Policy.objects.update_or_create(pk=team.project.pk, defaults={"patterns": r"ACME-\d+"})
    history._commit(key, fold(key, message("s", "user", "Use ACME-1234")).folded)
    assert "Use [redacted by pattern]" in LogEvent.objects.get().payload


def test_a_worker_leaves_a_faulty_projection_to_the_writer(key, monkeypatch):
    break_projection_of("unlucky", monkeypatch)
    assert not fold(key, plan("unlucky", "A")).indexes
    assert not AgentSession.objects.exists()


@pytest.mark.sqlite_only
def test_a_stage_that_writes_beyond_the_session_leaves_it_to_the_writer(key, team, monkeypatch):
    reaching_out = Stage(lambda batch: ApiKey.objects.update(name="changed"))
    monkeypatch.setattr("sessions.projections.STAGES", (*STAGES, reaching_out))
    assert not fold(key, plan("s", "A")).indexes
    assert not ApiKey.objects.filter(name="changed").exists()


@pytest.mark.sqlite_only
def test_more_rows_than_reserved_ids_are_left_to_the_writer(key, monkeypatch):
    monkeypatch.setattr(actions, "_IDS_PER_TABLE", 2)
    assert fold(key, labels("s"), labels("s")).indexes
    assert not fold(key, labels("s"), labels("s"), labels("s")).indexes


@pytest.mark.sqlite_only
def test_live_writes_meanwhile_do_not_take_the_workers_ids(key, team):
    folded = fold(key, plan("old", "A")).folded
    team.send(plan("live", "B"))
    history._commit(key, folded)
    assert [team.session(name).steps.get().step.content for name in ("old", "live")] == ["A", "B"]


def erase_by_name(team):
    Policy.objects.update_or_create(pk=team.project.pk, defaults={"has_erasures": True})
    ErasedSession.objects.create(
        uid=uuid4(), project=team.project, name_digest=ErasedSession.digest_of("s"), erased_at=timezone.now()
    )


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("meanwhile", "refusal"),
    [
        (lambda team: team.send(labels("s")), actions.OvertakenError),
        (
            lambda team: Policy.objects.update_or_create(pk=team.project.pk, defaults={"patterns": "A+"}),
            actions.OvertakenError,
        ),
        (erase_by_name, actions.OvertakenError),
        (lambda team: ApiKey.objects.update(revoked_at=timezone.now()), Problem),
    ],
    ids=["session", "patterns", "erasure", "key"],
)
def test_the_writer_refuses_rows_that_have_been_overtaken(key, team, meanwhile, refusal):
    folded = fold(key, plan("s", "A")).folded
    meanwhile(team)
    with pytest.raises(refusal):
        history._commit(key, folded)
    assert not LogEvent.objects.filter(type="tool_call").exists()
