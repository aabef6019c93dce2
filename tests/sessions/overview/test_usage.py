from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from sessions.actions.erasure import erase_expired_sessions, erase_session
from sessions.actions.keys import create_key
from sessions.models import AgentSession, Policy
from tests.sessions.overview.history import SONNET, ask, spend, week
from tests.sources.hooks.replay import events_of
from tests.support.events import call, labels, message, state
from tests.support.team import Team

NOON = "2026-03-03T12:00Z"


def column(report, name):
    return {key: item[name] for key, item in report.items() if key is not None}


@pytest.mark.parametrize(
    ("zone", "midnight", "day"),
    [
        ("UTC", "2026-03-03T00:00:00Z", "2026-03-03"),
        ("Asia/Kolkata", "2026-03-02T18:30:00Z", "2026-03-03"),
        ("Asia/Kathmandu", "2026-03-02T18:15:00Z", "2026-03-03"),
        ("Pacific/Chatham", "2026-04-05T11:15:00Z", "2026-04-06"),  # After a day of 25 hours
        ("America/St_Johns", "2026-03-09T02:30:00Z", "2026-03-09"),  # After a day of 23 hours
        ("America/Santiago", "2026-09-06T04:00:00Z", "2026-09-06"),  # This day has no midnight.
        ("America/Havana", "2026-11-01T04:00:00Z", "2026-11-01"),  # This one has two.
    ],
)
def test_tokens_count_on_the_readers_day(team, usage, zone, midnight, day):
    first = datetime.fromisoformat(midnight)
    eve = (datetime.fromisoformat(day) - timedelta(days=1)).date().isoformat()
    team.send(spend("s", (first - timedelta(microseconds=1)).isoformat(), 1), spend("s", midnight, 20))
    assert column(usage(zone=zone), "output") == {eve: 1, day: 20}
    assert column(usage(zone=zone, since=day), "output") == {day: 20}
    assert column(usage(zone=zone, until=eve), "output") == {eve: 1}


def test_a_week_by_each_label(team, usage):
    team.send(*week(), key=create_key(team.project, "write", name="CI"))
    days = {"since": "2026-03-02", "until": "2026-03-08"}
    assert column(usage(by="repository", **days), "cost_usd") == {"web": 6, "billing": 3.5, "": None}
    assert column(usage(by="person", **days), "sessions") == {"bo": 1, "ana": 1, "CI": 2}
    assert list(usage(by="agent", **days)) == ["opencode", "claude-code", "codex", "", None]
    assert column(usage(by="model", **days), "cost_usd") == {
        SONNET: 9,
        "claude-haiku-4-5": 0.5,
        "home-made": None,
        "": None,
    }
    total = usage(**days)[None]
    assert total | {"unpriced_models": ["home-made"], "unpriced_sessions": 1, "sessions_without_tokens": 1} == total
    assert total | {"sessions": 4, "cost_usd": 9.5, "checked": 1, "failing": 2, "findings": 1, "commits": 1} == total


def test_a_session_is_not_counted_on_the_days_when_it_lay_idle(team, usage):
    team.send(spend("s", "2026-03-01T12:00Z"), message("s", "user", "Again", at="2026-03-09T12:00Z"))
    assert column(usage(), "cost_usd") == {"2026-03-01": 0.015, "2026-03-09": 0}
    assert usage(since="2026-03-02", until="2026-03-08")[None]["sessions"] == 0


def test_two_feeds_that_report_one_model_count_once_whichever_is_ahead(team, usage):
    team.send(spend("s", "2026-03-01T12:00Z", 10, feed="otlp"), spend("s", "2026-03-02T12:00Z", 5, feed="transcript"))
    assert column(usage(), "output") == {"2026-03-01": 10, "2026-03-02": 0}
    team.send(spend("s", "2026-03-01T12:00Z", 10, feed="transcript"))
    assert column(usage(), "output") == {"2026-03-01": 10, "2026-03-02": 5}


def test_responses_that_name_no_model_follow_a_label_that_comes_later(team, usage):
    team.send(spend("s", NOON, model=None), spend("s", NOON, model=None, agent="scout"))
    assert column(usage(by="model"), "cost_usd") == {"": None}
    team.send(labels("s", model=SONNET, at=NOON))
    assert column(usage(by="model"), "cost_usd") == {SONNET: team.document("s")["usage"]["cost_usd"]} == {SONNET: 0.03}


