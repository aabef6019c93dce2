import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import serious_violations
from tests.sessions.overview.history import spend, week
from tests.support.events import labels

WEEK = "since=2026-03-02&until=2026-03-08"
MARKUP = "<img src=x onerror=alert(1)>" + "long" * 40


@pytest.fixture(scope="module")
def person(server):
    project = server.project("overview")
    project.send(*week())
    project.send(labels("odd", repository=MARKUP, at="2026-02-10T12:00Z"), spend("odd", "2026-02-10T12:00Z"))
    return project.add_person()


@pytest.fixture
def page(open_as, server, person):
    return open_as(server, person, timezone_id="UTC")


def test_a_lead_picks_a_week_and_follows_its_cost_to_the_sessions(page):
    page.get_by_role("link", name="Overview").click()
    page.get_by_label("From", exact=True).fill("2026-03-02")
    page.get_by_label("To", exact=True).fill("2026-03-08")
    page.get_by_role("button", name="Show").click()
    page.locator("#cost").get_by_role("link", name="$9.50+").click()
    expect(page.locator("#totals")).to_contain_text("4 sessions · 705k tokens · $9.50+ at list prices")
    expect(page.locator(".listed .cost")).to_have_text(["$6.00", "$3.50"])
    page.get_by_label("Sort by").select_option("Last started")
    expect(page.locator(".listed h2")).to_have_text(["Bare", "Checked", "Failing", "Long"])
    page.get_by_text("More filters").click()
    page.get_by_label("Model").fill("claude-haiku-4-5")
    page.keyboard.press("Enter")
    expect(page.locator(".listed .cost")).to_have_text(["$0.50"])
    expect(page.get_by_label("Model")).to_be_visible()


def test_the_table_regroups_sorts_and_downloads(page):
    page.goto(f"/overview?{WEEK}")
    page.get_by_role("link", name="Agent", exact=True).click()
    expect(page.locator("tbody th")).to_have_text(["opencode", "Claude Code", "Codex", "No agent named"])
    page.get_by_role("columnheader", name="Cost").get_by_role("link").click()
    expect(page.locator("[aria-sort=ascending]")).to_have_text("Cost")
    expect(page.locator("tbody th").first).to_have_text("Claude Code")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    first, *_ = csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines())
    assert (first["agent"], first["cost_usd"]) == ("opencode", "6.0")
    page.locator("summary", has_text="Dates").click()
    page.get_by_role("link", name="Last 7 days").click()
    expect(page.get_by_text("No session was active on these days.")).to_be_visible()


def test_a_recurring_failure_leads_to_its_sessions_and_its_filter_comes_off(page):
    page.goto(f"/overview?{WEEK}")
    page.locator("#recurring li", has_text="make check-dns").get_by_role("link").click()
    expect(page.locator(".listed h2")).to_have_text(["Long", "Failing"])
    page.get_by_label("Outcome").select_option("failing")
    expect(page).to_have_url(re.compile("outcome=failing.*failure=make"))
    page.get_by_role("link", name="Failed: make check-dns").click()
    expect(page).to_have_url(re.compile(rf"\?{WEEK}&outcome=failing$"))


def test_the_charts_numbers_are_reached_by_keyboard_on_the_readers_days(open_as, server, person):
    page = open_as(server, person, timezone_id="Pacific/Chatham")
    page.goto(f"/overview?{WEEK}")
    bars = page.get_by_role("group", name="Cost a day").get_by_role("link")
    bars.first.focus()
    expect(bars.first).to_have_accessible_name(re.compile(r"^Mon 2 Mar( 2026)?: \$1.50 \(billing \$1.50\)$"))
    page.keyboard.press("Tab")
    expect(page.locator(".reading:visible")).to_contain_text("$3.00 (billing $3.00)")
    page.keyboard.press("Enter")
    expect(page.get_by_label("From", exact=True)).to_have_value("2026-03-04")
    expect(page.locator(".listed .cost")).to_have_text(["$3.00"])


@pytest.mark.parametrize("width", [1360, 390])
def test_the_overview_and_the_list_are_accessible_and_fit_the_screen(open_as, server, person, width):
    page = open_as(server, person, viewport={"width": width, "height": 800})
    for path in (
        "/overview?since=2026-02-08&until=2026-03-08",
        "/overview?since=soon",
        f"/sessions?{WEEK}&sort=waiting&permission=npm+ci&tool=Bash",
    ):
        page.goto(path)
        assert serious_violations(page) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
        expect(page.locator("main img")).to_have_count(0)


def test_on_a_phone_the_tables_cost_is_in_view(open_as, server, person):
    page = open_as(server, person, viewport={"width": 390, "height": 800})
    page.goto(f"/overview?{WEEK}")

    cost = page.locator("#breakdown tbody td").last.bounding_box()

    assert cost["x"] + cost["width"] <= 390
