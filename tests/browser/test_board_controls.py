"""Hiding cards and choosing filters, by mouse, by keyboard and on a phone."""

import re

from playwright.sync_api import expect

from tests.browser.accessibility import serious_violations
from tests.support.events import call, labels, plan, state
from tests.support.stories import timed

PHONE = {"width": 390, "height": 700}


def test_hidden_cards_are_counted_and_come_back_by_undo_by_request_or_with_news(page, own_project):
    own_project.send(*timed([labels("apple"), labels("pear"), labels("plum")]))
    cards, hidden = page.locator(".card h3"), page.get_by_role("button", name="hidden")
    page.get_by_role("button", name="Dismiss apple").press("Enter")
    expect(cards).to_have_text(["pear", "plum"])
    expect(page.get_by_role("button", name="Undo")).to_be_focused()
    assert serious_violations(page) == []
    page.keyboard.press("Enter")
    expect(cards).to_have_text(["apple", "pear", "plum"])
    expect(hidden).to_be_hidden()

    for count, name in enumerate(("apple", "pear", "plum"), 1):
        page.get_by_role("button", name=f"Dismiss {name}").click()
        expect(hidden).to_contain_text(f"{count} hidden")
    page.reload()
    expect(page.locator(".empty h2:visible")).to_have_text("You have hidden every card")
    own_project.send(call("pear", "Bash", "ls"))
    expect(hidden).to_contain_text("2 hidden")
    hidden.click()
    expect(cards).to_have_text(["apple", "pear", "plum"])
    expect(hidden).to_be_hidden()


def test_a_card_that_could_not_be_hidden_says_why(page, own_project):
    own_project.send(labels("apple"))
    page.route("**/dismiss", lambda route: route.abort())
    page.get_by_role("button", name="Dismiss apple").click()
    expect(page.locator("#notice")).to_contain_text("Not hidden. The server cannot be reached.")
    page.unroute_all()
    page.context.clear_cookies(name=re.compile("session"))
    page.get_by_role("button", name="Dismiss apple").click()
    expect(page.locator("#notice")).to_contain_text("Not hidden. The server refused.")
    expect(page.locator(".card")).to_be_visible()


def test_after_going_back_the_boxes_show_the_filter_that_is_applied(page, own_project):
    own_project.send(labels("a", cwd="/srv/api"), labels("w", cwd="/srv/web"))
    for path, label, value in (
        ("/", "Repository", "api"),
        ("/sessions", "Outcome", "failing"),
        ("/audit", "Outcome", "ok"),
    ):
        page.goto(path)
        box = page.get_by_label(label, exact=True)
        box.select_option(value)
        page.wait_for_url(re.compile(f"={value}$"))
        page.go_back()
        expect(box).to_have_value("")
        page.go_forward()
        expect(box).to_have_value(value)


def test_arrow_keys_look_through_a_filter_and_enter_applies_it(page, own_project):
    own_project.send(labels("a", cwd="/srv/api"), labels("w", cwd="/srv/web"))
    expect(page.locator(".card")).to_have_count(2)
    box = page.get_by_label("Repository")
    box.press("ArrowDown")
    expect(page.get_by_role("button", name="Apply")).to_be_visible()
    page.keyboard.press("ArrowDown")
    expect(box).to_have_value("web")
    expect(page.locator(".card")).to_have_count(2)
    page.keyboard.press("Enter")
    expect(page.locator(".card h3")).to_have_text(["w"])
    expect(box).to_be_focused()
    expect(page.get_by_role("button", name="Apply")).to_be_hidden()


def test_on_a_phone_the_live_sign_and_active_filters_are_in_sight_and_each_cross_is_inside_its_card(page, own_project):
    for number in range(8):
        name = f"s{number}"
        own_project.send(labels(name, user="someone-with-a-long-name"), plan(name, "x Read", "> Fix"))
        own_project.send(state(name, "waiting" if number < 3 else "ended"))
    page.set_viewport_size(PHONE)
    page.goto("/?state=ended&person=someone-with-a-long-name&finding=stuck")
    for active in page.locator(".pill[aria-current], select.chosen").all():
        expect(active).to_be_in_viewport(ratio=1)
    for path in ("/?view=compact", "/"):
        page.goto(path)
        for card in page.locator(".card").all():
            outer, cross = card.bounding_box(), card.locator(".dismiss").bounding_box()
            assert outer["y"] <= cross["y"] <= outer["y"] + outer["height"] - cross["height"]
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    page.locator(".card").last.scroll_into_view_if_needed()
    expect(page.locator(".brand")).not_to_be_in_viewport()
    expect(page.locator("#connection")).to_be_in_viewport(ratio=1)


def test_long_names_push_no_column_of_the_admin_out_of_view(page, own_project):
    name = "a-long-name-" * 20
    own_project.send(labels(name, title="A long title " * 30), call(name, "mcp__" + "x" * 90, {"path": "y" * 300}))
    own_project.send(plan(name, "Read"))
    for model, last in {"toolcall": "started_at", "agentsession": "updated_at", "logevent": "writer"}.items():
        page.goto(f"/admin/board/{model}/")
        expect(page.locator(f".field-{last}").first).to_be_in_viewport(ratio=1)
