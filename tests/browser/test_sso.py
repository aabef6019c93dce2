"""Single sign-on in Chromium, against a provider on another site."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import serious_violations
from tests.support.server import PASSWORD


@pytest.fixture
def new_page(browser, sso):
    """Opens a page that is not signed in. The test fails if one of ours breaks its content security policy."""
    contexts, faults = [], []

    def note(line):
        if "Content Security Policy" in line.text and not line.location["url"].startswith(sso.issuer):
            faults.append(line.text)

    def open_page(path="/"):
        contexts.append(browser.new_context(base_url=sso.server.url))
        page = contexts[-1].new_page()
        page.on("console", note)
        page.goto(path)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def through_provider(page, subject, button="Sign in with Acme"):
    page.get_by_role("button", name=button).click()
    page.get_by_placeholder("sub").fill(subject)
    page.get_by_role("button", name="Authorize").click()


def test_a_link_to_a_wait_keeps_its_fragment_through_the_provider(sso, new_page):
    sso.knows("wen", "engineers")
    page = new_page("/projects#wait-1")
    through_provider(page, "wen")
    page.get_by_role("button", name="Create account").click()
    expect(page).to_have_url(f"{sso.server.url}/projects#wait-1")


def test_a_group_lets_someone_in_and_its_removal_ends_their_pages_and_keys(sso, new_page):
    sso.knows("ana", "engineers")
    page = new_page("/projects")
    assert serious_violations(page) == []
    through_provider(page, "ana")
    expect(page.get_by_label("Username")).to_have_value("ana")
    assert serious_violations(page) == []
    page.get_by_role("button", name="Create account").click()
    page.get_by_role("link", name="Connect an agent to web").click()
    page.get_by_label("Machine").fill("Laptop")
    page.get_by_role("button", name="Show the commands").click()
    expect(page.locator("main")).to_contain_text("tbw_")
    key = {"Authorization": "Bearer " + re.search(r"tbw_\w{40}", page.content())[0]}

    def report():
        body = {"session": "Refunds", "todos": [{"content": "Refund by card", "status": "in_progress"}]}
        return sso.server.http.post("/api/v1/todo_write", json=body, headers=key).status_code

    assert report() == 200
    page.goto("/")
    expect(page.locator("main")).to_contain_text("Refund by card")

    sso.knows("ana")
    second = new_page()
    through_provider(second, "ana")
    expect(second.get_by_role("alert")).to_contain_text("named no groups")
    assert serious_violations(second) == []
    expect(page.locator("main")).not_to_contain_text("Refund by card")
    assert report() == 401


def test_a_replayed_code_signs_nobody_in(sso, new_page):
    sso.knows("bo", "support")
    sso.visitor().sign_up("bo")
    page = new_page()
    with page.expect_request(lambda request: "/sso/callback?code=" in request.url) as callback:
        through_provider(page, "bo")
    expect(page.locator("#connection")).to_have_text("Live")

    other = new_page(callback.value.url)
    expect(other.get_by_role("alert")).to_contain_text("used already")
    # With a state of its own, the code gets as far as the provider.
    other.get_by_role("link", name="Back to signing in").click()
    other.get_by_role("button", name="Sign in with Acme").click()
    other.wait_for_url(f"{sso.issuer}/**")
    other.goto(re.sub(r"state=\w+", re.search(r"state=\w+", other.url)[0], callback.value.url))
    expect(other.get_by_role("alert")).to_contain_text("refused this sign-in's code")
    other.goto("/")
    expect(other.get_by_role("heading")).to_have_text("Sign in")


def test_a_provider_that_names_another_issuer_is_not_visited(sso, new_page, monkeypatch):
    other = {"issuer": "http://localhost:1"}
    monkeypatch.setitem(sso.alter, "/.well-known/openid-configuration", lambda found: found | other)
    page = new_page()
    page.get_by_role("button", name="Sign in with Acme").click()
    expect(page.get_by_role("alert")).to_contain_text("calls itself http://localhost:1")


def test_an_invitation_is_accepted_through_the_provider_after_a_change_of_mind(sso, new_page):
    owner = sso.visitor()
    owner.http.get(sso.server.sign_in_link())
    link = f"/accounts/join/{owner.invite('default', 'viewer')}"
    page = new_page(link)
    assert serious_violations(page) == []
    page.get_by_role("button", name="Join with Acme").click()
    page.get_by_role("button", name="Deny").click()
    expect(page.get_by_role("alert")).to_be_visible()
    page.goto(link)
    through_provider(page, "cy@example.com", "Join with Acme")
    page.get_by_role("button", name="Create account").click()
    expect(page.locator("main")).to_contain_text("Welcome to default, cy.")


def test_someone_who_has_an_account_is_led_to_link_it(sso, new_page):
    sso.server.output_of("user", "create", "di", "--role", "reviewer", "--password-stdin", stdin=PASSWORD)
    sso.knows("di", "support")
    page = new_page()
    through_provider(page, "di")
    page.get_by_role("link", name="Sign in to it and link it").click()
    page.get_by_label("Username").fill("di")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    page.get_by_label("Current password").fill(PASSWORD)
    assert serious_violations(page) == []
    through_provider(page, "di", "Link my account")
    expect(page.get_by_role("status")).to_contain_text("Your account is linked")
