"""From a person's own address back to the wait, and the board as a web app."""

import struct

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import serious_violations
from tests.sessions.webhooks.receiver import Receiver
from tests.support.events import labels, state
from tests.support.server import PASSWORD, Server
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("notifications"), TODOBOARD_WEBHOOK_NETWORKS="127.0.0.1") as server:
        yield server.start()


def test_a_notifications_link_opens_on_the_wait_after_signing_in(page, own_project):
    page.set_viewport_size({"width": 390, "height": 800})
    username = page.locator(".top .menu > summary").inner_text()
    page.goto("/accounts/password/")
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Save password").click()
    page.locator(".top .menu > summary").click()
    page.get_by_role("link", name="Notifications").click()
    with Receiver() as receiver:
        page.get_by_label("Address").fill(receiver.url)
        page.get_by_label("still open after").select_option("5")
        page.get_by_role("button", name="Save address").click()
        expect(page.get_by_text("Your address is saved.")).to_be_visible()
        own_project.send(labels("s", title="Refunds"), state("s", "waiting", kind="question", reason="Card or credit?"))
        assert serious_violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        link = eventually(lambda: receiver.requests)[0][0]["Click"]

    page.context.clear_cookies()
    page.goto(link)
    for password in ("a wrong one", PASSWORD):
        page.wait_for_load_state()
        page.get_by_label("Username").fill(username)
        page.get_by_label("Password").fill(password)
        with page.expect_navigation():
            page.get_by_role("button", name="Sign in", exact=True).click()
    expect(page).to_have_url(link)
    expect(page.locator("[id^=wait-]:target")).to_contain_text("Card or credit?")


def test_the_browser_reads_the_manifest_and_its_icons_have_their_sizes(page):
    found = page.context.new_cdp_session(page).send("Page.getAppManifest")
    manifest = found["manifest"]
    assert (found["errors"], manifest["display"], manifest["startUrl"]) == ([], "kStandalone", page.url)
    page.context.clear_cookies()  # Browsers fetch a manifest without them.
    assert page.request.get(found["url"]).headers["content-type"].startswith("application/manifest+json")
    for icon in manifest["icons"]:
        assert "{}x{}".format(*struct.unpack(">II", page.request.get(icon["url"]).body()[16:24])) == icon["sizes"]
    assert {icon["sizes"] for icon in manifest["icons"]} == {"192x192", "512x512"}
