import pytest
from django.db import connection
from django.test import Client

from tests.support.events import ago, call, labels, plan, state


def names(answer):
    return [item["session"] for item in answer.json()["items"]]


def test_the_document_keeps_a_dropped_step_that_the_list_has_lost(team):
    team.send(
        labels("s", title="Fix login", source="codex", cwd="/srv/web"),
        plan("s", "> Fix the redirect", "Write a migration"),
        plan("s", "x Fix the redirect"),
        call("s", "Read", {}, agent="scout"),
        state("s", "waiting", kind="question", reason="Ship it?"),
    )
    document = team.document("s")
    assert [todo["content"] for todo in document["todos"]] == ["Fix the redirect"]
    assert [(step["content"], step["dropped"]) for step in document["steps"]] == [
        ("Fix the redirect", False),
        ("Write a migration", True),
    ]
    expected = {"title": "Fix login", "source": "codex", "repository": "web", "project": "web", "state": "waiting"}
    assert document.items() >= {**expected, "revision": 2, "tool_calls": 2, "agent": None}.items()
    assert document["waiting"]["reason"] == "Ship it?"
    assert [(each["agent"], each["tool_calls"]) for each in document["subagents"]] == [("scout", 1)]


def test_silence_follows_from_the_time_and_a_wait_never_expires(team):
    team.send(labels("quiet", at=ago(minutes=11)), labels("busy"), state("asking", "waiting", at=ago(days=9)))
    for wanted, name in (("silent", "quiet"), ("working", "busy"), ("waiting", "asking")):
        answer = team.reader().get("/api/v1/sessions", {"state": wanted})
        assert (names(answer), answer.json()["items"][0]["state"]) == ([name], wanted)


def test_paging_gives_each_top_level_session_once(team):
    moment = ago(minutes=1)
    team.send(*(labels(f"s{number}", at=moment, agent=agent) for number in range(5) for agent in (None, "scout")))
    seen, cursor = [], ""
    while cursor is not None:
        answer = team.reader().get("/api/v1/sessions", {"limit": 2, "cursor": cursor})
        seen, cursor = seen + names(answer), answer.json()["next"]
    assert sorted(seen) == [f"s{number}" for number in range(5)]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("sessions?cursor=nonsense", 400),
        ("sessions?state=asleep", 422),
        ("sessions/not-an-id", 404),
        ("nothing-here", 404),
    ],
)
def test_errors_are_problem_documents(team, path, status):
    answer = team.reader().get(f"/api/v1/{path}")
    assert (answer.status_code, answer["Content-Type"]) == (status, "application/problem+json")


def test_only_the_projects_people_and_read_keys_can_read(team, outsiders):
    team.send(labels("s"))
    path = f"/api/v1/sessions/{team.session('s').uid}"
    writer = Client(headers={"Authorization": f"Bearer {team.write_key}"})
    strangers = [outsiders.reader(), outsiders.client_of(outsiders.owner)]
    clients = [team.reader(), team.client_of(team.viewer), writer, Client(), *strangers]
    assert [client.get(path).status_code for client in clients] == [200, 200, 403, 401, 404, 404]
    assert [names(client.get("/api/v1/sessions")) for client in strangers] == [[], []]


def test_the_description_covers_the_write_routes_and_its_page_needs_no_other_host(client, db):
    description = client.get("/api/v1/openapi.json").json()
    assert {"/api/v1/todo_write", "/api/v1/events", "/v1/traces", "/api/v1/sessions"} <= description["paths"].keys()
    assert "call_id" in description["components"]["schemas"]["ToolCallEvent"]["properties"]
    page = client.get("/api/v1/docs").text
    assert "/static/ninja/swagger-ui-bundle.js" in page
    assert "https://" not in page


def test_a_blank_label_is_none_and_a_long_wait_shows_that_it_was_cut(team):
    team.send(labels("s", title="Fix it", branch=" \t"), state("s", "waiting", reason="rm " + "x" * 5000))
    document = team.document("s")
    assert (document["title"], document["branch"], document["waiting"]["reason"][-2:]) == ("Fix it", None, "x…")


@pytest.mark.sqlite_only
@pytest.mark.django_db(transaction=True)
def test_a_key_reads_from_a_database_that_takes_no_writes(team):
    team.send(labels("s"))
    reader = team.reader()
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA query_only = ON")
        try:
            assert names(reader.get("/api/v1/sessions")) == ["s"]
        finally:
            cursor.execute("PRAGMA query_only = OFF")
