"""A plan in prose is the plan: it is shown, and a verdict is bound to it."""

from itertools import permutations

import pytest

from sessions.actions.erasure import erase_events
from sessions.actions.log_entries import record
from sessions.log_entries.review import PlanJudged
from sessions.projections.rebuild import rebuild
from tests.support.events import ago, call, message, plan, state
from todoboard.plans.content import PlanContent

A = "# Decimal prices\n\n1. Add a decimal column to the prices table\n2. Copy the values"
B = f"{A}\n3. Drop the table"


def by_tool(text, **fields):
    return call("s", "ExitPlanMode", {"plan": text}, None, **fields)


def by_reply(text, **fields):
    return message("s", "assistant", f"Here it is.\n<proposed_plan>\n{text}\n</proposed_plan>", **fields)


def by_wait(text, **fields):
    return state("s", "waiting", kind="plan", reason=text, **fields)


def label(reviewer):
    return reviewer.review.verdict.label


@pytest.mark.parametrize("propose", [by_tool, by_reply, by_wait])
def test_an_approval_covers_one_text(team, reviewer, propose):
    team.send(propose(A))
    reviewer.judge_plan()
    team.send(propose(B))
    rebuild(reviewer.session)
    assert label(reviewer) == "Approval outdated"
    assert '<ins class="added">3. Drop the table' in reviewer.page()
    assert len(reviewer.queue().plans) == 1
    assert team.document("s")["reviews"]["verdict"]["outdated"]
    team.send(propose(A))
    assert label(reviewer) == "Approved"


def test_a_session_with_only_a_written_plan_is_not_said_to_have_none(team):
    team.send(by_tool(A))

    listed = team.client_of(team.viewer).get("/sessions").text
    report = team.reader().get(f"/api/v1/sessions/{team.session('s').uid}/report.md").text

    assert ("Written plan" in listed, "No plan" in listed, "0 s ·" in listed) == (True, False, False)
    assert "A written plan, with no todo list: Decimal prices" in report


def test_text_that_the_form_did_not_show_cannot_be_approved(team, reviewer):
    long = "Step.\n" * 2000
    team.send(by_tool(long + "Keep it"))
    seen = reviewer.review.fingerprint
    team.send(by_tool(long + "Drop it"))
    answer = reviewer.judge_plan(seen=seen)
    assert (answer.status_code, reviewer.review.verdict, "Drop it" in answer.text) == (422, None, True)


@pytest.mark.parametrize(
    "propose", [lambda: by_wait("Approve the plan in plan.md?"), lambda: by_tool(None), lambda: by_wait(None)]
)
def test_a_proposal_without_its_text_is_a_new_plan_each_time(team, reviewer, propose):
    team.send(propose())
    reviewer.judge_plan()
    assert (label(reviewer), "does not have this plan" in reviewer.page()) == ("Approved", True)
    team.send(propose())
    assert label(reviewer) == "Approval outdated"


@pytest.mark.parametrize(
    ("first", "second", "seconds"), [(by_wait, by_tool, 30), (by_wait, by_tool, 600), (by_tool, by_wait, 30)]
)
def test_a_later_proposal_without_its_text_is_not_taken_for_the_approved_one(team, reviewer, first, second, seconds):
    team.send(first(A, at=ago(seconds=seconds)))
    reviewer.judge_plan()
    team.send(second(None))
    assert label(reviewer) == "Approval outdated"


def test_every_feeds_report_of_a_proposal_is_one_version_in_any_order(team):
    reports = [
        by_tool(A, call_id="c", feed="hook", at=ago(seconds=9)),
        by_tool(None, call_id="c", feed="transcript", at=ago(seconds=8)),
        by_wait("Approve the plan?", feed="hook", at=ago(seconds=7)),
        by_wait(A, feed="transcript", at=ago(seconds=6)),
    ]
    for number, order in enumerate(permutations(reports)):
        for event in order:
            team.send(event | {"session": f"s{number}"})
        assert [row.text for row in team.session(f"s{number}").proposals.all()] == [A]


