from sessions.actions.demo import clear_demo
from sessions.models import AgentSession, Project
from tests.sessions.review.reviewing import Reviewer, careless_run
from tests.support.events import call, labels


def test_clearing_takes_the_scripted_sessions_even_if_reviewed_and_leaves_all_others(team, outsiders):
    Project.objects.filter(pk=team.project.pk).update(is_demo=True)
    team.send(*careless_run("demo/one"), call("demo/one", "Read", "a", agent="scout"), labels("real"))
    outsiders.send(labels("demo/theirs"))
    reviewer = Reviewer(team, name="demo/one")
    answers = [reviewer.comment("Why?"), reviewer.judge_plan(), reviewer.judge("failed_check", "confirmed")]
    assert [answer.status_code for answer in answers] == [204] * 3
    clear_demo()
    assert sorted(AgentSession.objects.values_list("name", flat=True)) == ["demo/theirs", "real"]
    assert reviewer.client.get("/search", {"q": "redirect"}).context["groups"] == []
