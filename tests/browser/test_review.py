import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from lovia import Agent, Runner, Todo, tool
from lovia.testing import ScriptedProvider, call, text
from playwright.sync_api import expect

from tests.browser.accessibility import serious_violations
from tests.client.fixtures import machine  # noqa: F401
from tests.sessions.review.reviewing import careless_run
from tests.support.events import message, plan, state, todos
from tests.support.waiting import eventually
from todoboard.client.lovia import BoardPlugin


def visit(page, project, name="s", query=""):
    page.goto(f"/sessions/{eventually(lambda: project.session(name))['id']}{query}")
    expect(page.locator("#connection")).to_have_text("Live")


def submit(page, words, button):
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("textbox").fill(words)
    dialog.get_by_role("button", name=button).click()


@pytest.mark.usefixtures("machine")
def test_a_comment_on_a_step_reaches_another_browser_and_a_running_lovia_agent(open_as, server, own_project):
    name = own_project.add_person("reviewer")
    reviewer, viewer = open_as(server, name), open_as(server, own_project.add_person("viewer"))
    commented = threading.Event()

    @tool
    async def work() -> str:
        """Takes as long as the reviewer does."""
        return str(await asyncio.to_thread(commented.wait, 60))

    write = call("todo_write", {"todos": todos("> Fix the redirect", "Write a migration")})
    model = ScriptedProvider([write, call("work", {}), call("work", {}), text("Done.")])
    plugins = [Todo(), BoardPlugin(server.url, own_project.write_key, feedback=True)]
    agent = Agent(name="fixer", model=model, tools=[work], plugins=plugins)

    async def run():
        await Runner.run(agent, "Fix the login", session_id="s")

    with ThreadPoolExecutor() as pool:
        running = pool.submit(asyncio.run, run())
        try:
            for page in (reviewer, viewer):
                visit(page, own_project)
            reviewer.get_by_label("Comment on “Write a migration”").click()
            reviewer.get_by_role("dialog").get_by_label("Send to the agent").check()
            submit(reviewer, "Make it reversible.", "Comment")
            comment = viewer.locator(".comment")
            expect(comment).to_contain_text(f"{name} · on “Write a migration”")
            expect(comment).to_contain_text("Reaches the agent on its next turn")
        finally:
            commented.set()
        running.result(60)

    heard = f"{name} commented on the step “Write a migration”:\n> Make it reversible."
    assert [sum(heard in str(entry.content) for entry in turn) for turn in model.calls] == [0, 0, 1, 1]
    expect(comment).to_contain_text("Delivered to the agent")
    reviewer.get_by_role("button", name="Resolve").click()
    expect(viewer.get_by_text("1 resolved", exact=True)).to_be_visible()
    expect(viewer.locator("#comments").locator("button, textarea")).to_have_count(0)


def test_no_live_update_reload_or_outage_costs_a_half_typed_comment(page, own_project):
    own_project.send(plan("s", "Read"))
    visit(page, own_project)
    box = page.locator("#new-comment textarea")
    box.fill("Half a th")
    own_project.send(*careless_run())
    expect(page.get_by_role("link", name="Dismiss").first).to_be_visible()
    page.keyboard.type("ought")
    expect(box).to_have_value("Half a thought")

    page.get_by_role("link", name="Dismiss").first.click()
    page.get_by_role("dialog").get_by_role("textbox").fill("Because")
    own_project.send(message("s", "assistant", "Still going"))
    expect(page.get_by_text("Still going").first).to_be_attached()
    page.keyboard.type(" of")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Dismiss").first.click()
    expect(page.get_by_role("dialog").get_by_role("textbox")).to_have_value("Because of")

    page.reload()
    page.route("**/review/comment", lambda route: route.abort(), times=1)
    box.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("did not confirm")
    box.press("Control+Enter")
    expect(page.locator(".comment")).to_contain_text("Half a thought")
    expect(box).to_have_value("")


def test_an_approval_covers_only_what_the_dialog_showed_and_goes_out_of_date_live(page, own_project):
    own_project.send(plan("s", "Read"))
    visit(page, own_project)
    page.get_by_role("link", name="Approve plan").click()
    expect(page.get_by_role("dialog")).to_contain_text("Read")
    own_project.send(plan("s", "Read", "Deploy"))
    submit(page, "Good plan", "Approve")
    expect(page.get_by_role("alert")).to_contain_text("The plan changed")
    page.get_by_role("dialog").get_by_role("button", name="Approve").click()
    expect(page.locator("#verdict-status .badge")).to_have_text("Approved")
    expect(page.locator(".comment")).to_contain_text("Good plan")

    own_project.send(plan("s", "x Read"))
    expect(page.locator("#verdict-status li")).to_have_text("droppedDeploy")


def test_a_call_takes_a_comment(page, own_project):
    own_project.send(*(events := careless_run()))
    visit(page, own_project, query=f"?call={events[3]['call_id']}")
    page.get_by_role("link", name="Comment on this call").click()
    submit(page, "Which three?", "Comment")
    expect(page.locator(".call-comment")).to_contain_text("Which three?")
    expect(page.locator(".comment")).to_contain_text("on Bash pytest -q")


def test_the_review_page_fills_live_and_empties_as_findings_are_judged(page, own_project):
    page.get_by_role("link", name="Review", exact=True).click()
    expect(page.get_by_text("Nothing awaits review")).to_be_visible()
    own_project.send(*careless_run())
    expect(page.locator("#queued-findings li")).to_have_count(2)
    page.get_by_role("link", name="Dismiss").first.click()
    submit(page, "", "Dismiss")
    expect(page.get_by_role("alert")).to_contain_text("Say why")
    submit(page, "Known to be flaky", "Dismiss")
    expect(page.locator("#queued-findings li")).to_have_count(1)


def test_the_pages_are_accessible_and_fit_a_phone(page, own_project):
    page.set_viewport_size({"width": 390, "height": 900})
    own_project.send(*careless_run())
    visit(page, own_project)
    for link, button in (("Request changes",) * 2, ("Dismiss",) * 2, ("Comment on “Run the tests”", "Comment")):
        page.get_by_role("link", name=link).first.click()
        expect(page.get_by_role("dialog")).to_be_visible()
        assert serious_violations(page) == []
        submit(page, "Because", button)
        expect(page.get_by_role("dialog")).to_have_count(0)
    own_project.send(plan("s", "Deploy"), state("s", "waiting", kind="plan", reason="May I?"))
    expect(page.locator("#verdict-status")).to_contain_text("Deploy")

    for address in (None, f"{page.url}/review/verdict", "/review"):
        if address:
            page.goto(address)
        assert serious_violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_draft_that_was_meant_for_the_agent_still_is_when_its_dialog_opens_again(page, own_project):
    own_project.send(plan("s", "Read"))
    visit(page, own_project)
    for_agent = page.get_by_role("dialog").get_by_label("Send to the agent")
    page.get_by_label("Comment on “Read”").click()
    for_agent.check()
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Comment on “Read”").click()
    expect(for_agent).to_be_checked()
