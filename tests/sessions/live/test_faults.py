"""A fault in one card or one page costs only that card or page."""

import json
from datetime import timedelta

import pytest
from django.db import OperationalError

from sessions.answering.authority import Answerer
from sessions.live import hub
from sessions.live.sweep import Sweep
from sessions.live.watchers import BoardWatcher, Viewer
from sessions.models import AgentSession
from sessions.queries.board import Board
from sessions.queries.cards import Card
from sessions.signals import Changes
from tests.support.events import plan, state


def watcher_of(team):
    user, projects = team.viewer, frozenset([team.project.pk])
    viewer = Viewer(
        user.pk, team.client_of(user).session.session_key, user.get_session_auth_hash(), projects, Answerer.of(user)
    )
    return BoardWatcher(None, viewer, Board(user.pk, projects))


def push(*watchers, sweeping=False):
    """Each watcher's frames by type, after every session has changed."""
    sweep = Sweep()
    sweep.at += timedelta(minutes=-1) if sweeping else timedelta()
    changes = Changes(frozenset(AgentSession.objects.values_list("pk", flat=True)))
    outgoing = hub._round(list(watchers), changes, sweep)
    return [[json.loads(frame) for frame in outgoing.get(watcher, [])] for watcher in watchers]


def types(frames):
    return [frame["type"] for frame in frames]


def html(frames):
    return "".join(frame.get("html", "") for frame in frames)


@pytest.fixture(params=["load", "place", "render"])
def bad_session(request, team, outsiders, monkeypatch):
    """Breaks the card of the session `bad` at one stage, between two sound ones."""
    team.send(plan("first", "First step"), plan("bad", "Hidden step"), plan("last", "Last step"))
    team.send(state("bad", "waiting"))
    outsiders.send(plan("theirs", "Their step"))
    if request.param == "load":
        AgentSession.objects.filter(name="bad").update(plan_data={"steps": 7})
    elif request.param == "place":
        AgentSession.objects.filter(name="bad").update(summary_data={"declared": 7})
    else:
        AgentSession.objects.filter(name="bad").update(state="idle")
        fails = property(lambda card: 1 / (card.session.name != "bad") < 0)
        monkeypatch.setattr(Card, "leads_with_review", fails)
    return team.session("bad")


def test_a_bad_card_is_a_placeholder_on_a_fresh_load_and_in_every_push(team, outsiders, bad_session, caplog):
    watchers = watcher_of(team), watcher_of(outsiders)
    boards = [team.client_of(team.viewer).get("/").text]
    for ours, theirs in (push(*watchers), push(*watchers)):
        boards.append(html(ours))
        assert "Their step" in html(theirs)
        assert "Cannot be shown" not in html(theirs)
    for board in boards:
        assert board.count("Cannot be shown") == 1
        assert f'data-section="{bad_session.state}"' in board.partition(f"card-{bad_session.uid}")[2].partition(">")[0]
        assert "First step" in board
        assert "Last step" in board
    assert "the card of session" in caplog.text


def test_a_placeholder_can_be_dismissed(team, bad_session):
    browser = team.client_of(team.viewer)
    browser.post(f"/sessions/{bad_session.uid}/dismiss")
    assert "Cannot be shown" not in browser.get("/").text


def test_a_page_that_fails_is_told_so_alone_and_catches_up_at_a_sweep(team, outsiders, monkeypatch, caplog):
    team.send(plan("ours", "Our step"))
    outsiders.send(plan("theirs", "Their step"))
    ours, theirs = watcher_of(team), watcher_of(outsiders)
    push(ours, theirs)
    with monkeypatch.context() as patch:
        for method in ("follow", "catch_up"):
            patch.setattr(ours, method, lambda update: 1 / 0)
        assert list(map(types, push(ours, theirs))) == [["stale"], ["card"]]
        assert list(map(types, push(ours, theirs))) == [[], ["card"]]
        assert list(map(types, push(ours, theirs, sweeping=True))) == [["stale"], ["card", "heartbeat"]]
    assert caplog.text.count("Could not update") == 1
    assert "Our step" in html(push(ours, sweeping=True)[0])
    assert types(push(ours)[0]) == ["card"]


def test_while_the_database_is_down_pages_are_stale_and_keep_their_sockets(team, monkeypatch):
    def down(*_):
        raise OperationalError

    team.send(plan("ours", "Our step"))
    watcher = watcher_of(team)
    with monkeypatch.context() as patch:
        patch.setattr("sessions.queries.card_faults.load_cards", down)
        patch.setattr(hub.connection, "close", lambda: None)  # It holds the test's transaction.
        assert types(push(watcher)[0]) == ["stale"]
    assert "Our step" in html(push(watcher, sweeping=True)[0])
