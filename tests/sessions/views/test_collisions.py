"""Two live sessions that edit one file."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from sessions.actions import erasure
from sessions.actions.inbox import acknowledge, hand_over
from sessions.actions.keys import create_key
from sessions.live.sweep import Sweep
from sessions.models import FileChange
from sessions.projections.rebuild import rebuild
from sessions.queries.cards import load_cards
from sessions.queries.collisions import collisions_of
from sessions.queries.inbox import inbox_of
from tests.support.events import ago, call, labels, state
from tests.support.team import Team

PATCH = "*** Begin Patch\n*** Update File: src/cart.py\n@@\n-a\n+b\n*** End Patch"


def start(session, **fields):
    return labels(session, **{"title": f"Task {session}", "cwd": "/src/shop", "host": "laptop", **fields})


def edit(session, path="/src/shop/src/cart.py", **fields):
    return call(session, "Edit", {"file_path": path, "old_string": "a", "new_string": "b"}, "Edited.", **fields)


def shell(session, command, **arguments):
    return call(session, "exec_command", {"cmd": command, **arguments}, exit_code=0)


def kinds(team, *names):
    return [[notice["kind"] for notice in team.document(name)["notices"]] for name in names or "ab"]


def told(team, name, agent=None):
    return inbox_of(team.session(name), agent, feedback=True, second_look=False)


@pytest.fixture
def colliding(team):
    team.send(start("a"), edit("a"))
    team.send(start("b"), edit("b"))


BOTH, QUIET, NEITHER = [["collision"]] * 2, [["parallel_edit"]] * 2, [[], []]


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ([start("b"), edit("b")], BOTH),
        ([edit("b", "src/cart.py"), start("b")], BOTH),
        ([start("b"), call("b", "apply_patch", PATCH, "Success.")], BOTH),
        ([start("b"), shell("b", "cd src && sed -i s/a/b/ cart.py")], BOTH),
        ([start("b"), shell("b", "echo x >> cart.py", workdir="/src/shop/src")], BOTH),
        ([start("b", cwd="/src/shop/docs"), edit("b", "../src/cart.py")], BOTH),
        ([start("b"), edit("b", "src/cart.py", agent="helper")], BOTH),
        ([start("b", host=None), edit("b")], BOTH),
        ([start("b"), edit("b"), state("b", "idle")], BOTH),
        ([start("b", host="desktop"), edit("b")], QUIET),
        ([start("b", host=None, user="bo"), edit("b")], QUIET),
        ([start("b", cwd="/src/fix", repository="shop"), edit("b", "src/cart.py")], QUIET),
        ([start("b"), edit("b", "/src/shop/.claude/worktrees/fix/src/cart.py")], QUIET),
        ([start("b", cwd="/src/blog"), edit("b", "src/cart.py")], NEITHER),
        ([start("b"), edit("b", "tests/cart.py")], NEITHER),
        ([start("b"), shell("b", "echo x >> src/cart.py", workdir="/src/blog")], NEITHER),
        ([start("b", cwd=None), edit("b", "src/cart.py")], NEITHER),
        ([start("b"), edit("b", is_error=True)], NEITHER),
        ([start("b"), edit("b", refused=True)], NEITHER),
        ([start("b"), {**edit("b"), "output": None}], NEITHER),
        ([start("b"), shell("b", "cat src/cart.py")], NEITHER),
        ([start("b"), edit("a", agent="helper"), edit("a", agent="other")], NEITHER),
        ([start("b"), edit("b"), state("b", "ended")], NEITHER),
    ],
)
def test_what_counts(team, second, expected):
    team.send(start("a"), edit("a"))
    team.send(*second)
    assert kinds(team) == expected


@pytest.mark.parametrize(
    ("folder", "one", "other", "expected"),
    [
        ("C:\\src\\shop", "C:\\src\\shop\\src\\cart.py", "src/cart.py", BOTH),
        ("/home/ana/shop", "~/shop/cart.py", "cart.py", BOTH),
        ("/private/tmp/shop", "/tmp/shop/cart.py", "./cart.py", BOTH),
        ("/src/shop", "/tmp/notes.txt", "/tmp/notes.txt", NEITHER),
    ],
)
def test_spellings_of_a_path(team, folder, one, other, expected):
    team.send(start("a", cwd=folder), edit("a", one), start("b", cwd=folder), edit("b", other))
    assert kinds(team) == expected


@pytest.mark.parametrize(
    ("feed", "minutes", "expected"),
    [
        ("transcript", (8, 7, 4, 3), NEITHER),
        ("transcript", (8, 4, 7, 3), BOTH),
        ("transcript", (50, 30, 40, 20), NEITHER),
        ("hook", (50, 40, 30, 20), BOTH),
        ("hook", (500, 300, 400, 200), NEITHER),
    ],
)
def test_a_transcript_counts_only_while_it_grows_beside_the_other(team, feed, minutes, expected):
    a_start, a_edit, b_start, b_edit = ({"at": ago(minutes=each), "feed": feed} for each in minutes)
    team.send(start("a", **a_start), edit("a", **a_edit), state("a", "idle", **a_edit))
    team.send(start("b", **b_start), edit("b", **b_edit), state("b", "idle", **b_edit))
    assert kinds(team) == expected


def test_a_session_that_has_gone_silent_does_not_count(team):
    team.send(start("a", at=ago(minutes=20)), edit("a", at=ago(minutes=15)), start("b"), edit("b"))
    assert kinds(team) == NEITHER


def test_a_fork_does_not_collide_through_the_edits_that_it_copied(team):
    copied = edit("a", at=ago(minutes=2))
    team.send(start("a"), copied, start("b", forked_from="a"), {**copied, "session": "b"}, edit("a"))
    assert kinds(team) == NEITHER
    team.send(edit("b"))
    assert kinds(team) == BOTH


def test_another_projects_session_is_never_named(team):
    other = Team("other")
    team.send(start("a"), edit("a"))
    other.send(start("b"), edit("b"))
    assert collisions_of([team.session("a").pk, other.session("b").pk]) == {}


def test_cards_pages_and_documents_link_to_the_other(team, colliding):
    client, a, b = team.client_of(team.viewer), team.session("a"), team.session("b")
    assert client.get("/").text.count("<b>Collision:</b>") == 2
    for one, other in ((a, b), (b, a)):
        banner = client.get(one.get_absolute_url()).text.partition("<b>Collision.</b>")[2].partition("</p>")[0]
        assert f'href="{other.get_absolute_url()}"' in banner
        assert ">src/cart.py</code>" in banner
        [notice] = team.document(one.name)["notices"]
        assert other.get_absolute_url() in notice["message"]
        assert notice["evidence"] == [one.calls.get().call_id]


def test_only_the_later_agent_is_told_and_only_once(team, colliding):
    assert told(team, "a").text == ""
    inbox = told(team, "b")
    assert "Another live session edited `src/cart.py` before you did." in inbox.text
    assert "Task a" not in inbox.text
    acknowledge(team.submission().key, "b", [item.id for item in inbox.feedback])
    team.send(edit("b"))
    rebuild(team.session("b"))
    assert told(team, "b").text == ""
    assert kinds(team) == BOTH


def test_an_agent_that_uses_the_todo_tools_is_told_once(team, colliding):
    assert ["cart.py" in hand_over(team.submission().key, "b") for _ in range(2)] == [True, False]


def test_a_subagent_is_told_of_its_own_edit_and_a_worktree_of_none(team):
    team.send(start("a"), edit("a"))
    team.send(start("b"), edit("b", agent="writer"), labels("b", agent="reader"))
    team.send(start("c", cwd="/src/fix", repository="shop"), edit("c", "src/cart.py"))
    assert [bool(told(team, *who).text) for who in (("b", "writer"), ("b", "reader"), ("c",))] == [True, False, False]


def test_two_people_on_one_machine_collide(team):
    for name, person in (("a", team.owner), ("b", team.viewer)):
        team.send(start(name), edit(name), key=create_key(team.project, "write", user=person))
    assert kinds(team) == BOTH


@pytest.mark.parametrize(
    "clear",
    [
        lambda team: team.send(state("b", "ended")),
        lambda team: erasure.erase_session(team.session("b"), by=team.owner, reason=""),
        lambda team: FileChange.objects.filter(root=team.session("b")).update(at=timezone.now() - timedelta(hours=3)),
    ],
)
def test_the_sweep_renders_the_other_card_as_a_collision_comes_and_goes(team, clear):
    sweep, projects = Sweep(), [team.project.pk]
    team.send(start("a"), edit("a"))
    a = team.session("a").pk
    sweep.changed_sessions(projects)
    team.send(start("b"), edit("b"))
    assert a in sweep.changed_sessions(projects)
    assert a not in sweep.changed_sessions(projects)
    clear(team)
    assert a in sweep.changed_sessions(projects)
    assert load_cards([a])[0].collisions == load_cards([a], sweep.collisions)[0].collisions == []


def test_a_pushed_card_has_the_sweeps_collisions_and_reads_no_edits_for_them(team):
    team.send(start("a"), edit("a"), start("b"), edit("b"))
    (sweep := Sweep()).changed_sessions([team.project.pk])
    a = team.session("a").pk
    with CaptureQueriesContext(connection) as queries:
        [card] = load_cards([a], sweep.collisions)
    assert [each.other.name for each in card.collisions] == ["b"]
    assert not any("basename" in query["sql"] for query in queries)
    team.send(start("c"), edit("c"))
    assert len(load_cards([team.session("c").pk], sweep.collisions)[0].collisions) == 2


def test_the_sweep_sees_a_collision_that_came_and_went(team):
    sweep = Sweep()
    team.send(start("b"), edit("b"), start("a"), edit("a"), state("b", "ended"))
    assert team.session("a").pk in sweep.changed_sessions([team.project.pk])


def test_any_number_of_sessions_costs_two_queries(team):
    team.send(*(event for name in "abcdef" for event in (start(name), edit(name))))
    ids = [team.session(name).pk for name in "abcdef"]
    with CaptureQueriesContext(connection) as queries:
        assert [len(each) for each in collisions_of(ids).values()] == [5] * 6
    assert len(queries) == 2
