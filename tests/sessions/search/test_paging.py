import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sessions.actions.accounts import set_role
from sessions.search import hits
from tests.support.events import ago, call, labels, message, plan


def api_pages(team, **query):
    pages, cursor = [], ""
    while cursor is not None:
        page = team.reader().get("/api/v1/sessions", {**query, "cursor": cursor}).json()
        pages.append([item["session"] for item in page["items"]])
        cursor = page["next"]
    return pages


@pytest.mark.parametrize("hits_at_a_time", [2, 500])
def test_each_session_comes_once_at_its_newest_hit_whenever_it_was_imported(team, monkeypatch, hits_at_a_time):
    monkeypatch.setattr(hits, "_HITS_AT_A_TIME", hits_at_a_time)
    hours = {"c": [3, 9], "a": [1, 1.1, 1.2, 1.3, 8], "e": [7], "b": [2, 4, 6], "d": [5]}
    for name, ages in hours.items():
        team.send(*(message(name, "user", "otter", at=ago(hours=age), agent=f"helper {age}") for age in ages))
    assert api_pages(team, q="otter", limit=2) == [["a", "b"], ["c", "d"], ["e"]]


def test_the_apis_other_filters_apply_to_a_search(team):
    team.send(message("a", "user", "otter"), message("b", "user", "otter", at=ago(hours=1)))
    assert api_pages(team, q="otter", state="silent") == api_pages(team, q="otter", session="b") == [["b"]]


def test_a_session_shows_its_newest_hits_and_pages_through_the_rest(team, client, results):
    team.send(*(message("s1", "user", f"otter {age}", at=ago(minutes=age)) for age in range(60)))
    assert [each.snippet[1].text for each in results("otter")] == [" 0", " 1", " 2"]
    assert "All matches in this session" in client.get("/search", {"q": "otter"}).text
    within = {"q": "otter", "session": team.session("s1").uid}
    cursor = client.get("/search", within).context["page"].next
    shown = results(**within) + results(**within, cursor=cursor)
    assert [int(each.snippet[1].text) for each in shown] == list(range(60))


def test_a_prefix_shows_the_same_hits_as_the_whole_word(team, results):
    team.send(*(message(name, "user", "otter", at=ago(minutes=age)) for name in "ab" for age in range(5)))
    assert [each.url for each in results("ott*")] == [each.url for each in results("otter")] != []


def test_the_list_pages_from_the_most_recently_active_across_projects(team, outsiders, client):
    set_role(outsiders.project, team.viewer, "viewer")
    for side, members in enumerate((team, outsiders)):
        members.send(*(labels(f"s{age}", title="Work", at=ago(minutes=age)) for age in range(side, 55, 2)))
    first = client.get("/sessions").context
    second = client.get("/sessions", {"cursor": first["page"].next}).context
    assert [row.session.name for row in first["rows"] + second["rows"]] == [f"s{age}" for age in range(55)]


@pytest.mark.parametrize("path", ["/search", "/sessions", "/audit", "/api/v1/sessions"])
@pytest.mark.parametrize("cursor", ["x", "-1", "²", "9" * 40, "1_2_3"])
def test_a_made_up_cursor_is_refused(client, path, cursor):
    assert client.get(path, {"q": "otter", "cursor": cursor}).status_code == 400


@pytest.mark.parametrize(
    ("path", "most"),
    [
        ("/sessions", 19),
        ("/search?q=otter", 20),
        ("/search?q=otter&file=a.py&repository=web", 22),
        # Sign-in 2, projects, calls, their agents 2, their answers, filter choices 2, the menu, the rebuild notice.
        ("/audit", 11),
        ("/audit?finding=any", 12),
        ("/api/v1/sessions", 7),
        ("/api/v1/sessions?q=otter", 7),
    ],
)
def test_a_page_takes_the_same_few_queries_however_much_it_shows(team, client, path, most):
    def queries_after_adding(names):
        for name in names:
            team.send(
                labels(name, cwd="/src/web"),
                plan(name, "> Feed the otter", "Write the migration"),
                call(name, "Edit", {"file_path": "a.py"}, "otter", agent="helper"),
                message(name, "user", "otter"),
                plan(name, "x Feed the otter"),
            )
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path).status_code == 200
        return len(queries)

    assert queries_after_adding(["first"]) == queries_after_adding([f"s{number}" for number in range(12)]) <= most
