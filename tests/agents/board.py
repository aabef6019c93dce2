"""The board in a real browser, in the hands of the person whose agent it is."""

import csv
from contextlib import contextmanager

from playwright.sync_api import expect

_SLOW = 60_000


class Board:
    """Each answer returns once the page says that it was delivered."""

    def __init__(self, page):
        self.page = page
        self.session_page = page.context.new_page()
        for each in (page, self.session_page):
            each.set_default_timeout(_SLOW)

    def button(self, name):
        """A button, or a link that looks like one, on the board's rows and cards."""
        return _control(self.page.locator("main"), name)

    def offers(self, name):
        expect(self.button(name)).to_be_visible(timeout=_SLOW)

    def says(self, words):
        expect(self.page.locator("main")).to_contain_text(words, timeout=_SLOW)

    def lacks(self, name):
        expect(self.button(name)).to_have_count(0, timeout=_SLOW)

    def set_away(self, is_away):
        switch = self.page.locator("#away")
        switch.click()
        expect(switch).to_have_attribute("aria-pressed", str(is_away).lower())

    def press(self, name):
        """Allow, Deny, Stop, or one of a question's options."""
        with self.delivering():
            self.click(name)

    def click(self, name):
        """Press a button, without waiting for the agent to take it."""
        with self.page.expect_response(lambda response: response.request.method == "POST") as sent:
            self.button(name).click()
        assert sent.value.status == 204

    def write(self, opener, words, *, wait=True):
        """Open a form by its link, and send some words."""
        with self.delivering(wait):
            self.button(opener).click()
            _send(self.page, words)

    def deny(self, reason):
        self.write("Deny with a reason…", reason)

    def message(self, words, *, wait=True):
        self.write("Message…", words, wait=wait)

    def judge_plan(self, verdict, words=""):
        """`verdict` is "Approve…" or "Send back…", which are beside the plan on the session's page."""
        with self.delivering():
            self.session_page.goto(self.button("Read the plan").get_attribute("href"))
            _control(self.session_page.locator(".wait"), verdict).click()
            _send(self.session_page, words)

    @contextmanager
    def delivering(self, wait=True):
        before = self.delivered()
        yield
        if wait:
            self.has_delivered(before + 1)

    def delivered(self):
        return self.page.request.get("/audit/answers").text().count(">Delivered<")

    def outcomes(self, answer):
        """How the calls ended that were given this answer."""
        calls = csv.DictReader(self.page.request.get("/audit.csv").text().splitlines())
        return [call["outcome"] for call in calls if call["answer"] == answer]

    def has_delivered(self, count):
        for _ in range(_SLOW // 250):
            if self.delivered() >= count:
                return
            self.page.wait_for_timeout(250)
        raise AssertionError(self.page.request.get("/audit/answers").text().partition("<main")[2])


def _control(within, name):
    by_role = (within.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
    return next(by_role).or_(next(by_role)).first


def _send(page, words):
    dialog = page.locator("dialog[open]")
    dialog.locator("textarea").first.fill(words)
    dialog.locator("button.primary").click()
    expect(dialog).to_have_count(0)
