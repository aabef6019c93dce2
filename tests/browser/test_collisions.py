"""A collision on an open board."""

from playwright.sync_api import expect

from tests.browser.accessibility import serious_violations
from tests.support.events import call, labels, state


def edits(session):
    return labels(session, title=session, cwd="/src/shop"), call(session, "Edit", {"file_path": "cart.py"}, "Edited.")


def test_the_other_card_follows_with_no_event_of_its_own(page, own_project):
    own_project.send(*edits("First"), state("First", "waiting", kind="question", reason="Which?"))
    expect(page.locator(".card.need")).to_be_visible()
    own_project.send(*edits("Second"))
    expect(page.locator(".collision a")).to_have_text(["Second", "First"])
    page.set_viewport_size({"width": 390, "height": 800})
    assert serious_violations(page) == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    own_project.send(state("Second", "ended"))
    expect(page.locator(".collision")).to_have_count(0)
