import re

from playwright.sync_api import expect

from tests.browser.accessibility import serious_violations
from tests.support.events import call, labels, message, plan, state

EDIT = {"file_path": "/srv/web/cart.py", "old_string": "a", "new_string": "b"}


def test_the_panel_and_the_card_follow_the_session_and_lead_to_the_run(page, own_project):
    own_project.send(labels("s", cwd="/srv/web"), message("s", "user", "Add VAT"), call("s", "Edit", EDIT, "Edited."))
    expect(page.locator(".card .result")).to_contain_text("Unchecked")
    page.locator(".card h3 a").click()
    expect(page.locator("#connection")).to_have_text("Live")
    headline = page.locator("#outcome > summary")
    expect(headline).to_contain_text("1 edit to code, and no check was run.")

    own_project.send(call("s", "Bash", {"command": "pytest -q"}, "2 failed, 9 passed in 1.0s", exit_code=1))
    expect(headline).to_contain_text("Failing")
    own_project.send(call("s", "Edit", EDIT, "Edited."))
    expect(page.locator("#checks li")).to_have_text(re.compile(r"pytest -q\s*2 failed · 1 edit since"))
    passing = call("s", "Bash", {"command": "pytest -x"}, "11 passed in 1.0s", exit_code=0)
    own_project.send(passing, message("s", "assistant", "VAT is in."), state("s", "idle"))
    expect(headline).to_contain_text("The tests passed after the last edit.")
    expect(page.locator("#outcome .reply")).to_have_text("VAT is in.")
    assert serious_violations(page) == []

    page.locator("#checks").get_by_role("link", name="pytest -x").click()
    expect(page.locator(".call[data-focus]")).to_contain_text("11 passed in 1.0s")


def test_the_plan_stays_on_the_first_screen(page, own_project):
    talk = [message("s", role, "Some words. " * 80) for _ in range(4) for role in ("user", "assistant")]
    edits = [call("s", "Edit", {**EDIT, "file_path": f"{number}.py"}, "Edited.") for number in range(9)]
    own_project.send(labels("s", title="Add VAT"), *talk, plan("s", "> Add it", "Test it"), *edits)
    for width in (1360, 390):
        page.set_viewport_size({"width": width, "height": 700})
        page.goto(own_project.session("s")["url"])
        expect(page.locator("#outcome > summary")).to_be_in_viewport()
        expect(page.locator("#steps")).to_be_in_viewport(ratio=1)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
