"""What does not fit on a card or a row is counted there, and the counts agree with the session's page."""

import pytest

from sessions.actions.log import append
from sessions.projections.rebuild import rebuild
from tests.support.events import ago, call, labels, message, plan, state
from tests.support.stories import reads

CHORES = ["Read", "Sketch", "Build", "Measure", "Tune", "Review", "Merge", "Deploy"]


@pytest.fixture
def text_of(team):
    client = team.client_of(team.viewer)
    return lambda path: client.get(path).text


def test_the_card_the_list_and_search_count_subagents_calls_as_the_page_does(team, text_of):
    team.send(labels("s", title="Otter"), *reads("s", 2), *reads("s", 3, agent="a"), *reads("s", 4, agent="b"))
    team.send(state("s", "ended"))
    for path in (team.session("s").get_absolute_url(), "/", "/sessions", "/search?q=otter"):
        assert "9 calls" in text_of(path), path
    assert team.document("s")["tool_calls"] == 2


def test_a_waiting_card_keeps_its_progress(team, text_of):
    team.send(plan("s", "x Read", "> Fix", "Ship"), state("s", "waiting", kind="question", reason="Which?"))
    assert "1 of 3" in text_of("/")


def test_subagents_and_dropped_steps_that_do_not_fit_are_counted(team, text_of):
    team.send(plan("s", "> Keep going", *CHORES), plan("s", "> Keep going"))
    team.send(*(call("s", "Read", "a", agent=f"helper {number}") for number in range(7)))
    board = text_of("/")
    assert "3 of them dropped" in board
    assert "and 4 more at work" in board


def test_what_ended_yesterday_is_not_said_to_have_ended_today(team, text_of):
    team.send(state("s", "ended", at=ago(hours=23, minutes=59)))
    board = text_of("/")
    assert "Ended in the last 24 hours" in board
    assert "today" not in board


@pytest.mark.parametrize(
    ("events", "is_told"),
    [
        ([call("s", "Read", "a", feed="transcript")], True),
        ([call("s", "Read", "a", feed="transcript", yields_to="hook")], True),
        ([], False),
        ([message("s", "user", "Go", feed="hook", yields_to="transcript")], False),
        ([call("s", "Read", "a", feed="transcript"), call("s", "Read", "a", feed="hook")], False),
    ],
)
def test_only_an_agent_that_reports_without_hooks_is_told_to_connect(team, text_of, events, is_told):
    team.send(labels("s", source="codex"), *events)
    for path in ("/", team.session("s").get_absolute_url()):
        assert ("todoboard connect codex" in text_of(path)) == is_told


def test_a_session_whose_projection_failed_says_so_until_it_is_rebuilt(team, text_of):
    team.send(call("s", "Read", "a", agent="scout"))
    append([team.submission(state("s", "ended"))], project=False)
    paths = ("/", "/sessions", team.session("s").get_absolute_url(), team.session("s", "scout").get_absolute_url())
    assert all("behind its log" in text_of(path).lower() for path in paths)
    rebuild(team.session("s"))
    assert not any("behind its log" in text_of(path).lower() for path in paths)


def test_calls_are_before_the_plan_only_until_it_is_written(team):
    team.send(message("s", "user", "Go"), *reads("s", 2), plan("s", "Repair"), *reads("s", 3))
    page = team.client_of(team.viewer).get(team.session("s").get_absolute_url()).context["page"]
    parts = [(part.label, part.counts.calls) for part in page.outline[1:]]
    assert parts == [("Before the plan", 2), ("Outside any step", 3)]
