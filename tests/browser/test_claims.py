from playwright.sync_api import expect

from tests.audit.story import Story
from tests.support.events import ago, call, message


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


def test_a_long_reply_that_is_open_follows_late_evidence(open_as, server, own_project):
    reply = "Rounding is now half-even.\n\n" * 200 + "All tests pass."
    own_project.send(
        call("long", "Edit", {"file_path": "app.py", "old_string": "a", "new_string": "b"}, at=ago(minutes=3)),
        message("long", "assistant", reply, at=ago(minutes=1)),
    )
    page = open_as(server, own_project.add_person("owner"))
    page.goto(own_project.session("long")["url"])
    page.locator(".tab").get_by_role("button", name="Show all").click()
    verdict = page.locator(".tab .message .verdict")
    verdict.scroll_into_view_if_needed()
    expect(verdict).to_have_text("never ran")
    own_project.send(call("long", "Bash", {"command": "pytest"}, "3 passed in 1s", exit_code=0, at=ago(minutes=2)))
    expect(verdict).to_have_text("3 passed")
