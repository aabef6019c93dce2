import threading
from contextlib import contextmanager

from tests.sources.reading import ClaudeLines, just_now, lines, write
from tests.support.server import eventually
from todoboard.client.connection import Connection
from todoboard.client.delivery import Delivery
from todoboard.client.importing import importer
from todoboard.client.importing.watching import watch


@contextmanager
def watching(project, *paths):
    stop, warnings = threading.Event(), []
    connection = Connection(project.server.url, project.write_key)
    thread = threading.Thread(target=watch, args=(connection, paths, stop, warnings.append))
    thread.start()
    try:
        yield warnings
    finally:
        stop.set()
        thread.join(20)
    assert not thread.is_alive()


def wait_for(project, name, **fields):
    assert eventually(lambda: fields.items() <= (project.session(name) or {}).items())


def test_an_agent_folder_is_followed_from_before_it_exists_and_its_sessions_outlive_it(project, home):
    make, path = ClaudeLines("grows", just_now()), home / ".claude/projects/web/grows.jsonl"
    with watching(project) as warnings:
        write(path, [make.call("c1", "Read", {})])
        wait_for(project, "grows", tool_calls=1, state="working")
        with path.open("a") as file:
            file.write(lines([make.call("c2", "AskUserQuestion", {"questions": [{"question": "Which?"}]})]))
        wait_for(project, "grows", tool_calls=2, state="waiting")
        write(path, [make.call("c3", "Read", {})])
        wait_for(project, "grows", tool_calls=3)
        path.unlink()
        write(path.parent.parent / "api/other.jsonl", [ClaudeLines("other", just_now()).user("Go")])
        wait_for(project, "other", title="Go")
    assert project.session("grows")["tool_calls"] == 3
    assert warnings == []


def test_a_named_file_is_sent_once_the_server_is_back(own_server, tmp_path):
    project = own_server.project()
    path = write(tmp_path / "a.jsonl", [ClaudeLines("late").call("c1", "Read", {})])
    with watching(project, path) as warnings:
        assert "Cannot reach" in eventually(lambda: warnings)[0]
        own_server.start()
        wait_for(project, "late", tool_calls=1, state="ended")


def test_a_history_that_takes_a_while_shows_on_the_board_but_a_growing_file_does_not(project, home, monkeypatch):
    reports = []
    monkeypatch.setattr(importer, "_GROUP_BYTES", 1)
    monkeypatch.setattr("todoboard.client.importing.watching._SECONDS_UNNOTICED", 1e-9)
    monkeypatch.setattr(Delivery, "report_import", lambda self, *counts: reports.append(counts))
    makers = {name: ClaudeLines(name, just_now()) for name in "abc"}
    paths = [write(home / f"history/{name}.jsonl", [make.user("Go")]) for name, make in makers.items()]
    with watching(project, home / "history"):
        eventually(lambda: len(reports) == 3)
        with paths[0].open("a") as file:
            file.write(lines([makers["a"].call("c1", "Read", {})]))
        wait_for(project, "a", tool_calls=1)
    assert reports == [(1, 3), (2, 3), (3, 3)]
