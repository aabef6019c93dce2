from playwright.sync_api import expect

from tests.audit.story import Story


def test_a_claim_s_verdict_leads_to_its_run(open_as, server, project):
    story = Story("claims").prompt("Fix the rounding").edit().run("pytest -q", "2 failed, 31 passed in 1.2s", 1)
    story.add("message", role="assistant", text="The two failures are pre-existing.").edit()
    story.run("pytest -q", "33 passed in 1.1s").edit().run("ruff check", "All checks passed!")
    reply = "Rounding is now half-even. All tests pass.\n\n- **Lint:** clean\n- `mypy` and the build pass"
    project.send(*story.add("message", role="assistant", text=reply).events)
    page = open_as(server, project.add_person("owner"))
    page.goto(project.get("/api/v1/sessions", session="claims")["items"][0]["url"])
    verdicts = page.locator(".reply .verdict")
    expect(verdicts).to_have_text(["before 1 edit", "passed", "build: not confirmed", "types: not confirmed"])
    verdicts.first.click()
    expect(page.locator(".call[data-focus]")).to_contain_text("33 passed")
