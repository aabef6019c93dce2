"""What a release left on an agent's machine keeps working."""

import json
import subprocess

import pytest

from tests.client.machine import plan_of, scratch_machine, todo_write
from tests.releases.frozen import GROWING_TRANSCRIPT, stored_sessions
from tests.sources.reading import CODEX
from tests.support.waiting import eventually
from todoboard.client.toolkit import MemoryStore, TodoList, TodoToolkit

AGENTS = ("claude-code", "codex", "gemini-cli", "opencode")


@pytest.fixture(scope="module")
def project(release, tmp_path_factory):
    with release.server(tmp_path_factory.mktemp("release"), "sqlite") as server:
        yield release.project(server.start(), "sqlite")


@pytest.fixture
def machine(release, project, tmp_path):
    with scratch_machine(tmp_path.resolve() / "home") as machine:
        release.set_up_client(machine.home, project)
        yield machine


def test_its_spool_is_delivered(machine, project):
    assert len(machine.records()) == 2
    machine.run("doctor")
    machine.drained()
    session = project.session("spooled")
    assert (plan_of(session), session["tool_calls"]) == ([("Wait for the server", "completed")], 2)


def test_the_hook_that_it_wrote_reports_to_its_server_within_its_limits(machine, project):
    [entry] = json.loads((machine.home / ".claude/settings.json").read_text())["hooks"]["PostToolUse"]
    [hook] = entry["hooks"]
    for name in ("diary", "work"):
        payload = json.dumps(todo_write(name, "t1", ("Read", "pending"), cwd=str(machine.home / name)))
        subprocess.run(hook["command"], shell=True, env=machine.env, input=payload, text=True, check=True)
    assert plan_of(eventually(lambda: project.session("work"))) == [("Read", "pending")]
    assert project.session("diary") is None


def test_connecting_again_keeps_its_choices_and_adds_no_second_hook(machine):
    def choices():
        saved = json.loads((machine.state / "settings.json").read_text())
        return [saved[name] for name in ("url", "key", "folders", "feedback")]

    before = choices()
    for agent in AGENTS:
        machine.output_of("connect", agent)
    assert choices() == before
    for name in (".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"):
        for entries in json.loads((machine.home / name).read_text())["hooks"].values():
            assert len({json.dumps(entry.get("matcher")) for entry in entries}) == len(entries)


def test_disconnecting_removes_all_that_it_wrote_and_no_more(machine):
    for agent in AGENTS:
        machine.output_of("disconnect", agent)
    left = [path for path in machine.home.rglob("*") if path.is_file() and machine.state not in path.parents]
    assert [path for path in left if "backup" not in path.name and "todoboard" in path.read_text()] == []
    assert json.loads((machine.home / ".claude/settings.json").read_text()) == {"theme": "dark"}


def test_an_import_goes_on_from_where_it_stopped(machine, project):
    (machine.state / "settings.json").unlink()  # The import came before the limits were set.
    transcript, whole = machine.home / GROWING_TRANSCRIPT, project.server.project("read whole")
    with transcript.open("ab") as file:
        file.write(CODEX.read_bytes()[transcript.stat().st_size :])

    said = machine.use(project.server.url, project.write_key).output_of("import", transcript)

    assert "already had" not in said
    machine.use(project.server.url, whole.write_key).output_of("import", transcript)
    [(name, expected)] = stored_sessions(whole).items()
    found = stored_sessions(project)[name]
    assert (found["tool_calls"], found["todos"]) == (expected["tool_calls"], expected["todos"])
    assert "already had" in machine.use(project.server.url, project.write_key).output_of(
        "import", transcript, "--again"
    )


def test_its_todo_list_loads_whole_and_goes_on(release):
    text = (release.folder / "todo-list.json").read_text()
    store = MemoryStore(TodoList.model_validate_json(text))
    written, loaded = json.loads(text), store.load().model_dump(mode="json")
    assert all(old.items() <= new.items() for old, new in zip(written["todos"], loaded["todos"], strict=True))
    toolkit = TodoToolkit("tree", store=store, reporter=False)
    toolkit.call("todo_add", {"title": "Pack"})
    assert [todo.content for todo in toolkit.todos] == ["Plan the trip", "Book the train", "Pack"]
    assert len({todo.id for todo in toolkit.todos}) == 3
