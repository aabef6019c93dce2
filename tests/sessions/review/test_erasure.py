from sessions.actions.erasure import erase_events
from sessions.actions.inbox import hand_over
from sessions.models import ApiKey, Comment
from tests.support.events import plan


def test_an_erased_note_goes_and_its_verdict_stays(team, reviewer):
    team.send(plan("s", "Read"))
    reviewer.judge_plan("changes_requested", text="The password is swordfish", for_agent=True)
    hand_over(ApiKey.objects.get(scope="write"), "s")
    reviewer.resolve(note := Comment.objects.get())

    erase_events(reviewer.session, [note.seq], team.owner)

    assert (reviewer.review.comments, reviewer.review.verdict.label) == ([], "Changes requested")
    assert not reviewer.session.log.filter(payload__contains="swordfish").exists()


def test_a_review_keeps_no_copy_of_an_erased_step(team, reviewer):
    team.send(plan("s", "Log in with swordfish"))
    reviewer.comment("Not that", for_agent=True, step=reviewer.step("Log in with swordfish"))
    reviewer.judge_plan()

    erase_events(reviewer.session, [1], team.owner)

    page = reviewer.page()
    assert ("swordfish" in page, "on a step that is gone" in page, "Approval outdated" in page) == (False, True, True)
    assert "swordfish" not in hand_over(ApiKey.objects.get(scope="write"), "s")
