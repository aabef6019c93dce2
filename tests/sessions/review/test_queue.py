from sessions.models import Comment
from tests.sessions.review.reviewing import Reviewer, careless_run
from tests.support.events import plan, state


def plans(reviewer):
    return [(each.session.name, each.label) for each in reviewer.queue().plans]


def test_a_plan_is_queued_until_someone_gives_a_verdict(team):
    team.send(*(plan(name, "Read") for name in ("waits", "asked", "changed", "calm", "prompt")))
    team.send(state("waits", "waiting", kind="plan"), state("prompt", "waiting", kind="permission"))
    waits, asked, changed = (Reviewer(team, name=name) for name in ("waits", "asked", "changed"))
    asked.post("request-review")
    asked.post("request-review")
    changed.judge_plan()
    team.send(plan("changed", "Read", "Deploy"))

    expected = [("waits", "Wants plan approval"), ("asked", "Review requested"), ("changed", "Approval outdated")]
    assert (plans(waits), asked.session.log.entries().count()) == (expected, 1)
    for reviewer in (waits, asked, changed):
        reviewer.judge_plan()
    assert plans(waits) == []
    assert "Nothing awaits review" in waits.client.get("/review").text


def test_findings_and_comments_are_queued_until_judged_or_resolved(team, reviewer):
    team.send(*careless_run())
    reviewer.comment("Why?")
    assert (reviewer.queue().finding_count, reviewer.queue().comment_count) == (2, 1)
    reviewer.judge("failed_check", "confirmed")
    reviewer.resolve(Comment.objects.get())
    assert ([finding.kind for finding in reviewer.queue().findings], reviewer.queue().comments) == (
        ["dropped_step"],
        [],
    )


def test_the_queue_holds_nothing_of_other_projects(team, outsiders, reviewer):
    team.send(*careless_run(), state("s", "waiting", kind="plan"))
    reviewer.comment("Ours")
    reviewer.post("request-review")
    for path in ("/review", "/review?project=web", "/review?project=%00"):
        assert "Nothing awaits review" in outsiders.client_of(outsiders.owner).get(path).text
