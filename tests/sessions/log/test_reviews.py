"""What proof and forgetting do with people's reviews."""

import io

import pytest

from sessions.actions import review
from sessions.actions.erasure import erase_events
from sessions.actions.restore import restore
from sessions.models import AgentSession
from sessions.models.review import Comment, PlanVerdict, Ruling
from tests.sessions.log.helpers import SECRET, exported, tables_holding, verified
from tests.support.events import plan
from todoboard.plans.content import PlanContent


@pytest.fixture
def session(team):
    team.send(plan("s", "> Build", "Write the manual"), plan("s", "> Build"))
    session, (finding,) = team.session("s"), team.document("s")["findings"]
    review.comment(session, team.reviewer, f"Why {SECRET}?")
    review.resolve(Comment.objects.get(), team.reviewer)
    review.judge_plan(session, team.reviewer, "approved", seen=PlanContent.of(session.plan).fingerprint)
    review.judge_finding(session, team.reviewer, finding["id"], Ruling.Outcome.DISMISSED, "Agreed")
    return team.session("s")


def reviews():
    return (
        list(Comment.objects.values_list("text", "author", "at", "resolved_by")),
        list(PlanVerdict.objects.values_list("decision", "author", "at", "content_data")),
        list(Ruling.objects.values_list("finding_id", "outcome", "reason")),
    )


def test_reviews_come_back_with_a_restored_session(session):
    before, lines = reviews(), exported(session)
    AgentSession.objects.all().delete()
    restore(io.BytesIO(b"".join(lines)))
    assert all(before)
    assert reviews() == before


def test_a_comment_can_be_erased_but_not_a_verdict(team, session):
    _, verdicts, rulings = reviews()
    assert [record.type for record in erase_events(session, [3, 4, 5], team.owner)] == ["comment"]
    assert reviews() == ([], verdicts, rulings)
    assert tables_holding(SECRET) == set()
    assert verified().erased == 1


def test_the_markdown_report_gives_the_head_hash(team, session):
    assert (
        session.head in team.client_of(team.viewer).get(f"{session.get_absolute_url()}/report.md").getvalue().decode()
    )
