"""A team on a plain-HTTP address that is not localhost, where browsers offer no clipboard API."""

import os
import shlex
import shutil

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import serious_violations
from tests.browser.conftest import BROWSERS, OFFLINE
from tests.sessions.webhooks.receiver import Receiver
from tests.support.server import PASSWORD, Server
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def team_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("team"), TODOBOARD_WEBHOOK_NETWORKS="127.0.0.1") as server:
        server.env["TODOBOARD_PUBLIC_URL"] = f"http://board.test:{server.port}"
        yield server.start()


@pytest.fixture(scope="module")
def new_page(browser):
    """Each page is another person's browser. `board.test` is this machine, and no other name resolves."""
    path = os.environ.get("TODOBOARD_TEST_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)))
    names = ["--host-resolver-rules=MAP board.test 127.0.0.1, MAP * ~NOTFOUND", "--no-proxy-server"]
    own_browser, faults = browser.browser_type.launch(executable_path=path, args=OFFLINE + names), []

    def open_page(url):
        page = own_browser.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(url)
        return page

    yield open_page
    own_browser.close()
    assert faults == []


@pytest.fixture
def owner(team_server, new_page, request):
    """The members page of a project that they have just created."""
    page = new_page(team_server.sign_in_link())
    page.locator(".top .menu > summary").click()
    follow(page, "Projects and keys")
    page.get_by_label("Name", exact=True).fill(request.node.name[5:25])
    press(page, "Create project")
    return page


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).click()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def copied(page, position=0):
    """Press a copy button, and paste."""
    assert page.evaluate("navigator.clipboard") is None
    page.locator("[data-copy]:visible").nth(position).click()
    box = page.evaluate_handle("document.body.appendChild(document.createElement('textarea'))")
    box.press("ControlOrMeta+v")
    return box.evaluate("box => (box.remove(), box.value)")


def choose_password(page, button):
    for box in page.locator("[autocomplete=new-password]").all():
        box.fill(PASSWORD)
    press(page, button)


def join(owner, new_page, name):
    press(owner, "Make invitation link")
    page = new_page(copied(owner))
    page.get_by_label("Username").fill(name)
    choose_password(page, "Create account and join")
    return page


def test_an_invited_teammate_connects_and_is_removed_again(team_server, owner, new_page):
    origin, ana = team_server.env["TODOBOARD_PUBLIC_URL"], join(owner, new_page, "ana")
    *_, wheel = shlex.split(copied(ana))
    assert team_server.http.get(wheel.removeprefix(origin)).content.startswith(b"PK")
    ana.get_by_label("Codex").check()
    *command, key = shlex.split(copied(ana, 1))
    assert command == ["todoboard", "connect", "codex", "--url", origin, "--key"]
    ana.reload()
    expect(ana.locator("main")).not_to_contain_text(key)

    def report():
        body = {"session": "s", "title": "Her first session", "todos": []}
        return team_server.http.post("/api/v1/todo_write", json=body, headers={"Authorization": f"Bearer {key}"})

    follow(ana, "Board")
    expect(ana.get_by_role("heading", name="Connect your own agents")).to_be_visible()
    assert report().status_code == 200
    expect(ana.locator(".card")).to_contain_text("ana")

    owner.reload()
    owner.locator("summary", has_text="Remove ana").click()
    press(owner, "Yes, remove")
    assert report().status_code == 401
    expect(ana.locator(".card")).to_have_count(0)


def test_the_pages_are_accessible_and_fit_a_phone(owner, new_page):
    def check(page):
        page.set_viewport_size({"width": 390, "height": 800})
        assert serious_violations(page) == [], page.url
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url

    check(join(owner, new_page, "a-teammate-with-a-long-name@example.com"))
    press(owner, "Make invitation link")
    stranger = new_page(copied(owner))
    owner.locator("summary", has_text="Leave").click()
    check(owner)
    stranger.get_by_label("Username").fill("not a name")
    choose_password(stranger, "Create account and join")
    check(stranger)
    follow(stranger, "Sign in")
    check(stranger)

    owner.keyboard.press("Escape")
    press(owner, "Reset password")
    stranger.goto(copied(owner))
    check(stranger)

    follow(owner, "Keys")
    owner.get_by_label("Name", exact=True).fill("Reports")
    owner.get_by_label("Used by").select_option("read")
    press(owner, "Make key")
    check(owner)

    follow(owner, "Webhook")
    with Receiver() as receiver:
        owner.get_by_label("Address").fill(receiver.url)
        press(owner, "Save webhook")
        press(owner, "Send a test")
        check(owner)
        eventually(lambda: receiver.requests)

    for name in ("Connect", "Projects"):
        follow(owner, name)
        check(owner)
    owner.locator(".top .menu > summary").click()
    follow(owner, "Set a password")
    check(owner)
