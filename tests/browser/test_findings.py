from playwright.sync_api import expect

from tests.audit.story import Story


def test_findings_appear_and_clear_on_a_filtered_board_without_a_reload(page, own_project):
    page.click("#with-findings")
    expect(page.locator("#connection")).to_have_text("Live")
    story = Story().start().run("pytest | tail", "3 failed, 40 passed in 1.0s").tick()
    own_project.send(*story.events)
    expect(page.locator(".step.disputed .badge")).to_have_text("3 failed")
    expect(page.locator("#with-findings")).to_have_text("1 with findings")

    own_project.send(*story.plan("x Fix it", "> Run the tests").events)
    expect(page.locator(".card")).to_have_count(0)
    expect(page.locator("#with-findings")).to_have_text("0 with findings")
