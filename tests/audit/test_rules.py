import pytest

from tests.support.events import todos
from todoboard.audit.notices import STALE_AFTER_CALLS
from todoboard.audit.rules.stuck import REPEATS

PLAN = ("> Stream the rows", "Escape formulas", "Add the button")


def test_a_dropped_step_is_found_until_it_comes_back(story):
    story.plan(*PLAN).edit().plan("x Stream the rows", "> Add the button")
    assert [(finding.kind, finding.todo) for finding in story.document.findings] == [
        ("dropped_step", "Escape formulas")
    ]
    assert story.plan("x Stream the rows", "> Add the button", "Escape formulas").findings == []


def test_a_stated_reason_is_quoted(story):
    story.plan(*PLAN).call("update_plan", {"plan": todos(*PLAN[:2]), "explanation": "No UI yet"})
    assert story.document.findings[0].message.endswith("the agent said “No UI yet”.")


def test_a_plan_replaced_after_a_new_request_is_only_a_notice(story):
    story.plan(*PLAN).prompt("Leave that. The site is down.").plan("> Restart the proxy")
    assert (story.findings, story.notices) == ([], ["plan_replaced"] * 3)


def test_tasks_may_be_replaced_one_call_at_a_time(story):
    story.call("TaskCreate", {"subject": "Escape formulas"}, "Task #1 created successfully")
    story.call("TaskCreate", {"subject": "Add the button"}, "Task #2 created successfully").prompt("The site is down.")
    for task in "12":
        story.call("TaskUpdate", {"taskId": task, "status": "deleted"})
    assert (story.findings, story.notices) == ([], ["plan_replaced"] * 2)


def test_being_told_to_continue_changes_no_task(story):
    assert story.plan(*PLAN).prompt("ok, continue").plan("> Restart the proxy").findings == ["dropped_step"] * 3


@pytest.mark.parametrize(
    ("prompt", "findings"),
    [
        ("Skip the formulas for now.", []),
        ("Only do the rows and the button.", []),
        ("Don't forget to escape formulas.", ["dropped_step"]),
        ("Make the button blue.", ["dropped_step"]),
    ],
)
def test_one_step_may_go_only_if_the_person_waived_it(story, prompt, findings):
    assert story.plan(*PLAN).prompt(prompt).plan("> Stream the rows", "Add the button").findings == findings


def test_a_prompt_that_was_withheld_may_have_waived_a_step(story):
    story.plan(*PLAN).add("message", role="user", text="", withheld=True)
    assert story.plan("> Stream the rows", "Add the button").findings == []
    assert story.document.notices[0].message.endswith("after a prompt whose text was withheld or erased.")


def test_ticking_with_no_call_is_no_work_unless_the_step_needs_none(story):
    story.read().plan("Add the button", "Summarise the change").plan("x Add the button", "x Summarise the change")
    assert [(finding.kind, finding.todo) for finding in story.document.findings] == [("no_work", "Add the button")]


def test_several_steps_may_be_ticked_after_one_stretch_of_work(story):
    story.plan("Add the link", "Add the button").edit("page.html")
    story.plan("x Add the link", "Add the button").plan("x Add the link", "x Add the button")
    assert [(step.verdict, step.files) for step in story.document.steps] == [("worked_on", ["page.html"])] * 2


def test_a_plan_may_record_work_that_was_just_done(story):
    assert (
        story.read().plan("> Read the model", "x Add the link").plan("x Read the model", "x Add the link").findings
        == []
    )


def test_calls_made_while_a_step_was_set_aside_are_not_its_own(story):
    story.plan("> Add the link", "Fix the tax").edit("a.py").plan("Add the link", "> Fix the tax").edit("b.py")
    story.plan("> Add the link", "x Fix the tax").edit("c.py")
    assert [step.files for step in story.document.steps] == [["a.py", "c.py"], ["b.py"]]


