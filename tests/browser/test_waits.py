"""Waits, failed turns and stuck agents, as the board, the list and the session's page show them."""

import re

from playwright.sync_api import expect

from tests.browser.accessibility import serious_violations
from tests.support.events import ago, call, state
from tests.waits.agents import before, done, hook, hook_events, notification, prompt, refused, request

LIST, PUSH, PURGE = before("a", "ls"), before("b", "git push"), before("c", "rm -r shards")
RECORD_NOTIFICATIONS = """window.shown = []; localStorage.setItem("todoboard.notify", "on");
    window.Notification = class { static permission = "granted"; constructor(_, { body }) { shown.push(body); } };"""


def play(project, *payloads):
    for payload in payloads:
        project.send(*hook_events("claude-code", payload))


def test_every_open_prompt_shows_and_notifies_once_with_its_age_kept(page, own_project):
    page.add_init_script(RECORD_NOTIFICATIONS)
    page.reload()
    expect(page.locator("#connection")).to_have_text("Live")
    play(own_project, prompt(), LIST, PUSH, request(PUSH), PURGE, request(PURGE))
    expect(page.locator(".ask")).to_have_text(["git push", "rm -r shards"])
    since = page.locator(".waited time").last.get_attribute("datetime")
    assert serious_violations(page) == []

    play(own_project, notification("permission_prompt"), done(LIST), done(PUSH))
    expect(page.locator(".ask")).to_have_text(["rm -r shards"])
    expect(page.locator(".waited time")).to_have_attribute("datetime", since)
    assert page.evaluate("shown") == ["git push", "rm -r shards"]


def test_the_page_shows_every_prompt_and_then_the_refusal_with_its_words(page, own_project):
    play(own_project, prompt(), PUSH, request(PUSH), PURGE, request(PURGE))
    page.locator(".card").click()
    expect(page.locator(".wait .said")).to_have_text(["git push", "rm -r shards"])
    expect(page.locator(".call", has_text="git push").locator(".badge")).to_have_text("waiting")

    play(own_project, refused(PUSH, "Open a pull request instead"))
    expect(page.locator(".wait .said")).to_have_text(["rm -r shards"])
    expect(page.locator(".call", has_text="git push").locator(".badge")).to_have_text("refused")
    expect(page.locator(".part .failures")).to_have_text("1 refused")
    expect(page.locator(".message.refusal")).to_contain_text("Open a pull request instead")


def test_a_command_left_at_its_prompt_is_never_said_to_run(page, own_project):
    play(own_project, prompt(), PURGE, request(PURGE), prompt("Never mind"))
    expect(page.locator("#section-working .card footer")).to_contain_text(re.compile(r"rm -r shards\s+· no result"))


def test_a_subagents_abandoned_prompt_lets_go_of_the_card(page, own_project):
    mirrors = before("m", "make mirrors", agent_id="scout", agent_type="Explore")
    play(own_project, prompt(), mirrors, request(mirrors))
    expect(page.locator(".ask")).to_have_text("Subagent: make mirrors")
    play(own_project, prompt("Never mind"))
    expect(page.locator("#section-working .card")).not_to_contain_text("scout")


def test_a_failed_turn_and_a_stuck_agent_read_so_everywhere(page, own_project):
    play(own_project, prompt("Port it"), hook("StopFailure", last_assistant_message="API Error: Rate limit reached"))
    own_project.send(*(call("looping", "Bash", {"command": "make dns"}, "No route", exit_code=2) for _ in range(4)))
    expect(page.locator("#section-waiting .state")).to_have_text(["Turn failed", "Stuck"])
    expect(page.locator(".ask").first).to_have_text("API Error: Rate limit reached")

    page.goto("/sessions")
    expect(page.locator(".badges .state")).to_have_text(["Stuck", "Turn failed"])
    page.get_by_role("link", name="looping").click()
    expect(page.locator("#session-head .state")).to_have_text("Stuck")
    listed = own_project.get("/api/v1/sessions")["items"]
    assert [(each["state"], each["stuck"]) for each in listed] == [("working", True), ("idle", False)]

    own_project.send(call("looping", "Edit", {"file_path": "dns.py", "old_string": "a", "new_string": "b"}))
    expect(page.locator("#session-head .state")).to_have_text("Working")


def test_old_waits_fold_under_a_count_and_do_not_hide_todays(page, own_project):
    own_project.send(*(state(f"old-{number}", "waiting", at=ago(days=2, minutes=number)) for number in range(305)))
    own_project.send(state("today", "waiting", at=ago(minutes=5)))
    page.reload()
    expect(page.locator(".card:visible h3")).to_have_text(["today"])
    expect(page).to_have_title("(1) Board · todoboard")

    page.get_by_text("305 waiting for over a day").click()
    expect(page.locator("#old-waits .card").first).to_be_visible()
    own_project.send(state("old-0", "ended"))
    expect(page.get_by_text("304 waiting for over a day")).to_be_visible()
    expect(page.locator("#old-waits .card h3").first).to_have_text("old-1")