def test_a_session_with_more_models_than_are_kept_apart_still_adds_up(team, usage):
    team.send(*(spend("s", NOON, 1, f"model-{number}") for number in range(103)))
    assert (usage()[None]["output"], usage(by="model")["other models"]["output"]) == (103, 3)


def test_erasure_and_retention_take_their_share_out(team, usage):
    team.send(spend("erased", NOON, 1), spend("expired", NOON, 20), spend("kept", NOON, 300))
    erase_session(team.session("erased"), team.owner)
    assert usage()[None]["output"] == 320
    Policy.objects.update_or_create(project=team.project, defaults={"retention_days": 30})
    AgentSession.objects.filter(name="expired").update(received_at=timezone.now() - timedelta(days=40))
    erase_expired_sessions()
    assert (usage()[None]["sessions"], usage()[None]["output"]) == (1, 300)


def test_nobody_sees_another_projects_totals(team, usage, client):
    Team("other").send(*week())
    team.send(spend("mine", NOON, 7))
    assert (usage()[None]["sessions"], usage()[None]["output"]) == (1, 7)
    for path in ("/overview", "/overview.csv", "/sessions"):
        page = client.get(path, {"since": "2026-03-01", "until": "2026-03-09"}).text
        assert [word for word in ("billing", "npm ci", "check-dns", "home-made") if word in page] == []
    assert client.get("/overview", {"project": "other"}).status_code == 400


@pytest.mark.parametrize(
    ("events", "least", "most"),
    [
        (ask("s", NOON, "make", answered_after=60), 60, 60),
        (ask("s", NOON, "make"), 0, 300),
        (ask("s", NOON, "a.py", tool="Edit"), 300, 300),
        (ask("s", NOON, "make", answered_after=60) + ask("s", "2026-03-03T12:00:30Z", "ls", answered_after=60), 90, 90),
        (
            [state("s", "waiting", kind="question", at=NOON), message("s", "user", "Yes", at="2026-03-03T12:02Z")],
            120,
            120,
        ),
        ([state("s", "waiting", kind="question", at=NOON), state("s", "ended", at="2026-03-03T12:02Z")], 0, 120),
        ([call("s", "Bash", "ls", at=NOON, feed="hook")], 0, 0),
        ([call("s", "Bash", "ls", at=NOON, feed="transcript")], None, None),
        ([labels("s", source="cursor", at=NOON, feed="hook")], None, None),
    ],
    ids=["answered", "approved unseen", "edit", "together", "question", "abandoned", "none", "imported", "cursor"],
)
def test_waiting_time_is_given_only_as_far_as_it_is_known(team, usage, events, least, most):
    team.send(*events)
    total = usage()[None]
    assert (total["waited_seconds_min"], total["waited_seconds_max"]) == (least, most)


def test_a_permission_in_claude_codes_hooks_gives_only_an_upper_bound(team, usage):
    bash = {"tool_name": "Bash", "tool_input": {"command": "npm ci"}}
    payloads = [
        {"hook_event_name": "PreToolUse", "tool_use_id": "t1", **bash},
        {"hook_event_name": "PermissionRequest", **bash},
        {"hook_event_name": "PostToolUse", "tool_use_id": "t1", "tool_response": {"stdout": "ok"}, **bash},
    ]
    team.send(*(event.model_dump(mode="json") for event in events_of("claude-code", *payloads)))
    total = usage(permission="npm ci")[None]
    assert (total["waits"], total["waited_seconds_min"], round(total["waited_seconds_max"])) == (1, 0, 1)


@pytest.mark.parametrize("route", ["usage", "sessions"])
def test_a_bad_value_is_refused_by_name(team, route):
    for query, words in [
        ("since=yesterday", "since: give a date such as"),
        ("until=2026-03-03T12:00", "until: give a date such as"),
        ("until=9999-12-31", "until: give a year"),
        ("since=2026-03-04&until=2026-03-03", "until: it is before"),
        ("zone=Mars/Olympus", "zone: give the name"),
        ("zone=../x%00", "zone: give the name"),
        ("zone=Europe", "zone: give the name"),
        ("finding=nope", "finding: give any"),
        ("project=nope", "project: you have none"),
        ("by=week" if route == "usage" else "sort=size", "Input should be"),
    ]:
        answer = team.reader().get(f"/api/v1/{route}?{query}")
        assert (answer.status_code, words in answer.json()["detail"]) == (422, True), query
    assert team.reader().get(f"/api/v1/{route}?by=&since=&until=&zone=&sort=&model=%00").status_code == 200
