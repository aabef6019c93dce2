import logging
import threading
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection

from sessions import projections
from sessions.actions import rebuilding, todo_tools, webhooks
from sessions.actions.outdated import mark_outdated
from sessions.db import turns
from sessions.jobs import rebuilding as job
from sessions.models import AgentSession, ApiKey, Finding, Notification, Project, Webhook
from sessions.models.credentials import digest_of
from sessions.projections import lateness, rebuild
from sessions.projections.stage import Stage
from sessions.queries.todo_lists import Address
from tests.sessions.projections.faults import break_projection_of
from tests.sessions.projections.test_any_order import projected
from tests.support.events import call, labels, message, plan, state
from todoboard.tools.styles import STYLES

PIECE = 5
START = datetime.now(UTC) - timedelta(hours=1)


@pytest.fixture(autouse=True)
def pieces(monkeypatch):
    """The sizes of the batches that are projected, with pieces made small."""
    sizes = []
    monkeypatch.setattr(rebuild, "EVENTS_PER_PIECE", PIECE)
    monkeypatch.setattr(job, "_retries", {})
    counter = Stage(lambda batch: sizes.append(len(batch.events)))
    monkeypatch.setattr(projections, "STAGES", (counter, *projections.STAGES))
    return sizes


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(rebuilding, "catch_up", lambda *_: False)
    monkeypatch.setattr("sessions.api.rebuilding.catch_up", lambda *_: False)


def story(name):
    events = [
        labels(name, title="Fix the cart"),
        plan(name, "> Run the tests", "Write the docs"),
        state(name, "ended"),
        *(call(name, "Read", {"file_path": f"{n}.py"}, "ok", agent="helper" if n % 2 else None) for n in range(6)),
        state(name, "working"),
        call(name, "Bash", {"command": "pytest"}, "1 failed", exit_code=1),
        plan(name, "x Run the tests", "Write the docs"),
        message(name, "assistant", "All tests pass."),
        state(name, "idle"),
    ]
    return [
        event
        | {"at": (START + timedelta(seconds=n)).isoformat(), "id": f"e{n}"}
        | ({"call_id": f"c{n}"} if "tool" in event else {})
        for n, event in enumerate(events)
    ]


def upgrade():
    AgentSession.objects.top_level().update(projection_version=projections.VERSION - 1)
    mark_outdated()


def half_rebuild(team, name):
    while not team.session(name).replay_data.get("reached"):
        rebuilding.advance(team.session(name))


def test_a_rebuild_in_pieces_gives_what_the_live_path_does_with_events_arriving_between(team, pieces):
    team.send(*story("live"), *story("old")[:8])
    upgrade()
    pieces.clear()
    for event in story("old")[8:]:
        for _ in range(4):
            rebuilding.advance(team.session("old"))
        assert team.send(event).accepted == 1
    job.rebuild_outdated_sessions()
    assert max(pieces) == PIECE
    assert projected(team, "old") == projected(team, "live")
    assert not rebuild.outdated_sessions().exists()


def test_a_piece_is_bounded_in_bytes_too(team, pieces, monkeypatch):
    team.send(*(message("s", "user", "x" * 1000) for _ in range(4)))
    monkeypatch.setattr(rebuild, "_CHARS_PER_PIECE", 1500)
    upgrade()
    pieces.clear()
    job.rebuild_outdated_sessions()
    assert pieces == [2, 2]


def test_the_job_takes_the_newest_first_and_says_how_far_it_is(team, monkeypatch, caplog):
    for name, day in (("middle", 2), ("newest", 3), ("oldest", 1)):  # An import need not send them in order.
        team.send(labels(name, at=f"2026-01-0{day}T00:00:00Z"))
    upgrade()
    order = []
    monkeypatch.setattr(job, "advance", lambda each: order.append(each.name) or rebuilding.advance(each))
    with caplog.at_level(logging.INFO, job.logger.name):
        job.rebuild_outdated_sessions()
    assert order == ["newest", "middle", "oldest"]
    assert caplog.messages == ["Rebuilding sessions from their logs, newest first: 3 left.", "Rebuilding has finished."]


@pytest.mark.parametrize(("calls", "is_left_to_the_job"), [(2, False), (20, True)])
def test_a_feed_that_overrules_another_replays_only_a_short_session_in_the_write(
    team, pieces, calls, is_left_to_the_job
):
    team.send(*(call("s", "Read", {}, "ok", feed="hook", yields_to="transcript") for _ in range(calls)))
    pieces.clear()
    team.send(call("s", "Read", {}, "ok", feed="transcript"))
    assert sum(pieces) <= PIECE
    assert team.session("s").is_rebuilding == is_left_to_the_job
    assert team.document("s")["tool_calls"] == 1


def test_nothing_shows_a_half_rebuilt_session_as_if_it_were_whole(team, outsiders, impatient, caplog):
    team.send(*story("s"))
    upgrade()
    half_rebuild(team, "s")  # So far, it has ended with two steps open.
    session, browser = team.session("s"), team.client_of(team.owner)
    for path in ("/", "/sessions"):
        page = browser.get(path).text
        assert all(text in page for text in ("Being rebuilt", "Fix the cart", "1 of 1 session to go"))
        assert not any(text in page for text in ("Write the docs", "1 finding"))
    assert "Write the docs" not in browser.get("/review").text
    assert "to go" not in outsiders.client_of(outsiders.owner).get("/").text
    for url in (session.get_absolute_url(), team.session("s", "helper").get_absolute_url()):
        page = browser.get(url)
        assert (page.status_code, page["Refresh"]) == (503, "1")
    for path in (f"sessions/{session.uid}", f"sessions/{session.uid}/calls", "commits?sha=abcdef1"):
        answer = team.reader().get(f"/api/v1/{path}")
        assert (answer.status_code, answer["Retry-After"]) == (503, "1")
    assert not [record for record in caplog.records if record.levelno > logging.INFO]
    listed = team.reader().get("/api/v1/sessions").json()
    [item] = listed["items"]
    assert (listed["rebuilding"], item["state"], item["tool_calls"], item["usage"]) == (1, "idle", None, None)
    job.rebuild_outdated_sessions()
    assert set(item) - {"rebuilding"} == set(team.reader().get("/api/v1/sessions").json()["items"][0])
    assert "has finished" in browser.get("/rebuilding").text


