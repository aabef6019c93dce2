"""The sessions list, search, the audit view's download, and the keys."""

import csv
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import serious_violations
from tests.support.events import call, labels, message, plan, state

TUESDAY, WEDNESDAY = "2026-03-03T12:00:00Z", "2026-03-04T12:00:00Z"


@pytest.fixture(scope="module")
def person(project):
    project.send(
        labels("sed", title="Round the refunds", cwd="/src/billing", at=TUESDAY),
        *(message("sed", "assistant", f"Thought {turn}", at=TUESDAY) for turn in range(300)),
        call("sed", "Bash", {"command": "sed -i s/floor/round/ src/proration.py"}, exit_code=0, at=TUESDAY),
        state("sed", "ended", at=TUESDAY),
        labels("edit", title="=Split the tax table", cwd="/src/web", at=WEDNESDAY),
        call("edit", "Edit", {"file_path": "src/proration.py"}, "ok", at=WEDNESDAY),
        state("edit", "ended", at=WEDNESDAY),
        labels("failed", title="Fix the login", cwd="/src/web"),
        plan("failed", "> Run the tests"),
        call("failed", "Bash", {"command": "pytest"}, "test_登录 FAILED\n3 failed", exit_code=1),
        plan("failed", "x Run the tests"),
    )
    return project.add_person()


@pytest.fixture
def page(open_as, server, person):
    return open_as(server, person)


def test_a_search_from_the_top_bar_leads_to_the_sed_that_changed_a_file_on_tuesday(page):
    page.keyboard.press("/")
    page.keyboard.type("src/proration.py\n")
    expect(page.locator(".found h2")).to_have_text(["=Split the tax table", "Round the refunds"])
    page.get_by_label("From").fill("2026-03-03")
    page.get_by_label("To", exact=True).fill("2026-03-03")
    page.get_by_role("button", name="Filter", exact=True).click()
    expect(page).to_have_url(re.compile(r"/search\?q=src%2Fproration.py&since=2026-03-03&until=2026-03-03$"))
    expect(page.locator(".hit mark")).to_have_text(["src/proration.py"])
    expect(page.locator(".hit")).to_contain_text("changed it")
    for key in ("j", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".call", has_text="sed -i s/floor/round/")).to_be_in_viewport()


def test_the_list_is_filtered_and_opens_a_session_by_keyboard(page):
    page.get_by_role("link", name="Sessions", exact=True).click()
    expect(page.locator(".listed h2")).to_have_text(["Fix the login", "=Split the tax table", "Round the refunds"])
    page.get_by_text("More filters").click()
    page.get_by_label("Finding").select_option("failed_check")
    expect(page.locator(".listed h2")).to_have_text(["Fix the login"])
    page.get_by_role("link", name="Clear").click()
    expect(page.locator(".listed")).to_have_count(3)
    page.wait_for_load_state()
    for key in ("j", "j", "j", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("=Split the tax table")


def test_keys_move_over_cards_and_calls_and_leave_typing_alone(page):
    page.keyboard.press("j")
    expect(page.get_by_role("link", name="Fix the login")).to_be_focused()
    page.goto("/audit")
    page.keyboard.press("/")
    page.keyboard.type("jk?/")
    box = page.get_by_role("searchbox")
    page.keyboard.press("Escape")
    expect(box).to_have_value("jk?/")
    expect(box).not_to_be_focused()
    for key in ("j", "j", "Control+j", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".call[open]")).to_contain_text("3 failed")


def test_a_question_mark_lists_the_keys_which_can_be_switched_off(page):
    page.keyboard.press("?")
    dialog = page.get_by_role("dialog", name="Keyboard shortcuts")
    expect(dialog).to_contain_text("Next card, row or result")
    assert serious_violations(page) == []
    dialog.get_by_role("checkbox").uncheck()
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    page.reload()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).not_to_be_focused()


def test_the_audit_views_filter_downloads_as_csv(page):
    page.goto("/audit")
    page.get_by_label("Tool").fill("Edit")
    page.keyboard.press("Enter")
    expect(page.locator(".call")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    (row,) = csv.DictReader(Path(download.value.path()).read_text("utf-8-sig").splitlines())
    assert (row["title"], row["files_changed"]) == ("'=Split the tax table", "src/proration.py")


@pytest.mark.parametrize("width", [1280, 390])
def test_the_pages_are_accessible_and_fit_the_screen(open_as, server, person, width):
    page = open_as(server, person, viewport={"width": width, "height": 800})
    for path in (
        "/sessions?repository=web",
        "/search?q=登录",
        "/search?q=thought",
        "/search?since=x",
        "/audit?finding=any",
    ):
        page.goto(path)
        assert serious_violations(page) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path
