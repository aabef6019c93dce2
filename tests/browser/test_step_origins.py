"""No unfinished step goes out of sight, on a live card or on the session's page."""

from playwright.sync_api import expect

from tests.support.events import plan


def test_replaced_merged_and_dropped_steps_stay_in_sight(page, own_project):
    docs, deploys = ["Update the README", "Update the changelog"], ["Deploy to staging", "Deploy to production"]
    own_project.send(plan("s", "Speed up the homepage", "Tell support", *docs, *deploys))
    expect(page.locator(".card .step")).to_have_count(6)
    merged, deployed = "x Update the README and the changelog", "x Deploy to staging and check the logs"
    own_project.send(plan("s", "x Make the landing page faster", "x Tell support", merged, deployed))

    expect(page.locator(".card .count")).to_have_text("4 of 5")
    expect(page.locator(".card .origin:visible")).to_have_text("Replaced: Speed up the homepage")
    expect(page.locator(".card .step.dropped .text:visible")).to_have_text("Deploy to production")

    page.locator(".card h3 a").click()
    origins = ["Replaced: Speed up the homepage", "Stands for: Update the changelog"]
    expect(page.locator("#steps .origin:visible")).to_have_text(origins)
    expect(page.locator("#steps .step.dropped .text:visible")).to_have_text("Deploy to production")
