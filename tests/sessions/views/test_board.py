import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sessions.live.sweep import Sweep
from sessions.models.session import SILENT_AFTER, AgentSession
from tests.support.events import ago, call, labels, plan, state


def board(team, user=None, **query):
    sections = team.client_of(user or team.viewer).get("/", query).context["sections"]
    return {section.value: [card.session.name for card in cards] for section, cards in sections.items() if cards}


def test_each_session_is_in_its_section_and_the_longest_wait_is_first(team):
    team.send(
        state("asked", "waiting", at=ago(minutes=1)),
        state("asked-long-ago", "waiting", at=ago(hours=20)),
        state("forgotten", "waiting", at=ago(days=30)),
        labels("working"),
        state("idle", "idle"),
        labels("quiet", at=ago(minutes=11)),
        state("ended", "ended", at=ago(hours=23)),
        state("old", "ended", at=ago(hours=25)),
    )
    assert board(team) == {
        "waiting": ["asked-long-ago", "asked"],
        "old_waits": ["forgotten"],
        "working": ["working"],
        "idle": ["idle"],
        "silent": ["quiet"],
        "ended": ["ended"],
        "earlier": ["old"],
    }


def test_a_subagents_wait_is_its_parents_until_the_parent_ends(team):
    team.send(state("s", "waiting", agent="scout", kind="permission", reason="rm -r build", at=ago(hours=2)))
    assert board(team) == {"waiting": ["s"]}
    team.send(state("s", "ended"))
    assert board(team) == {"ended": ["s"]}


def test_an_agent_whose_clock_is_ahead_still_goes_quiet(team):
    team.send(labels("s", at=ago(hours=-8)))
    assert board(team) == {"working": ["s"]}
    sweep = Sweep()
    AgentSession.objects.update(received_at=sweep.at - SILENT_AFTER)
    assert board(team) == {"silent": ["s"]}
    assert sweep.changed_sessions([team.project.pk]) == {AgentSession.objects.in_state("silent").get().pk}


def test_a_busy_subagent_keeps_its_parent_from_going_quiet(team):
    team.send(labels("s", at=ago(hours=1)), call("s", "Read", {}, agent="scout"))
    assert board(team) == {"working": ["s"]}


@pytest.mark.parametrize("query", [{"repository": "api"}, {"agent": "codex"}, {"person": "ci"}])
def test_filters_come_from_the_url(team, query):
    team.send(labels("wanted", cwd="/srv/api", source="codex", user="ci"), labels("other", cwd="/srv/web"))
    assert board(team, **query) == {"working": ["wanted"]}


def test_an_outsider_sees_nothing_even_by_naming_the_project(team, outsiders):
    team.send(labels("s", title="Secret plans", cwd="/srv/hidden"))
    page = outsiders.client_of(outsiders.owner).get("/", {"project": "web"}).text
    assert "Secret plans" not in page
    assert "hidden<" not in page


def test_a_dismissed_card_is_gone_for_that_person_until_its_next_event(team):
    team.send(state("s", "waiting"))
    assert team.client_of(team.viewer).post(f"/sessions/{team.session('s').uid}/dismiss").status_code == 204
    assert (board(team), board(team, team.owner)) == ({}, {"waiting": ["s"]})
    team.send(call("s", "Bash", "ls"))
    assert board(team) == {"working": ["s"]}


def test_a_dropped_step_stays_in_the_total_and_in_sight_in_a_long_plan(team):
    chores = [f"x {chore}" for chore in ["Read", "Sketch", "Build", "Measure", "Tune", "Review", "Merge", "Deploy"]]
    team.send(plan("s", "Write a rollback migration", *chores), plan("s", *chores))
    page = team.client_of(team.viewer).get("/").text
    assert "8 of 9" in page
    assert "Write a rollback migration" in page


def test_a_card_without_a_plan_shows_recent_calls_and_says_why(team):
    team.send(labels("s", source="codex"), *(call("s", "Read", {"path": f"file{number}.py"}) for number in range(6)))
    page = team.client_of(team.viewer).get("/").text
    assert [f"Read file{number}.py" in page for number in range(6)] == [False, False, True, True, True, True]
    assert "Codex ships with its todo tool off" in page


def test_the_number_of_queries_does_not_grow_with_the_board(team):
    def queries(names):
        for name in names:
            team.send(plan(name, "> A"), call(name, "Read", {}, agent="scout"))
        with CaptureQueriesContext(connection) as captured:
            client.get("/")
        return len(captured)

    client = team.client_of(team.viewer)
    assert queries("a") == queries("bcdefgh")


def test_a_session_with_a_blank_name_still_has_a_link_to_click(team):
    team.send(labels(" ", title=" "))
    assert ">Unnamed session</a>" in team.client_of(team.viewer).get("/").text
