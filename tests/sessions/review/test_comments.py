import pytest
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.test.utils import CaptureQueriesContext

from sessions.actions import review
from sessions.forms.review import MAX_COMMENT_CHARS
from sessions.models import ApiKey, Comment
from sessions.projections.rebuild import rebuild
from tests.sessions.review.reviewing import Reviewer, careless_run
from tests.support.events import call, plan


@pytest.fixture(autouse=True)
def _session(team):
    team.send(plan("s", "Fix the redirect", "Run the tests"), call("s", "Bash", {"command": "ls"}, call_id="a/b?c"))


def test_comments_on_the_plan_a_step_and_a_call_survive_a_rebuild(team, reviewer):
    reviewer.comment("On the plan")
    reviewer.comment("On a step", step=reviewer.step("Fix the redirect"))
    reviewer.comment("On a call", call="a/b?c")
    reviewer.resolve(Comment.objects.first())
    team.send(plan("s", "Fix the redirect loop", "Run the tests"))
    rebuild(reviewer.session)

    assert [(r.comment.author, r.comment.text, r.subject, r.comment.resolved_by) for r in reviewer.review.comments] == [
        ("web-reviewer", "On the plan", "", "web-reviewer"),
        ("web-reviewer", "On a step", "Fix the redirect loop", ""),
        ("web-reviewer", "On a call", "Bash ls", ""),
    ]


def test_a_resolved_comment_can_be_reopened_and_a_repeat_logs_nothing(reviewer):
    reviewer.comment("Why?")
    for fields in ({}, {}, {"reopen": "1"}, {"reopen": "1"}):
        assert reviewer.resolve(Comment.objects.get(), **fields).status_code == 204
    assert (Comment.objects.get().resolved_at, reviewer.session.log.entries().count()) == (None, 3)


def test_a_subagents_comments_show_on_its_parents_page(team, reviewer):
    team.send(plan("s", "Search", agent="helper"))
    helper = Reviewer(team, agent="helper")
    helper.comment("Look in docs/ too", step=helper.step("Search"))
    reviewer.comment("For the main agent")
    assert [len(each.review.comments) for each in (reviewer, helper)] == [2, 1]
    assert "Look in docs/ too" in reviewer.page()


def test_a_comment_stays_text(reviewer):
    reviewer.comment('<img src=x onerror="alert(1)">')
    for html in (reviewer.page(), reviewer.client.get("/review").text):
        assert "&lt;img src=x" in html
        assert "<img src=x" not in html


@pytest.mark.parametrize("text", ["", " \n ", "a\0b", "x" * (MAX_COMMENT_CHARS + 1)], ids=len)
def test_bad_text_is_refused_with_the_form(reviewer, text):
    answer = reviewer.comment(text)
    assert (answer.status_code, "errorlist" in answer.text, Comment.objects.count()) == (422, True, 0)


def test_line_breaks_count_as_the_browser_counts_them(reviewer):
    assert reviewer.comment("a\r\n" * (MAX_COMMENT_CHARS // 2)).status_code == 204


@pytest.mark.parametrize("subject", [{"step": "none"}, {"call": "none"}, {"call": "\0"}])
def test_a_comment_needs_a_real_subject(reviewer, subject):
    assert reviewer.comment("Hm", **subject).status_code == 404


def test_without_script_the_form_leads_back_to_the_session(reviewer):
    answer = reviewer.client.post(f"{reviewer.session.get_absolute_url()}/review/comment", {"text": "Plain"})
    assert answer.url == reviewer.session.get_absolute_url()


def test_a_viewer_reads_only_and_an_outsider_finds_nothing(team, outsiders, reviewer):
    team.send(*careless_run())
    reviewer.comment("Seen by all")
    viewer, outsider = Reviewer(team, team.viewer), Reviewer(team, outsiders.owner)
    for person, status in ((viewer, 403), (outsider, 404)):
        answers = [
            person.comment("Me too"),
            person.resolve(Comment.objects.get()),
            person.judge_plan(),
            person.judge("failed_check", "confirmed"),
            person.post("request-review"),
        ]
        assert {answer.status_code for answer in answers} == {status}
    assert reviewer.session.log.entries().count() == 1
    for html in (viewer.page(), viewer.client.get("/review").text):
        assert ("Seen by all" in html, "/review/comment" in html, "/review/finding" in html) == (True, False, False)


def test_not_even_a_reviewers_own_key_can_review(team, reviewer):
    ApiKey.objects.update(user=team.owner)
    for key in ApiKey.objects.all():
        with pytest.raises(PermissionDenied):
            review.judge_plan(reviewer.session, key, "approved", seen=reviewer.review.fingerprint)
    reviewer.client.logout()
    for secret in (team.write_key, team.read_key):
        reviewer.client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {secret}"
        assert reviewer.judge_plan().url.startswith("/accounts/login/")
    assert not reviewer.session.log.entries().exists()


@pytest.mark.parametrize("path", ["/review", None])
def test_more_comments_cost_no_more_queries(team, path):
    owner, counts = Reviewer(team, team.owner), []
    for _ in range(2):
        owner.comment("Step", for_agent=True, step=owner.step("Run the tests"))
        owner.comment("Call", call="a/b?c")
        url = path or owner.session.get_absolute_url()
        with CaptureQueriesContext(connection) as queries:
            owner.client.get(url)
        counts.append(len(queries))
    assert counts[0] == counts[1]