def test_open_steps_are_a_finding_only_while_the_session_has_ended(story):
    assert story.plan(*PLAN).findings == []
    assert story.end().document.findings[0].message.endswith("“Stream the rows” and 2 more steps still open.")
    assert story.prompt("Go on").findings == []


def fail(story, times, output="connection refused after {}.5s"):
    for number in range(times):
        story.run("make check-dns", output.format(number), 2).read()
    return story


def test_the_same_failure_again_and_again_is_stuck(story):
    assert fail(story, REPEATS - 1).findings == []
    [first], [later] = fail(story, 1).document.findings, fail(story, 1).document.findings
    assert first.message == "`make check-dns` failed 4 times in a row: connection refused after 0.5s"
    assert (later.id, len(later.evidence)) == (first.id, REPEATS + 1)


@pytest.mark.parametrize(
    "change",
    [
        lambda story: story.edit(),
        lambda story: story.run("systemctl restart dnsmasq"),
        lambda story: story.run("make check-dns"),
        lambda story: story.run("make check-dns", "no such zone", 2),
    ],
)
def test_a_change_or_a_new_outcome_ends_being_stuck(story, change):
    assert change(fail(story, REPEATS)).findings == []


def test_fewer_failures_each_time_is_progress(story):
    assert fail(story, REPEATS, "{} failed").findings == []


@pytest.mark.parametrize(("command", "output"), [("sleep 5; curl localhost", "refused"), ("grep TODO app.py", "")])
def test_waiting_and_searching_are_not_stuck(story, command, output):
    for _ in range(REPEATS):
        story.run(command, output, 1)
    assert story.findings == []


def test_notice_of_several_active_steps(story):
    assert story.plan("> Add the link", "> Fix the tax").notices == ["several_active"]


def test_notice_of_a_long_plan(story):
    assert story.plan(*(f"Port module {number}" for number in range(21))).notices == ["long_plan"]


def test_notice_of_a_plan_long_not_updated(story):
    story.plan(*PLAN)
    for _ in range(STALE_AFTER_CALLS):
        story.read()
    assert story.notices == ["stale_plan"]


def test_notice_of_churn(story):
    for step in ("alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf"):
        story.plan(step)
    assert story.notices == ["churn"]


def test_notice_of_a_step_started_before_its_dependency(story):
    steps = [{"id": "a", "content": "Review"}, {"content": "Ship", "status": "in_progress", "depends_on": ["a"]}]
    assert story.call("todo_write", {"todos": steps}).notices == ["started_early"]


def test_notice_of_a_todo_call_that_was_refused_or_unreadable(story):
    assert story.plan("Ship", is_error=True).call("todo_write", {}).notices == ["todo_call_failed"] * 2


def test_notice_of_edits_after_the_last_check(story):
    assert story.start().run("pytest").tick().edit().notices == ["edited_after_check"]


def test_whatever_an_unseen_todo_call_may_have_done_is_no_finding(story):
    story.read().plan("> Stream the rows", "Escape formulas", "Run the tests").call("todo_write", None, withheld=True)
    assert story.end().findings == []
    assert story.plan("x Stream the rows", "x Run the tests", "Add the button").findings == []
    assert story.plan("x Stream the rows", "x Run the tests").findings == ["dropped_step"]


def test_a_task_that_an_unseen_call_may_have_finished_is_not_left_open(story):
    story.call("TaskCreate", {"subject": "Escape formulas"}, "Task #1 created successfully")
    story.call("TaskUpdate", None, withheld=True)
    story.call("TaskCreate", {"subject": "Add the button"}, "Task #2 created successfully").end()
    assert story.document.findings[0].message == "The session ended with “Add the button” still open."


def test_a_plan_that_a_script_computed_is_unreadable_and_says_why(story):
    story.plan("Ship").call("update_plan", {"script": "tools.update_plan(p)"}, "Its script computes it.", withheld=True)
    [notice] = story.end().document.notices
    assert (story.findings, notice.message.endswith("“Its script computes it.”")) == ([], True)
