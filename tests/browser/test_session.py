import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import serious_violations
from tests.support.events import call, labels, message, plan, state
from tests.support.stories import login_fix, long_session, reads, timed

MARKUP = '<img src=x onerror="document.title=1"><b id="injected">bold</b>'


@pytest.fixture(scope="module")
def owner(project):
    return project.add_person("owner")


@pytest.fixture
def read(open_as, server, project, owner):
    """Sends a session's events, and opens its page."""

    def open_session(events, query="", **options):
        project.send(*events)
        page = open_as(server, owner, **options)
        page.goto(project.get("/api/v1/sessions", session=events[0]["session"])["items"][0]["url"] + query)
        expect(page.locator("#connection")).to_have_text("Live")
        return page

    return open_session


def part(page, title):
    return page.locator(".tab > .part", has=page.locator("> summary", has_text=title))


def opened(page, text):
    row = page.locator(".call", has=page.locator("> summary", has_text=text))
    row.locator("> summary").click()
    return row


def test_a_reviewer_goes_from_the_plan_to_the_work_and_from_a_finding_to_its_evidence(read):
    page = read(login_fix("story"))
    expect(page.locator("#plan .step").nth(1)).to_contain_text(re.compile(r"worked on\s+3 calls\s+1 file\s+50 s"))
    expect(page.locator("#timeline .end")).to_have_text(["2 min", "50 s", "dropped", "3 failed"])
    expect(page.locator("#spending summary")).to_have_text("112k tokens · $0.09")
    expect(page.locator(".marker")).to_contain_text("Context compacted")
    expect(page.locator("#tabbed").get_by_text("The redirect is fixed.")).to_be_visible()
    expect(page.get_by_text("The cause:")).to_have_count(0)

    page.locator("#plan").get_by_role("link", name="Fix the redirect", exact=True).click()
    expect(part(page, "Fix the redirect").locator("pre .t-k")).to_have_text("return")
    edit = opened(page, "+2")
    expect(edit.locator("del")).to_have_text(["home()"])
    expect(edit.locator("ins")).to_have_text(["back()", "log()"])
    expect(opened(page, "deploy").locator("pre").first).to_contain_text('"region": "eu"')

    page.locator(".finding", has_text="failing run").get_by_role("link", name="Show evidence").click()
    expect(page.locator(".call.failed[data-focus] .ansi-red").last).to_have_text("3 failed")
    expect(page.locator("[data-focus]")).to_be_in_viewport()
    expect(page.locator("#plan")).to_be_in_viewport()
    expect(edit.locator("del")).to_be_visible()
    assert serious_violations(page) == []

    page.go_back()
    expect(part(page, "Fix the redirect")).to_have_attribute("data-focus", "")


def test_the_plan_can_be_replayed_by_keyboard(read):
    page = read(login_fix("replay"))
    page.get_by_label("Previous revision").focus()
    page.keyboard.press("Enter")
    expect(page.locator(".revision[data-focus] .changes")).to_contain_text("droppedWrite a rollback migration")
    page.keyboard.press("Enter")
    expect(page.locator(".stepper")).to_contain_text("revision 2 of 4")
    expect(page.locator("#plan .step.pending .text")).to_have_text(["Write a rollback migration", "Run tests"])
    assert serious_violations(page) == []

    page.locator("#revision-3").get_by_role("link", name="todo_write").click()
    expect(page.locator(".call[data-focus]")).to_contain_text("dropped 1")


def test_a_subagent_is_nested_under_the_call_that_started_it(read):
    page = read(login_fix("nested"), "?call=delegated")
    subagent = page.locator(".call[data-focus] + .subagent")
    subagent.locator("> summary").click()
    expect(opened(page, "def login")).to_contain_text("views.py:3")
    assert serious_violations(page) == []

    subagent.get_by_role("link", name="Open on its own page").click()
    expect(page.locator("h1")).to_have_text("Find the view")
    page.get_by_role("link", name="Fix login redirect").click()
    expect(page.locator(".call[data-focus]")).to_contain_text("Task")


def test_the_other_tabs_list_files_and_failures_on_a_phone_too(read):
    page = read(login_fix("tabs"), viewport={"width": 390, "height": 800})
    page.get_by_role("link", name="Files 1").click()
    page.locator(".file > summary").click()
    expect(page.locator(".file .edit a")).to_contain_text(["Edit", "Bash"])
    assert serious_violations(page) == []

    page.get_by_role("link", name="Tool calls").click()
    page.get_by_role("link", name="Failed or refused").click()
    expect(page.locator(".call .tool")).to_have_text(["deploy", "Bash"])
    for menu in ("#spending", "#resume", "#export"):
        page.locator(f"{menu} > summary").click()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert serious_violations(page) == []
        page.keyboard.press("Escape")


def test_a_session_can_be_taken_away_and_resumed(read):
    page = read(login_fix("away"), permissions=["clipboard-read", "clipboard-write"])
    files = []
    page.get_by_text("Export").click()
    for name in ("Markdown report", "JSON"):
        with page.expect_download() as download:
            page.get_by_role("link", name=name).click()
        files.append(download.value)
    assert [file.suggested_filename for file in files] == ["fix-login-redirect.md", "fix-login-redirect.json"]
    assert json.loads(files[1].path().read_text())["revision"] == 4

    page.locator("#resume > summary").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "cd /work/web && claude --resume away"


