"""Answering from the board, with the real client as the agent."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import serious_violations
from tests.sessions.answers.agent import waiting_for
from tests.sessions.answers.remote import post
from tests.support.events import labels, message, state
from tests.support.waiting import eventually
from todoboard.client.connection import Connection
from todoboard.client.remote.channel import Channel
from todoboard.client.remote.request import Question, Request

OVER = "This prompt is over, or the agent has stopped listening."
ALLOW = {"role": "button", "name": "Allow", "exact": True}


class Agents:
    def __init__(self, project, pool):
        self.project, self.pool, self.over = project, pool, threading.Event()

    def channel(self, session, who="me"):
        return Channel(Connection(self.project.server.url, self.project.write_key), session, who=lambda: who)

    def ask(self, session, request, who="me"):
        def wait():
            if answer := (channel := self.channel(session, who)).ask(request, is_over=self.over.is_set):
                channel.acknowledge([answer])
            return answer

        return self.pool.submit(wait)

    def ask_to_run(self, session, command, who="me"):
        self.project.send(labels(session, title=session, host="laptop"), *waiting_for(session, command))
        return self.ask(session, Request("permission", "Bash", {"command": command}, ["allow", "deny"]), who)


@pytest.fixture
def agents(own_project):
    with ThreadPoolExecutor(4) as pool:
        yield (agents := Agents(own_project, pool))
        agents.over.set()


def row(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title))


def test_one_press_allows_and_the_next_row_cannot_take_a_second_press(page, agents):
    first, second = agents.ask_to_run("First", "make one"), agents.ask_to_run("Second", "rm -rf two")
    for title in ("Second", "First"):
        expect(row(page, title).get_by_role(**ALLOW)).to_be_enabled()
    assert serious_violations(page) == []
    # A second press, in the very moment at which another Allow arrives in the place of the first.
    row(page, "First").get_by_role(**ALLOW).evaluate(
        """button => {
            const {x, y} = button.getBoundingClientRect(), main = document.querySelector("main");
            new MutationObserver(() => {
                const under = document.elementFromPoint(x + 10, y + 10);
                if (under !== button && under.value === "allow" && !window.pressed) (window.pressed = under).click();
            }).observe(main, {childList: true, subtree: true});
        }"""
    )
    row(page, "First").get_by_role(**ALLOW).click()
    assert first.result(15).action == "allow"
    expect(row(page, "First")).to_contain_text("Delivered")
    expect(row(page, "First").get_by_text("Delivered", exact=True)).to_be_visible()
    assert page.evaluate("Boolean(window.pressed)")
    row(page, "Second").get_by_role("button", name="Deny", exact=True).click()
    assert second.result(15).action == "deny"


def test_a_half_typed_reason_outlives_updates_and_its_prompt(page, agents, own_project):
    waiting = agents.ask_to_run("Careful", "rm -rf build")
    page.get_by_role("link", name="Deny with a reason").click()
    page.get_by_label("Reason", exact=True).fill("Keep the")
    own_project.send(labels("Careful", title="Renamed"))
    expect(row(page, "Renamed")).to_be_attached()
    page.keyboard.type(" build")
    own_project.send(message("Careful", "user", "Answered in the terminal"))
    assert waiting.result(15) is None
    expect(page.locator("dialog [data-offer]")).to_have_attribute("data-note", OVER)
    page.get_by_role("button", name="Send").click()
    expect(page.locator("dialog[open]")).to_contain_text("Too late")
    expect(page.locator("dialog[open] textarea")).to_have_value("Keep the build")


def test_a_link_opens_on_its_wait_and_a_phone_answers_several_questions(page, agents, own_project):
    page.set_viewport_size({"width": 390, "height": 700})
    own_project.send(state("s", "waiting", kind="question", reason="Currency?\nChecks?"))
    questions = [Question("Currency?", ["EUR", "USD"]), Question("Checks?", ["Lint", "Tests"], multiple=True)]
    waiting = agents.ask("s", Request("question", "ask", {}, ["answer"], questions=questions))
    session = own_project.session("s")
    page.goto(link := f"/sessions/{session['id']}#wait-{session['waits'][0]['id']}")
    expect(button := page.locator(".wait:target").get_by_role("link", name="Answer…")).to_be_in_viewport(ratio=1)
    assert button.bounding_box()["height"] >= 44
    button.click()
    page.get_by_label("In your own words").first.fill("GBP")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("dialog[open]")).to_contain_text("Answer every question")
    for option in ("Lint", "Tests"):
        page.get_by_label(option, exact=True).check()
    assert serious_violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("button", name="Send").click()
    assert waiting.result(15).choices == [["GBP"], ["Lint", "Tests"]]
    expect(page.locator("#tabbed")).to_contain_text("Lint, Tests")
    eventually(lambda: not own_project.session("s")["waits"])
    page.reload()
    assert page.url.endswith(link)
    expect(page.locator("#answer-notice")).to_have_text("That wait is over.")


def test_each_reader_gets_their_own_buttons_live_and_loses_them_with_their_role(page, open_as, agents, own_project):
    reviewer = open_as(own_project.server, name := own_project.add_person("reviewer"))
    agents.ask_to_run("Own", "make own"), agents.ask_to_run("Shared", "make shared", who="team")
    expect(page.get_by_role(**ALLOW)).to_have_count(2)
    expect(row(reviewer, "Own")).to_contain_text("It waits on laptop")
    expect(reviewer.get_by_role(**ALLOW)).to_have_count(1)
    owner = own_project.server.signed_in(f"{own_project.name}-owner")
    members = owner.get(re.search(r'href="(/projects/\d+)"', owner.get("/projects").text)[1]).text
    post(owner, re.search(rf'{name}.*?action="([^"]+/role)"', members, re.DOTALL)[1], role="viewer")
    expect(reviewer.get_by_role(**ALLOW)).to_have_count(0)


def test_message_stop_and_away(page, agents, own_project):
    own_project.send(message("s", "user", "Tidy up"))
    channel = agents.channel("s")
    listening = agents.pool.submit(channel.poll, accepts=["stop"], wait=25)
    page.get_by_role("button", name="Stop").click()
    assert [answer.action for answer in listening.result(15).answers] == ["stop"]
    listening = agents.pool.submit(channel.poll, accepts=["message"], wait=25)
    page.get_by_role("link", name="Message…").click()
    page.get_by_label("Message", exact=True).fill("Go on")
    page.keyboard.press("Control+Enter")
    assert [answer.text for answer in listening.result(15).answers] == ["Go on"]
    page.get_by_role("button", name="I'm away").click()
    eventually(lambda: channel.poll().is_away)
    page.reload()
    expect(page.get_by_role("button", name="I'm away")).to_have_attribute("aria-pressed", "true")
    post(own_project.server.signed_in(f"{own_project.name}-owner"), "/away", away="no")
    expect(page.get_by_role("button", name="I'm away")).to_have_attribute("aria-pressed", "false")