def test_a_session_that_somebody_asks_for_is_rebuilt_first(team):
    team.send(*story("wanted"), *story("other"))
    before = team.document("wanted")
    upgrade()
    assert team.document("wanted") == before
    assert team.session("other").is_rebuilding


def test_a_todo_tool_builds_on_calls_that_are_only_logged(team):
    team.send(*story("s"))
    upgrade()
    key = ApiKey.objects.get(digest=digest_of(team.write_key))
    for title in ("First", "Second"):
        request = todo_tools.ToolRequest(STYLES["tree"](), "todo_add", {"title": title}, Address("s"), "mcp")
        todo_tools.call_tool(key, request)
    assert team.session("s").is_rebuilding
    assert [todo["content"] for todo in team.document("s")["todos"]] == ["First", "Second"]


def test_a_call_that_is_retold_during_a_rebuild_is_still_found_out_and_notified(team):
    team.send(*(events := story("s")))
    Webhook.objects.create(project=team.project, url="https://hooks.example.com/x", topics=["finding"])
    upgrade()
    half_rebuild(team, "s")
    team.send(events[10] | {"output": "1 passed", "exit_code": 0})
    job.rebuild_outdated_sessions()
    assert Notification.objects.get().subject == Finding.objects.get(kind="history_changed").finding_id


def test_a_notification_waits_for_its_sessions_rebuild(team):
    Webhook.objects.create(project=team.project, url="https://hooks.example.com/x", topics=["waiting"], delay=0)
    team.send(*story("s"), state("s", "waiting", kind="question", reason="Now?", agent="helper"))
    upgrade()
    half_rebuild(team, "s")
    webhooks.deliver_due()
    assert list(Notification.objects.values_list("status", "attempts")) == [("pending", 0)]


@pytest.fixture
def redone(monkeypatch):
    """How many todo calls each batch has folded."""
    counts = []
    monkeypatch.setattr(lateness, "MOST_EVENTS_REDONE", 2 * PIECE)
    counter = Stage(lambda batch: counts.append(sum(len(fold.outcomes) for fold in batch.folds)))
    monkeypatch.setattr(projections, "STAGES", (*projections.STAGES, counter))
    return counts


def planning(name):
    at = (START + timedelta(seconds=n) for n in range(30))
    return [plan(name, f"x Step {n}", call_id=f"c{n}", at=moment.isoformat()) for n, moment in enumerate(at)]


@pytest.mark.parametrize(("late", "is_left_to_the_job"), [(0, True), (18, True), (19, False)])
def test_a_very_late_event_is_left_to_a_rebuild_which_redoes_nothing_for_it(team, redone, late, is_left_to_the_job):
    team.send(*planning("tidy"))
    straggler = (events := planning("s")).pop(late)
    team.send(*events)
    redone.clear()
    team.send(straggler)
    assert team.session("s").is_rebuilding == is_left_to_the_job
    job.rebuild_outdated_sessions()
    assert max(redone) == (PIECE if is_left_to_the_job else 2 * PIECE + 1)
    assert projected(team, "s") == projected(team, "tidy")


def test_a_very_late_event_during_a_rebuild_starts_it_again_but_not_for_ever(team, redone):
    team.send(*planning("tidy"), *planning("s")[5:])
    upgrade()
    redone.clear()
    most = []
    for straggler in planning("s")[:5]:
        while team.session("s").is_rebuilding and not team.session("s").replay_data.get("reached"):
            rebuilding.advance(team.session("s"))
        team.send(straggler)
        while team.session("s").replay_data.get("reached"):
            rebuilding.advance(team.session("s"))
        most.append(max(redone))
    assert most[:4] == [PIECE, PIECE, PIECE, 26]
    assert projected(team, "s") == projected(team, "tidy")


def test_a_wait_that_begins_during_a_rebuild_is_notified_and_an_earlier_one_is_not(team):
    team.send(*story("s"), state("s", "waiting", kind="question", reason="Before?", agent="helper"))
    Webhook.objects.create(
        project=team.project, url="https://hooks.example.com/x", topics=["waiting", "review_requested"]
    )
    upgrade()
    team.send(state("s", "waiting", kind="plan", reason="During?"))
    job.rebuild_outdated_sessions()
    assert list(Notification.objects.values_list("session__agent", flat=True)) == [""]


def test_a_rebuild_that_fails_leaves_a_page_that_says_so(team, monkeypatch):
    team.send(*story("s"))
    upgrade()
    break_projection_of("s", monkeypatch)
    page = team.client_of(team.owner).get(team.session("s").get_absolute_url())
    assert "behind its log" in page.text


def test_a_writer_gets_its_turn_between_pieces(transactional_db):
    def write():
        Project.objects.create(name="between")
        connection.close()

    writer = threading.Thread(target=write)
    for count in range(1000):
        with turns.piece_of_work():
            if not count:
                writer.start()
            if Project.objects.exists() or not writer.is_alive():
                break
            writer.join(0.05)
    writer.join()
    assert Project.objects.count() == 1
