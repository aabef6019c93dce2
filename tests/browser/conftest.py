"""Chromium, against a real server."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.needs import missing

# The headless shell opens a page in a fifth of the CPU time, since it draws no browser window around it.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

expect.set_options(timeout=15_000)


# Not for the whole session: Playwright's event loop would stay in the way of async and database tests.
@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("TODOBOARD_TEST_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        missing("Chromium on PATH, or its path in TODOBOARD_TEST_BROWSER")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def open_as(browser):
    """Opens a signed-in page. The test fails if a page throws, or breaks the content security policy."""
    contexts, faults = [], []

    def open_page(server, username=None, **options):
        contexts.append(browser.new_context(base_url=server.url, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(server.sign_in_link(username))
        expect(page.locator("#connection")).to_have_text("Live")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def own_project(server, request):
    """A project for this test alone, so that its board starts empty."""
    return server.project(request.node.name[-50:].replace("[", "-").replace("]", ""))


@pytest.fixture
def page(open_as, server, own_project):
    """The board of someone who owns `own_project` and nothing else."""
    return open_as(server, own_project.add_person("owner"))
