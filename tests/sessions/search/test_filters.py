"""The filters that the sessions list and search share."""

import pytest

from sessions.actions.accounts import set_role
from sessions.search import filters as filters_module
from tests.support.events import call, labels, message, plan, state

MONDAY, TUESDAY, WEDNESDAY = (f"2026-03-0{day}T12:00:00Z" for day in (2, 3, 4))


@pytest.fixture
def history(team):
    sed = {"command": "sed -i 's/floor/round/' src/proration.py"}
    team.send(
        labels("sed", cwd="/src/billing", branch="main", source="codex", user="ada", at=TUESDAY),
        call("sed", "Bash", sed, exit_code=0, at=TUESDAY),
        message("sed", "assistant", "All done with the rounding", at=TUESDAY),
        state("sed", "ended", at=TUESDAY),
        labels("edit", cwd="/src/web", branch="fix", source="claude-code", user="bo", at=MONDAY),
        call("edit", "Edit", {"file_path": "/src/web/src/proration.py"}, "ok", agent="helper", at=MONDAY),
        plan("edit", "Write the migration", at=MONDAY),
        message("edit", "assistant", "All done", at=WEDNESDAY),
        state("edit", "ended", at=WEDNESDAY),
        call("read", "Read", {"file_path": "src/proration.py"}, "all done"),
    )


@pytest.fixture
def listed(client):
    return lambda **filters: [row.session.name for row in client.get("/sessions", filters).context["rows"]]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, ["read", "edit", "sed"]),
        ({"project": "web"}, ["read", "edit", "sed"]),
        ({"repository": "billing"}, ["sed"]),
        ({"branch": "fix"}, ["edit"]),
        ({"agent": "codex"}, ["sed"]),
        ({"agent": "Claude Code"}, ["edit"]),
        ({"person": "ada"}, ["sed"]),
        ({"state": "working"}, ["read"]),
        ({"state": "ended", "person": "bo"}, ["edit"]),
        ({"finding": "any"}, []),  # Steps that were left open are quiet, and found only by name.
        ({"finding": "left_open"}, ["edit"]),
        ({"finding": "stuck"}, []),
        ({"tool": "Read"}, ["read"]),
        ({"file": "src/proration.py"}, ["edit", "sed"]),
        ({"file": "proration.py", "repository": "web"}, ["edit"]),
        ({"file": "lib/proration.py"}, []),
        ({"file": "///"}, []),
        ({"since": "2026-03-04"}, ["read", "edit"]),
        ({"since": "2026-03-03", "until": "2026-03-04"}, ["edit", "sed"]),
    ],
)
def test_a_filter_narrows_the_list_and_a_search_alike(history, listed, found, filters, expected):
    assert listed(**filters) == expected
    assert found("done", **filters) == expected


def test_one_search_tells_which_session_changed_a_file_on_a_day(history, results, listed):
    tuesday = {"since": "2026-03-03", "until": "2026-03-03"}
    for hits in (results(file="src/proration.py", **tuesday), results("src/proration.py", **tuesday)):
        assert [(hit.passage.session.name, hit.label, hit.has_changed_it) for hit in hits] == [("sed", "Bash", True)]
    assert listed(file="src/proration.py", **tuesday) == ["sed"]
    assert listed(**tuesday) == ["sed"]  # The other lay idle between Monday and Wednesday.


def test_a_day_is_the_browsers_day(history, client, found):
    client.cookies["todoboard_zone"] = "Pacific/Auckland"
    assert found("rounding", since="2026-03-03", until="2026-03-03") == []
    assert found("rounding", since="2026-03-04", until="2026-03-04") == ["sed"]


@pytest.mark.parametrize("few_calls", [1, 1000])
def test_a_subagents_tool_and_a_todo_tool_count_as_used(history, listed, monkeypatch, few_calls):
    monkeypatch.setattr(filters_module, "_FEW_CALLS", few_calls)
    assert listed(tool="Edit") == listed(tool="todo_write") == ["edit"]
    assert listed(tool="Edit", since="2026-03-03") == []


def test_a_search_can_look_in_one_kind_of_text(history, found):
    assert (found("done", kind="call"), found("done", kind="message")) == (["read"], ["edit", "sed"])


def test_filters_without_words_list_the_sessions(history, client):
    assert [row.session.name for row in client.get("/search", {"person": "ada"}).context["rows"]] == ["sed"]


def test_another_projects_sessions_never_show(history, team, outsiders, client, found, listed):
    outsiders.send(labels("theirs", cwd="/src/hidden"), call("theirs", "Peek", "done"), plan("theirs", "Get done"))
    outsiders.send(call("theirs", "Edit", {"file_path": "src/proration.py"}, "ok"))
    assert "theirs" not in found("done") + found(file="proration.py") + listed() + listed(file="proration.py")
    assert found("done", session=outsiders.session("theirs").uid) == listed(tool="Peek") == []
    assert len(team.reader().get("/api/v1/sessions", {"q": "done"}).json()["items"]) == 3
    assert not {"hidden", "Peek"} & {
        each for values in client.get("/sessions").context["choices"].values() for each in values
    }
    assert client.get("/search", {"q": "done", "project": "other"}).status_code == 400

    set_role(outsiders.project, team.viewer, "viewer")
    assert found("done", project="other") == listed(project="other") == ["theirs"]


@pytest.mark.parametrize("path", ["/sessions", "/search", "/audit", "/audit.csv"])
@pytest.mark.parametrize(
    "query", [{"since": "soon"}, {"until": "9999-12-31"}, {"since": "0001-01-01"}, {"finding": "x"}]
)
def test_a_filter_that_makes_no_sense_is_named_and_shows_nothing(history, client, path, query):
    answer = client.get(path, {"q": "done", **query})
    assert answer.status_code == 400
    assert list(answer.context["form"].errors) == list(query)
    assert "billing" not in answer.text