def test_news_moves_neither_the_place_nor_the_selection_nor_what_is_typed(read, project):
    remark = message("live", "assistant", "A remark to select.")
    page = read(timed([message("live", "user", "Go"), plan("live", "> One", "Two"), *reads("live", 20), remark]))
    expect(opened(page, "notes/3.md")).to_contain_text("Link to this call")
    page.get_by_label("Comment on the plan").fill("half typed")
    page.locator(".message.assistant .prose").evaluate("text => getSelection().selectAllChildren(text)")
    page.evaluate("scrollTo(0, 300)")
    watched = page.locator(".call", has_text="notes/9.md").first
    before = watched.bounding_box()["y"]

    # New steps lengthen the timeline, which is above the reader.
    project.send(
        *reads("live", 30), plan("live", "x One", "> Two"), call("live", "Bash", {"command": "make"}, None, call_id="m")
    )
    expect(page.locator("#timeline li")).to_have_count(2)
    expect(part(page, "One").locator(".call")).to_have_count(52)
    assert watched.bounding_box()["y"] == pytest.approx(before, abs=1)
    assert page.evaluate("getSelection().toString().trim()") == "A remark to select."
    expect(page.get_by_label("Comment on the plan")).to_have_value("half typed")
    expect(page.locator(".call[open]")).to_contain_text("notes/3.md")

    page.get_by_role("button", name="Follow").click()
    expect(page.locator(".call.running")).to_be_in_viewport()
    running = opened(page, "make")
    expect(running).to_contain_text("No result has arrived")
    project.send({"session": "live", "type": "tool_result", "call_id": "m", "output": "built it"})
    expect(running).to_contain_text("built it")
    project.send(*reads("live", 30), message("live", "assistant", "All done."), state("live", "idle"))
    expect(page.locator(".tab > .message", has_text="All done.")).to_be_in_viewport()
    expect(page.locator("#tabbed").get_by_text("All done.")).to_have_count(1)


def test_a_link_opens_deep_in_a_long_step_and_the_reader_can_go_on_both_ways(read):
    page = read(long_session("deep", 1500, calls_a_step=500), "?call=call-752")
    target = page.locator(".call[data-focus]")
    expect(target).to_be_in_viewport()
    assert page.locator(".call").count() <= 100

    page.get_by_role("button", name="Show earlier").click()
    expect(page.locator(".call", has_text="./run 701")).to_have_count(1)
    page.locator(".call").last.scroll_into_view_if_needed()
    expect(page.locator(".call", has_text="./run 851")).to_have_count(1)
    numbers = [int(text.split()[1]) for text in page.locator(".gist", has_text="./run").all_inner_texts()]
    assert numbers == list(range(numbers[0], numbers[-1] + 1, 5))


def test_large_bodies_load_on_demand(read):
    text = "\n\n".join(f"line {number}" for number in range(5000))
    page = read([message("large", "user", text), call("large", "Bash", {"command": "seq", "timeout": 7}, text)])
    row = opened(page, "seq")
    expect(row).to_contain_text("line 4999")
    assert "line 2500" not in page.content()
    row.get_by_role("link", name="Show all").click()
    expect(row).to_contain_text("line 2500")
    row.get_by_role("link", name="Raw").click()
    expect(row).to_contain_text('"timeout": 7')
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".message")).to_contain_text("line 2500")


def test_markup_in_any_field_stays_text_and_nothing_is_fetched_from_elsewhere(read, server):
    name, picture = MARKUP, f"![chart]({server.url}/leak.png) [click](javascript:alert(1))"
    step = {"content": MARKUP, "status": "in_progress", "priority": MARKUP, "activeForm": MARKUP}
    events = [
        labels(name, **dict.fromkeys(["title", "source", "cwd", "branch", "user", "forked_from"], MARKUP)),
        message(name, "user", f"{MARKUP} {picture}\n```{MARKUP}\n{MARKUP}\n```"),
        message(name, "system", MARKUP, usage={"model": MARKUP, "input": 1}),
        call(name, "todo_write", {"todos": [step]}),
        call(name, MARKUP, {MARKUP: MARKUP}, MARKUP, call_id=MARKUP),
        call(name, "Bash", {"command": MARKUP}, f"\x1b[31m{MARKUP}"),
        call(name, "Edit", {"file_path": f"x{MARKUP}", "old_string": MARKUP, "new_string": "</del>"}, MARKUP),
        labels(name, agent=MARKUP, title=MARKUP, parent_call_id=MARKUP),
        {"session": name, "type": "marker", "kind": "handoff", "text": MARKUP},
        state(name, "waiting", reason=MARKUP),
    ]
    page = read(events)
    expect(page.locator(".call")).to_have_count(4)
    for summary in page.locator(".call > summary").all():
        summary.click()
    expect(page.locator(".call .links")).to_have_count(4)
    for tab in ("Files", "Plan history", "Subagents", "Tool calls", None):
        expect(page.locator(".tab")).to_contain_text(MARKUP)
        expect(page.locator("#injected, #session img, #session [href^='javascript']")).to_have_count(0)
        if tab:
            page.locator(".tabs").get_by_role("link", name=tab).click()
            expect(page.locator(".tabs [aria-current]")).to_contain_text(tab)
    expect(page.locator("h1")).to_have_text(MARKUP)
