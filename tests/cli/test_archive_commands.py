"""`export`, `verify`, `backup` and `restore`, against real servers and files."""

import json
import shutil
import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from uuid import UUID

import pytest
from pydantic import AwareDatetime, TypeAdapter

from tests.sessions.log.helpers import FIXTURES, SECRET
from tests.support import processes
from tests.support.database import shared_postgres
from tests.support.events import call, message, plan
from tests.support.server import TODOBOARD, Server
from tests.support.waiting import eventually
from todoboard.events import chain

STORY = [
    message("s", "user", "Make the tests pass"),
    plan("s", "> Run the tests"),
    call("s", "Bash", {"command": "npm test"}, "3 failed", exit_code=1),
    plan("s", "x Run the tests"),
]


def sqlite_server(home):
    home.mkdir(exist_ok=True)
    return Server(home, TODOBOARD_DATABASE_URL="")


@contextmanager
def running(server):
    try:
        yield server.start()
    finally:
        server.stop()


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    with running(sqlite_server(tmp_path_factory.mktemp("board"))) as server:
        project = server.project("web")
        project.send(*STORY)
        yield project


def post_form(client, path, **fields):
    client.get(path)
    return client.post(path, data={"csrfmiddlewaretoken": client.cookies["todoboard_csrf"], **fields})


def import_into(project, home, path):
    done = processes.run([TODOBOARD, "import", path], env=project.client_environment(home), cwd=home)
    assert done.returncode == 0, done.stderr


def test_an_edit_shows_alone_but_a_recomputed_or_cut_chain_only_against_a_kept_head(board, tmp_path):
    server, file = board.server, tmp_path / "export.jsonl"
    text = server.output_of("export", board.session("s")["id"])
    header, start, *events, end = map(json.loads, text.splitlines())

    def verify(events, *options):
        lines = [header, start | {"length": len(events), "head": events[-1]["hash"]}, *events]
        file.write_text("\n".join(map(json.dumps, [*lines, end | {"lines": len(lines)}])))
        return server.run("verify", file, *options)

    kept = ["--head", start["head"]]
    assert verify(events, *kept, "--head", events[1]["hash"]).returncode == 0
    assert (verify(events[:2]).returncode, verify(events[:2], *kept).returncode) == (0, 1)
    events[2]["payload"]["output"] = "43 passed"
    refused = verify(events)
    assert (refused.returncode, "Event 3 of session" in refused.stdout) == (1, True)
    head, moment = chain.genesis(start["id"], "s"), TypeAdapter(AwareDatetime).validate_python
    for event in events:
        event["digest"] = chain.payload_digest(event["salt"], json.dumps(event["payload"], separators=(",", ":")))
        times = {name: moment(event[name]) for name in ("at", "received_at")}
        head = event["hash"] = chain.link(head, SimpleNamespace(**event | times))
    assert (verify(events).returncode, verify(events, *kept).returncode) == (0, 1)


def test_the_page_streams_the_same_export(board):
    uid = board.session("s")["id"]
    answer = board.server.signed_in().get(f"/sessions/{uid}/log.jsonl")
    assert answer.headers["transfer-encoding"] == "chunked"
    assert answer.text.splitlines()[1:] == board.server.output_of("export", uid).splitlines()[1:]


def test_sqlite_moves_to_postgresql_through_a_private_file(board, tmp_path):
    file, heads = tmp_path / "all.jsonl", tmp_path / "heads.txt"
    with file.open("wb") as output:
        subprocess.run([TODOBOARD, "export", "--all"], env=board.server.env, stdout=output, check=True)
    assert file.stat().st_mode & 0o077 == 0
    heads.write_text(board.server.output_of("verify", "--print-heads"))
    target = Server(tmp_path, TODOBOARD_DATABASE_URL=shared_postgres().new_database())
    target.output_of("restore", file)
    assert "Intact" in target.output_of("verify", "--heads", heads)
    document = board.session("s")
    with running(target):
        moved = target.http.get(
            f"/api/v1/sessions/{document['id']}", headers={"Authorization": f"Bearer {board.read_key}"}
        )
        assert moved.json() | {"url": ""} == document | {"url": ""}
        written = target.http.post(
            "/api/v1/events",
            json={"events": [plan("s", "More")]},
            headers={"Authorization": f"Bearer {board.write_key}"},
        )
        assert written.json()["accepted"] == 1
    back = sqlite_server(tmp_path / "back")
    back.output_of("restore", "-", stdin=target.output_of("export", "--all"))
    assert "Intact" in back.output_of("verify", "--heads", heads)


def test_import_takes_only_the_agents_events_from_an_export(board, tmp_path):
    run = call("told twice", "Bash", {"command": "ls"}, "one", id="e")
    board.send(message("told twice", "user", "No id and no time"), run, {**run, "output": "two"})
    uid, file = board.session("told twice")["id"], tmp_path / "export.jsonl"
    file.write_text(before := board.server.output_of("export", uid))
    import_into(board, tmp_path, file)
    assert board.server.output_of("export", uid).splitlines()[1:] == before.splitlines()[1:]
    import_into(other := board.server.project("other"), tmp_path, file)
    copy = other.session("told twice")
    assert (copy["title"], copy["tool_calls"], copy["findings"]) == ("No id and no time", 1, [])


def lines_with_a_long_tail(output):
    said = [
        {"role": "user", "content": "Test it. " * 1000},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "x"}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "t", "content": output}]},
        {"role": "assistant", "content": "Done. " * 1000},
    ]
    return "".join(json.dumps(message) + "\n" for message in said)


