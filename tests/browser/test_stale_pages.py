import pytest
from playwright.sync_api import expect

from tests.support.events import plan, state


@pytest.mark.parametrize("which", ["session", "review"])
def test_a_page_whose_refresh_fails_says_so_and_catches_up(page, own_project, which):
    own_project.send(plan("flaky", "First step"))
    page.goto(own_project.session("flaky")["url"] if which == "session" else "/review")
    expect(page.locator("#connection")).to_have_text("Live")
    page.route(f"{page.url}*", lambda route: route.fulfill(status=500))
    own_project.send(state("flaky", "waiting", kind="plan", reason="Shall I go on?"))
    expect(page.locator("#connection")).to_have_text("Not updating · retrying")
    page.unroute_all()
    expect(page.locator("main")).to_contain_text("Shall I go on?")
    expect(page.locator("#connection")).to_have_text("Live")
