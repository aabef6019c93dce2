import csv
import html
import re
from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sessions.actions.keys import create_key
from sessions.forms.overview import RANGES
from sessions.models import Project
from tests.sessions.overview.history import SONNET, spend, week
from tests.support.events import call, labels, state

WEEK = {"since": "2026-03-02", "until": "2026-03-08"}


@pytest.fixture
def sent(team):
    team.send(*week(), key=create_key(team.project, "write", name="CI"))


def figures_of(totals):
    return (
        *(totals.sessions, totals.tokens, totals.cost, totals.findings, totals.commits, totals.outcomes),
        *(totals.waited_at_least, totals.waited_at_most),
    )


def text_of(page, section):
    markup = re.search(rf'id="{section}">(.*?)</(?:section|p>\n\n)', page.text, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub("<[^>]+>", "", markup)).split())


def titles(client, **query):
    return [str(row.session) for row in client.get("/sessions", query).context["rows"]]


def test_the_page_tells_the_week_beside_the_one_before(client, sent):
    page = client.get("/overview", WEEK)
    assert text_of(page, "sessions") == "Sessions 4 1 in the 7 days before"
    assert text_of(page, "cost") == (
        "Cost at list prices, not a bill $9.50+ $1.50 in the 7 days before "
        "1 session has no price for home-made 1 reported no tokens"
    )
    assert "33% 0% in the 7 days before 1 of 3 · 0 unchecked · 2 failing" in text_of(page, "checked")
    assert text_of(page, "waited") == (
        "Agents waited for people 3 min to 13 min unknown in the 7 days before 4 waits "
        "The higher figure includes approved commands. Only 2 of 4 sessions report waits."
    )
    assert text_of(page, "recurring") == (
        "What keeps costing time make check-dns dial …: connection refused 2 sessions "
        "Permission for npm ci 3 waits, 1 min to 11 min"
    )


@pytest.mark.parametrize("by", ["repository", "person", "agent", "model", "day"])
def test_each_row_links_to_a_list_that_adds_up_to_it(client, sent, by):
    overview = client.get("/overview", {**WEEK, "by": by}).context["overview"]
    for _, totals, url in (*overview.rows, overview.now, overview.before):
        listed = client.get(url).context
        assert figures_of(listed["totals"]) == figures_of(totals), url
        assert len(listed["rows"]) == totals.sessions
        assert sum(row.share.cost or 0 for row in listed["rows"]) == (totals.cost or 0)
        assert sum(len(row.findings) for row in listed["rows"]) == totals.findings


def test_each_link_that_counts_sessions_lists_that_many(client, sent):
    page = client.get("/overview", WEEK).text
    links = re.findall(r'href="(/sessions\?[^"]*&amp;(?:outcome|price|failure|finding=(?!any))[^"]*)">(\d+)[ <]', page)
    assert len(links) > 10
    for url, count in links:
        assert len(client.get(html.unescape(url)).context["rows"]) == int(count), url


def test_a_permissions_list_has_only_its_waits(client, sent):
    rows = client.get("/sessions", {**WEEK, "permission": "npm ci", "sort": "waiting"}).context["rows"]
    assert [(str(row.session), len(row.share.waits)) for row in rows] == [("Long", 2), ("Failing", 1)]


def test_the_table_sorts_either_way_with_the_unknown_last(client, sent):
    def names(sort):
        return [row.name for row in client.get("/overview", {**WEEK, "sort": sort}).context["overview"].rows]

    assert names("-cost") == ["web", "billing", "No repository named"]
    assert names("cost") == ["billing", "web", "No repository named"]
    assert names("name") == ["billing", "No repository named", "web"]


def test_the_list_sorts_by_what_was_spent_on_its_days_and_filters_by_model(client, sent):
    assert titles(client, sort="cost")[:2] == ["Long", "Failing"]
    assert titles(client, sort="cost", **WEEK)[:2] == ["Failing", "Long"]
    assert titles(client, sort="started") == ["Bare", "Checked", "Failing", "Long"]
    assert titles(client, model="claude-haiku-4-5") == ["Long"]
    assert titles(client, model="claude-haiku-4-5", since="2026-03-05") == []


