"""One corrupt session costs a list only its own row."""

import pytest

from sessions.actions import review
from sessions.models import AgentSession, PlanStep, ToolCall
from tests.sessions.review.reviewing import Reviewer
from tests.support.events import call, labels, plan, state

DAMAGE = {
    "plan": (AgentSession, {"plan_data": {"steps": 7}}),
    "summary": (AgentSession, {"summary_data": {"labels": 7}}),
    "outcome": (AgentSession, {"outcome_data": {"state": 7}}),
    "step": (PlanStep, {"step_data": {"id": 7}}),
    "call": (ToolCall, {"facts_json": "{"}),
}


@pytest.fixture(params=DAMAGE)
def client(request, team):
    """A viewer, for whom the session `bad` is corrupt between two sound ones."""
    for name in ("first", "bad", "last"):
        team.send(labels(name, title=f"The {name} one"), plan(name, "> Feed the otter"), call(name, "Bash", "otter"))
        team.send(state(name, "waiting", kind="plan", reason=f"The {name} plan"))
        session = team.session(name)
        review.comment(session, team.reviewer, f"The {name} remark", step_id=session.plan.steps[0].id)
    model, damage = DAMAGE[request.param]
    model.objects.filter(**{"name" if model is AgentSession else "session__name": "bad"}).update(**damage)
    return team.client_of(team.viewer)


def test_the_list_and_search_show_the_others_and_still_name_it(client, caplog):
    pages = [client.get(path).text for path in ("/sessions", "/search?q=otter")]
    for page in pages:
        assert all(f"The {name} one" in page for name in ("first", "bad", "last"))
        assert page.count("0 of 1") >= 2
    assert ("An error in todoboard" in "".join(pages)) == ("Could not" in caplog.text)


def test_the_review_queue_shows_the_others_plans_and_every_comment(client):
    page = client.get("/review").text
    assert all(f"The {name} plan" in page for name in ("first", "last"))
    assert "The bad plan" in page or "Cannot be shown" in page
    assert all(f"The {name} remark" in page for name in ("first", "bad", "last"))


def test_a_corrupt_plan_that_has_a_verdict_is_listed_as_unreadable(team):
    team.send(plan("bad", "Feed the otter"))
    reviewer = Reviewer(team, name="bad")
    assert reviewer.judge_plan().status_code == 204
    team.send(plan("bad", "Feed the otter", "Drop the table"))
    AgentSession.objects.update(plan_data={"steps": 7})
    assert "Cannot be shown" in reviewer.client.get("/review").text
