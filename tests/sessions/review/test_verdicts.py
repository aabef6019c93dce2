import pytest

from sessions.projections.rebuild import rebuild
from sessions.queries.review_marks import Marks, marks_of
from tests.sessions.review.reviewing import Reviewer
from tests.support.events import ago, plan, state
from todoboard.plans.departures import MAX_DEPARTED

READ, FIX, TEST = "Read the login view", "Fix the redirect", "Run the tests"


@pytest.fixture
def approved(team, reviewer):
    team.send(plan("s", f"> {READ}", FIX, TEST, at=ago(minutes=5)))
    assert reviewer.judge_plan().status_code == 204


def changes(reviewer):
    return [(change.kind, change.text, change.before) for change in reviewer.review.verdict.changes]


@pytest.mark.parametrize(
    "later",
    [
        [[f"x {READ}", f"> {FIX}", TEST]],
        [[TEST, f"! {FIX}", READ]],
        [[f"x {READ}", FIX, TEST], [FIX, TEST]],
        [[f"x {READ}", f"x {FIX}", f"x {TEST}"], []],
        [[READ, "Fix the redirect loop", TEST], [READ, FIX, TEST]],
        [[READ, FIX], [READ, FIX, TEST]],
    ],
    ids=["ticked", "reordered", "pruned", "cleared", "reworded back", "restored"],
)
def test_a_verdict_holds_while_the_content_is_the_same(team, reviewer, approved, later):
    team.send(*(plan("s", *steps) for steps in later))
    assert (reviewer.review.verdict.label, changes(reviewer)) == ("Approved", [])


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([READ, FIX, TEST, "Deploy to production"], ("added", "Deploy to production", "")),
        ([READ, FIX], ("dropped", TEST, "")),
        ([READ, FIX, f"- {TEST}"], ("dropped", TEST, "")),
        ([READ, "Fix the redirect loop", TEST], ("reworded", "Fix the redirect loop", FIX)),
    ],
)
def test_a_change_of_content_outdates_it_and_is_shown(team, reviewer, approved, steps, expected):
    team.send(plan("s", *steps))
    assert changes(reviewer) == [expected]
    rebuild(reviewer.session)
    assert changes(reviewer) == [expected]
    assert "Approval outdated" in reviewer.page()

    reviewer.judge_plan()
    assert changes(reviewer) == []


def test_a_late_event_that_shifts_revisions_and_step_ids_keeps_it(team, reviewer, approved):
    before = reviewer.step(FIX)
    team.send(plan("s", READ, "Fix the redirect bug", TEST, at=ago(minutes=9)))
    assert (reviewer.session.plan.revision, reviewer.step(FIX) != before) == (2, True)
    assert changes(reviewer) == []


def test_steps_that_a_long_plan_has_forgotten_still_count(team, reviewer):
    steps = [f"Port module{number}" for number in range(MAX_DEPARTED * 2)]
    team.send(plan("s", "Ship", *steps))
    reviewer.judge_plan()
    team.send(plan("s", "Ship", "x Delete the backups", *steps), plan("s", "Ship", *steps))
    for done in range(0, len(steps), 10):
        rest = steps[done + 10 :]
        team.send(
            plan("s", "Ship", *(f"x {step}" for step in steps[done : done + 10]), *rest), plan("s", "Ship", *rest)
        )

    assert "Delete the backups" not in [step.content for step in reviewer.session.plan.steps]
    assert changes(reviewer) == [("added", "Delete the backups", "")]


def test_nobody_approves_steps_that_they_have_not_seen(team, reviewer):
    team.send(plan("s", READ))
    seen = reviewer.review.fingerprint
    team.send(plan("s", READ, "Drop the users table"))

    answer = reviewer.judge_plan(seen=seen, text="Looks fine")

    assert (answer.status_code, reviewer.review.verdict, reviewer.review.comments) == (422, None, [])
    assert all(text in answer.text for text in ("The plan changed", "Drop the users table", "Looks fine"))


def test_a_request_for_changes_needs_a_note_which_becomes_a_comment(team, reviewer, approved):
    owner = Reviewer(team, team.owner)
    assert "Say what should change." in owner.judge_plan("changes_requested").text
    assert owner.judge_plan("merged", text="So").status_code == 422

    owner.judge_plan("changes_requested", text="Add a rollback.", for_agent=True)

    verdict, [item] = reviewer.review.verdict, reviewer.review.comments
    assert (verdict.label, verdict.author) == ("Changes requested", "web-owner")
    assert (item.comment.text, item.comment.for_agent) == ("Add a rollback.", True)


def test_the_log_holds_none_of_the_agents_words_in_a_verdict(reviewer, approved):
    assert FIX not in reviewer.session.log.entries().get().payload


def test_a_plan_in_prose_can_be_approved(team, reviewer):
    team.send(state("s", "working"))
    assert "Approve plan" not in reviewer.page()
    team.send(state("s", "waiting", kind="plan", reason="First I will read, then fix."))
    assert "Approve plan" in reviewer.page()
    assert reviewer.judge_plan().status_code == 204


def test_all_cards_get_their_marks_in_two_queries(team, django_assert_num_queries):
    team.send(*(plan(name, READ) for name in "abcd"))
    a, b, c, d = (Reviewer(team, name=name) for name in "abcd")
    a.judge_plan()
    b.judge_plan("changes_requested", text="No.")
    c.post("request-review")
    sessions = [each.session for each in (a, b, c, d)]

    with django_assert_num_queries(2):
        marks = marks_of(sessions)

    expected = [Marks("Approved", "good"), Marks("Changes requested", "bad", 1), Marks("Review requested", "warn")]
    assert list(marks.values()) == [*expected, Marks()]
    board = a.client.get("/").text
    assert all(text in board for text in ("Approved", "Changes requested", "1 comment"))
