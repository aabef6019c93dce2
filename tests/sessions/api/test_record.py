import pytest

from tests.support.events import ago, call
from tests.support.stories import login_fix, reads

KINDS = ["events", "calls", "revisions"]


def url_of(team, kind, agent=""):
    return f"/api/v1/sessions/{team.session('s', agent).uid}/{kind}"


def pages(team, kind, agent="", **query):
    cursor = ""
    while cursor is not None:
        page = team.reader().get(url_of(team, kind, agent), {"cursor": cursor, **query}).json()
        yield page["items"]
        cursor = page["next"]


def items(team, kind, agent="", **query):
    return [item for page in pages(team, kind, agent, **query) for item in page]


@pytest.mark.parametrize(("kind", "count"), [("events", 29), ("calls", 21), ("revisions", 4)])
def test_small_pages_add_up_to_the_whole(team, kind, count):
    team.send(*login_fix("s"))
    assert len(items(team, kind)) == count
    assert items(team, kind, limit=2) == items(team, kind)


def test_the_items_hold_what_was_reported(team):
    team.send(*login_fix("s"))
    events = items(team, "events")
    assert (events[1]["event"]["text"], events[-1]["hash"]) == (
        "People land on the **home** page.",
        team.session("s").head,
    )
    edit = next(each for each in items(team, "calls") if each["call_id"] == "edited")
    assert (edit["outcome"], edit["output"], edit["files"]) == ("ok", "Edited.", ["/work/web/views.py"])
    assert edit["input"]["old_string"] == "keep()\nhome()"
    revision = items(team, "revisions")[2]
    assert (revision["call_id"], len(revision["todos"])) == ("dropped", 3)
    assert {change["kind"] for change in revision["changes"]} == {"completed", "started", "dropped"}


def test_a_subagent_has_its_own(team):
    team.send(*login_fix("s"))
    assert [each["call_id"] for each in items(team, "calls", "scout")] == ["searched"]
    assert [each["event"]["type"] for each in items(team, "events", "scout")] == ["session", "tool_call"]


def test_calls_of_one_moment_are_neither_lost_nor_repeated(team):
    sent = reads("s", 5, at=ago(minutes=1))
    team.send(*sent)
    assert [each["call_id"] for each in items(team, "calls", limit=2)] == [each["call_id"] for each in sent]


def test_a_page_of_large_calls_ends_early(team):
    team.send(*(call("s", "Read", {}, "a " * 500_000) for _ in range(10)))
    assert [len(page) for page in pages(team, "calls")] == [9, 1]


@pytest.mark.parametrize("kind", KINDS)
def test_a_page_takes_a_fixed_number_of_queries(team, kind, django_assert_max_num_queries):
    team.send(*login_fix("s"))
    url = url_of(team, kind)
    with django_assert_max_num_queries(6):
        assert team.reader().get(url).status_code == 200


@pytest.mark.parametrize("kind", KINDS)
def test_strangers_write_keys_and_bad_cursors_are_refused(team, outsiders, client, kind):
    team.send(*login_fix("s"))
    url = url_of(team, kind)
    assert outsiders.reader().get(url).status_code == 404
    assert client.get(url).status_code == 401
    assert client.get(url, headers={"Authorization": f"Bearer {team.write_key}"}).status_code == 403
    for cursor in ("x", "9" * 30, "-1"):
        assert "cursor" in team.reader().get(url, {"cursor": cursor}).json()["detail"]
    assert team.reader().get(url, {"limit": 0}).status_code == 422