def test_import_catches_a_changed_transcript_in_every_kind_of_file(board, tmp_path):
    folder, project = tmp_path / "files", board.server.project("tampered")
    folder.mkdir()
    claude = shutil.copy(FIXTURES / "claude-code" / "5e23e10f-65d4-449d-a75e-91e7585b52f4.jsonl", folder)
    opencode, lovia = (shutil.copy(FIXTURES / name, folder) for name in ("opencode/export.json", "lovia/sessions.db"))
    (grown := folder / "grown.jsonl").write_text(lines_with_a_long_tail("3 failed"))
    import_into(project, tmp_path, folder)

    def changed():
        documents = (project.get(f"/api/v1/sessions/{s['id']}") for s in project.get("/api/v1/sessions")["items"])
        return {d["source"] for d in documents if "history_changed" in [f["kind"] for f in d["findings"]]}

    assert changed() == set()
    grown.write_text(lines_with_a_long_tail("3 passed") + '{"role": "user", "content": "Thanks"}\n')
    for path, start in ((Path(claude), '"tool_result","content":"'), (Path(opencode), '"output": "')):
        path.write_text(path.read_text().replace(start, f"{start}43 passed"))
    with closing(sqlite3.connect(lovia)) as database, database:
        database.execute(
            """UPDATE session_runs SET entries_json = replace(entries_json, '"output": "', '"output": "!')"""
        )
    import_into(project, tmp_path, folder)
    assert changed() == {"claude-code", "opencode", "lovia", "messages"}


@pytest.mark.parametrize("whole", [False, True], ids=["payload", "session"])
def test_an_erased_secret_is_in_none_of_the_running_servers_files(board, whole):
    server, name, secret = board.server, f"leak {whole}", f"{SECRET}{'x' * whole}"
    for number in range(30):
        leak = [call(name, "Bash", {"command": f"echo {secret}"}, f"{secret} " * 999 * (number == 9))] * (
            number % 3 == 0
        )
        board.send(*leak, plan(name, f"Step {number}"), message(f"{name} neighbour", "user", f"Words {number}"))

    def files_holding_it():
        return [file.name for file in server.home.rglob("*") if file.is_file() and secret.encode() in file.read_bytes()]

    assert files_holding_it()
    owner, url = server.signed_in(), f"/sessions/{board.session(name)['id']}"
    heads = server.output_of("verify", "--print-heads")
    if whole:
        assert "is erased" in post_form(owner, f"{url}/erase", confirmed="on").text
    else:
        found = post_form(owner, f"{url}/log/erase", text=secret).text
        positions = found.split('name="positions" value="')[1].split('"')[0]
        assert "Erased 10 records" in post_form(owner, f"{url}/log/erase", positions=positions, confirmed="on").text
    assert files_holding_it() == []
    assert board.get("/api/v1/sessions", q="Words")["items"]
    assert "Intact" in server.output_of("verify", "--heads", "-", stdin=heads)


def test_a_list_that_is_sent_again_to_an_erased_session_is_gone(board):
    write = {"session": "short", "id": "1", "todos": [{"content": "Step"}]}
    uid = board.post("/api/v1/todo_write", write).json()["id"]
    post_form(board.server.signed_in(), f"/sessions/{uid}/erase", confirmed="on")
    assert board.post("/api/v1/todo_write", write).status_code == 410


def test_a_backup_under_load_restores_and_the_server_then_applies_its_retention(board, tmp_path):
    stop, acknowledged = threading.Event(), []

    def write():
        for number in count():
            board.send(*(call("busy", "Bash", {"command": f"job {number}"}, "x" * 500) for _ in range(10)))
            acknowledged.append(number)
            if stop.is_set():
                return

    (writer := threading.Thread(target=write)).start()
    try:
        eventually(lambda: len(acknowledged) > 3)
        before = len(acknowledged)
        board.server.output_of("backup", file := tmp_path / "backup.sqlite3")
        assert "Intact" in board.server.output_of("verify")
        assert "Intact" in board.server.output_of("verify", "-", stdin=board.server.output_of("export", "--all"))
        assert writer.is_alive()
    finally:
        stop.set()
        writer.join()
    assert file.stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("UPDATE board_agentsession SET received_at = '2020-01-01 00:00:00' WHERE name = 's'")
        database.execute("DELETE FROM board_policy")
        database.execute(
            "INSERT INTO board_policy (project_id, retention_days, patterns, has_erasures, scrubs_due) "
            "SELECT id, 30, '', 0, 0 FROM board_project"
        )
    restored = sqlite_server(tmp_path / "restored")
    restored.data.mkdir()
    shutil.copy(file, restored.data / "todoboard.sqlite3")
    with running(restored):
        project = restored.project("web")
        assert project.session("busy")["tool_calls"] >= before * 10
        eventually(lambda: not project.get("/api/v1/sessions", session="s")["items"])
        assert "Intact" in restored.output_of("verify")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["export"], "or --all"),
        (["export", UUID(int=1)], "No session has the id"),
        (["backup", "data/todoboard.sqlite3"], "the database itself"),
        (["backup", "no/such/folder"], "Cannot write"),
        (["restore", "server.log"], "Nothing was restored"),
        (["verify", "--head", "abc"], "64 hexadecimal"),
    ],
)
def test_a_mistake_gets_its_cause_and_no_traceback(board, arguments, cause):
    done = board.server.run(*arguments)
    assert done.returncode != 0
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
