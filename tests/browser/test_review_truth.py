"""Pages do not go on saying what is no longer so, and a form that is sent twice acts once."""

from playwright.sync_api import expect

from tests.browser.accessibility import serious_violations
from tests.browser.test_review import submit, visit
from tests.support.events import call, labels, message, plan, state
from tests.support.server import PASSWORD

PLAN = "# Decimal prices\n\n1. Add a column\n2. Copy the values"


def propose(project, text):
    project.send(call("s", "ExitPlanMode", {"plan": text}, None), state("s", "waiting", kind="plan", reason=text))


def test_a_prose_plan_is_approved_as_it_was_shown_and_a_new_one_comes_with_its_changes(page, own_project):
    propose(own_project, PLAN)
    visit(page, own_project)
    expect(page.locator("#plan .prose li")).to_have_text(["Add a column", "Copy the values"])
    page.get_by_role("link", name="Approve plan").click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Copy the values")
    propose(own_project, f"{PLAN}\n3. Check them")
    submit(page, "", "Approve")
    expect(dialog.get_by_role("alert")).to_contain_text("The plan changed")
    assert serious_violations(page) == []
    dialog.get_by_role("button", name="Approve").click()
    expect(page.locator("#verdict-status .badge")).to_have_text("Approved")

    own_project.send(plan("s", "> Add the column", "Copy the values"))
    expect(page.locator("#verdict-status")).to_contain_text("added 2 steps afterwards")
    expect(page.locator("#verdict-status .badge")).to_have_text("Approved")

    propose(own_project, f"{PLAN}\n3. Drop the table")
    expect(page.locator("#verdict-status .badge")).to_have_text("Approval outdated")
    expect(page.locator("#plan ins:visible")).to_have_text("3. Drop the table")
    expect(page.locator("#plan del:visible")).to_have_text("3. Check them")
    assert serious_violations(page) == []


def lose_the_next_answer(page):
    page.route(
        "**/review/comment*",
        lambda route: (route.fetch(), route.abort()) if route.request.method == "POST" else route.fallback(),
    )


def test_a_comment_whose_answer_was_lost_reaches_the_agent_once(page, own_project):
    own_project.send(plan("s", "Read"))
    visit(page, own_project)
    box = page.locator("#new-comment textarea")
    lose_the_next_answer(page)
    box.fill("Stop")
    page.locator("#new-comment").get_by_label("Send to the agent").check()
    box.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text("did not confirm")
    page.unroute_all()
    page.reload()
    expect(box).to_have_value("Stop")
    box.press("Control+Enter")
    expect(box).to_have_value("")
    assert [each["text"] for each in own_project.post("/api/v1/inbox", {"session": "s"}).json()["feedback"]] == ["Stop"]

    box.fill("Stop")
    box.press("Control+Enter")
    expect(page.locator(".comment")).to_have_count(2)


def test_a_dialog_that_is_opened_again_after_a_lost_answer_sends_the_same_comment(page, own_project):
    own_project.send(plan("s", "Read"))
    visit(page, own_project)
    page.get_by_role("link", name="Comment on “Read”").click()
    lose_the_next_answer(page)
    submit(page, "Why?", "Comment")
    expect(page.get_by_role("alert")).to_contain_text("did not confirm")
    page.unroute_all()
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Comment on “Read”").click()
    page.get_by_role("dialog").get_by_role("button", name="Comment").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert len(own_project.session("s")["reviews"]["comments"]) == 1


def open_members(page, project):
    page.goto("/projects")
    page.get_by_role("link", name=project.name, exact=True).click()


def test_a_double_click_on_an_invitation_joins(page, own_project, browser):
    open_members(page, own_project)
    page.locator("form[action$='/invitations'] button").click()
    link = page.locator("code", has_text="/accounts/join/").text_content()
    with browser.new_context() as context:
        guest = context.new_page()
        guest.goto(link)
        for name, value in {"username": "hasty", "password1": PASSWORD, "password2": PASSWORD}.items():
            guest.locator(f"[name={name}]").fill(value)
        button = guest.get_by_role("button", name="Create account and join")
        button.evaluate("button => { button.click(); setTimeout(() => button.click(), 20); }")
        expect(guest.locator("main")).to_contain_text("tbw_")


def test_an_erased_text_and_an_erased_session_leave_the_pages_that_are_open(page, open_as, server, own_project):
    own_project.send(message("s", "user", "Some words. " * 2000 + "plum**quartz**" + " More words." * 2000))
    reader = open_as(server, own_project.add_person("viewer"))
    visit(reader, own_project)
    reader.get_by_role("button", name="Show all").click()
    expect(reader.locator("main")).to_contain_text("plumquartz")

    page.goto(f"{reader.url}/log/erase")
    page.get_by_label("Text to find").fill("plumquartz")
    page.get_by_role("button", name="Find").click()
    assert serious_violations(page) == []
    page.get_by_label("I understand").check()
    page.get_by_role("button", name="Erase").click()
    expect(page.locator("h1")).to_have_text("Erased the text from 1 record")
    expect(reader.locator("main")).not_to_contain_text("quartz")
    expect(reader.locator("#connection")).to_have_text("Live")
    expect(reader.locator(".message")).to_contain_text("Some words")

    page.goto(f"{reader.url}/erase")
    page.get_by_label("I understand").check()
    page.get_by_role("button", name="Erase the session").click()
    expect(reader.locator("h1")).to_have_text("This session was erased")


def test_a_removed_members_board_says_that_they_are_in_no_project(page, open_as, server, own_project):
    own_project.send(labels("s", title="Private work"))
    name = own_project.add_person("viewer")
    member = open_as(server, name)
    expect(member.locator("main")).to_contain_text("Private work")
    open_members(page, own_project)
    row = page.locator("li, tr").filter(has_text=name)
    row.get_by_text("Remove").first.click()
    row.get_by_role("button", name="Yes, remove").click()
    expect(member.get_by_text("You are not in a project")).to_be_visible()
    expect(member.locator("main")).not_to_contain_text("No agent is reporting")