def test_the_api_pages_through_an_order_by_cost(team):
    team.send(*(spend(f"s{number}", "2026-03-03T12:00Z", number // 2 + 1) for number in range(5)), labels("unknown"))
    names, cursor = [], ""
    while cursor is not None:
        page = team.reader().get("/api/v1/sessions", {"sort": "cost", "limit": 2, "cursor": cursor}).json()
        names, cursor = names + [item["session"] for item in page["items"]], page["next"]
    assert names == ["s4", "s3", "s2", "s1", "s0", "unknown"]
    assert team.reader().get("/api/v1/sessions?sort=cost&cursor=1_2").status_code == 400
    assert team.reader().get("/api/v1/sessions?sort=cost&q=x").status_code == 422


def test_the_api_takes_the_lists_filters(team, sent):
    def names(**query):
        return [item["session"] for item in team.reader().get("/api/v1/sessions", query).json()["items"]]

    assert names(since="2026-03-09") == ["long"]
    assert names(since="2026-03-09", zone="Asia/Kolkata") == ["bare", "long"]
    assert names(person="CI", agent="Codex", project=team.project.name) == ["checked"]
    assert names(model=SONNET, finding="any", tool="Edit", file="refund.py", **WEEK) == ["failing"]
    assert names(q="refused", since="2026-03-05") == ["failing"]


def test_the_csv_has_the_apis_numbers_in_the_browsers_zone(team, client, usage, sent):
    team.send(labels("formula", repository="=1+1", at="2026-03-03T12:00Z"))
    client.cookies["todoboard_zone"] = "Asia/Kolkata"
    rows = list(csv.DictReader(client.get("/overview.csv", WEEK).content.decode("utf-8-sig").splitlines()))
    assert [(row["repository"], row["cost_usd"]) for row in rows] == [("web", "6.0"), ("billing", "3.5"), ("'=1+1", "")]
    assert list(rows[0])[1:] == list(usage()[None])


@pytest.mark.parametrize(
    ("query", "bars"),
    [("", 14), ("range=365d", 53), ("since=2020-01-01&until=2026-03-31", 75), ("until=1970-01-01", 14)],
)
def test_a_long_range_is_charted_by_week_or_month(client, sent, query, bars):
    charts = client.get(f"/overview?{query}").context["overview"].charts
    assert [len(chart.stacks) for chart in charts] == [bars, bars]


def test_last_week_and_last_month_are_whole():
    assert [vars(RANGES[name][1](date(2026, 3, 9))) for name in ("last-week", "last-month")] == [
        {"first": date(2026, 3, 2), "last": date(2026, 3, 8)},
        {"first": date(2026, 2, 1), "last": date(2026, 2, 28)},
    ]


def test_an_empty_range_points_at_the_latest_session(client, sent):
    assert "?until=2026-03-09" in client.get("/overview", {"since": "2025-01-01", "until": "2025-01-02"}).text


def test_a_bad_value_is_named_on_the_page(client):
    for query in ("since=soon", "since=2026-03-02&until=2026-03-01", "since=1971-01-01", "by=x", "sort=x", "range=x"):
        for path in ("/overview", "/overview.csv"):
            answer = client.get(f"{path}?{query}")
            assert (answer.status_code, "errorlist" in answer.text) == (400, True), query
    assert [client.get(f"/sessions?{query}").status_code for query in ("sort=x", "price=x")] == [400, 400]


def test_more_sessions_cost_no_more_queries(team, client, sent):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            client.get("/overview", WEEK)
        return len(captured)

    few = queries()
    team.send(*({**event, "session": event["session"] + "-again"} for event in week()))
    assert queries() == few


def test_an_open_wait_leaves_the_waiting_time_open_too(team, client, sent):
    team.send(state("open", "waiting", kind="question", reason="Which?", at="2026-03-04T10:00:00Z"))
    assert text_of(client.get("/overview", WEEK), "waited").startswith("Agents waited for people 3 min+ ")
    assert "5 waits, 3 min+" in client.get("/sessions", WEEK).text


def test_the_demos_sessions_are_named_as_such(team, client, sent):
    Project.objects.filter(pk=team.project.pk).update(is_demo=True)
    assert "4 are the demo's, with made-up figures" in text_of(client.get("/overview", WEEK), "sessions")
    assert client.get("/api/v1/usage", WEEK).json()["total"]["demo_sessions"] == 4
    heading, *rows = client.get("/overview.csv", WEEK).text.splitlines()
    assert heading.endswith('"demo_sessions"')
    assert sum(int(row.rpartition(",")[2].strip('"')) for row in rows) == 4


def test_the_table_shows_the_sessions_of_which_we_cannot_tell(team, client):
    team.send(labels("s"), call("s", "Edit", None, withheld=True))
    assert "1 cannot tell" in text_of(client.get("/overview"), "breakdown")