@pytest.mark.parametrize(
    ("lists", "beyond"),
    [
        ([["Create the migration", "Backfill"], ["x Create the migration", "> Backfill"]], []),
        ([["Create the migration"], ["Create the migration", "Backfill"]], []),
        ([["> Add the column", "Backfill"], ["> Add the column", "Backfill", "Copy the values", "Run the tests"]], []),
        ([["Add the column", "Drop the prices table"]], ["Drop the prices table"]),
        ([["> Add the column", "Backfill"], ["> Add the column", "Backfill", "Email customers"]], ["Email customers"]),
    ],
)
def test_todos_that_follow_approved_prose_keep_the_approval(team, reviewer, lists, beyond):
    team.send(plan("s", "x Explore", "> Think it over"), by_tool(A))
    reviewer.judge_plan()
    for steps in lists:
        team.send(plan("s", *steps))
    assert [change.text for change in reviewer.review.verdict.changes] == beyond


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Do not drop the prices table.", "Approval outdated"),
        ("We won't drop the prices table", "Approval outdated"),
        ("Rename it rather than drop the prices table", "Approval outdated"),
        ("Drop the temporary index.", "Approval outdated"),
        ("Drop the temporary table.", "Approval outdated"),
        ("When no row is left, drop the old `prices` table, but not its backup.", "Approved"),
    ],
)
def test_a_step_that_is_hard_to_undo_follows_only_prose_that_asks_for_it(team, reviewer, line, expected):
    team.send(by_tool(f"{A}\n3. {line}"))
    reviewer.judge_plan()
    team.send(plan("s", "Add the column", "Drop the prices table"))
    assert label(reviewer) == expected


def test_steps_that_were_approved_with_the_prose_are_still_bound(team, reviewer):
    team.send(by_tool(A), plan("s", "Add the column", "Write a rollback"))
    reviewer.judge_plan()
    team.send(plan("s", "Add the column"))
    assert [change.kind for change in reviewer.review.verdict.changes] == ["dropped"]


def test_a_step_that_was_approved_with_the_prose_cannot_be_reworded_unseen(team, reviewer):
    team.send(by_tool(A, at=ago(seconds=9)), plan("s", "Copy the prices table", "Ship"))
    reviewer.judge_plan()
    team.send(plan("s", "Rename the prices table", "Ship"))
    assert [change.kind for change in reviewer.review.verdict.changes] == ["reworded"]


def test_the_card_and_the_api_count_the_steps_that_an_approval_did_not_see(team, reviewer):
    team.send(by_tool(A))
    reviewer.judge_plan()
    team.send(plan("s", "Create the migration", "Email customers"))
    assert "2 steps added since its review" in reviewer.client.get("/").text
    assert team.document("s")["reviews"]["verdict"]["unreviewed_steps"] == 2


def test_prose_after_a_verdict_on_steps_outdates_it(team, reviewer):
    team.send(plan("s", "Read"))
    reviewer.judge_plan()
    team.send(by_tool(B))
    assert label(reviewer) == "Approval outdated"


def test_erasing_the_later_plan_does_not_bring_the_approval_back(team, reviewer):
    team.send(by_reply(A))
    reviewer.judge_plan()
    team.send(by_reply(B))
    erase_events(reviewer.session, [3], team.owner)
    rebuild(reviewer.session)
    assert label(reviewer) == "Approval outdated"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([by_tool(A)], [], "Approved"),
        ([by_tool(A)], [plan("s", "Add the column")], "Approved"),
        ([by_tool(A), plan("s", "Read")], [], "Approved"),
        ([by_tool(A)], [by_tool(B)], "Approval outdated"),
        ([by_tool(A), by_tool(B)], [], "Approval outdated"),
        ([plan("s", "Read"), by_tool(B)], [], "Approval outdated"),
        ([by_tool("Step.\n" * 2000)], [], "Approval outdated"),
    ],
    ids=range(7),
)
def test_a_verdict_that_names_no_prose_covers_only_what_its_form_showed(team, reviewer, before, after, expected):
    team.send(*before)
    content = PlanContent.of(reviewer.session.plan).model_copy(update={"prose": None})
    record(reviewer.session, PlanJudged(decision="approved", content=content), team.reviewer)
    team.send(*after)
    rebuild(reviewer.session)
    assert label(reviewer) == expected


def test_it_is_rendered_as_safe_markdown_and_named_on_the_card(team, reviewer):
    team.send(by_tool(f"{A}\n\n<script>alert(1)</script> [x](javascript:alert(1))"))
    team.send(message("s", "assistant", "I would use a `<proposed_plan>` block."))
    page = reviewer.page()
    assert "<li>Copy the values</li>" in page
    assert not any(text in page for text in ("<script>alert", 'href="javascript', "No plan", "version 2"))
    assert "Written plan: Decimal prices" in reviewer.client.get("/").text


def test_a_call_that_is_reported_long_after_its_wait_is_the_same_proposal_but_the_next_is_not(team, reviewer):
    team.send(by_wait("Approve the plan in plan.md?", at=ago(minutes=9)))
    reviewer.judge_plan()
    team.send(call("s", "exit_plan_mode", {"plan_path": "plan.md"}, "Approved"))
    assert label(reviewer) == "Approved"
    team.send(call("s", "exit_plan_mode", {"plan_path": "plan.md"}, "Approved"))
    assert label(reviewer) == "Approval outdated"
