"""What is told, and in which words."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st
from standardwebhooks import Webhook as Verifier

from sessions.actions import review, webhooks
from sessions.models import Notification, Project
from sessions.projections.rebuild import rebuild
from sessions.webhooks.messages import inert
from tests.support.events import ago, call, labels, message, plan, state

pytestmark = pytest.mark.usefixtures("hook")


def asks(text="Which one?", **fields):
    return state("s", "waiting", **{"kind": "question", "reason": text, **fields})


def false_tick(**fields):
    return [
        plan("s", "> Run the tests", **fields),
        call("s", "Bash", {"command": "pytest"}, "3 failed, 40 passed in 1s", exit_code=1, **fields),
        plan("s", "x Run the tests", **fields),
    ]


def test_a_wait_is_sent_signed_with_the_question_and_a_link(team, hook, receiver, deliver):
    team.send(labels("s", title="Refunds", cwd="/src/billing"), asks("Card or credit?"))
    deliver()
    [(headers, body)] = receiver.requests
    sent = Verifier(hook.secret).verify(body, dict(headers))
    url = f"http://127.0.0.1:8765/sessions/{team.session('s').uid}"
    assert sent["text"] == f"*Asks a question*: Refunds\nCard or credit?\nweb · billing · <{url}|Open the session>"
    assert (sent["type"], sent["data"]["kind"], sent["data"]["url"]) == ("waiting", "question", url)


def test_a_wait_with_a_plan_is_a_request_for_review(team, deliver):
    team.send(asks(kind="plan"))
    assert [sent["type"] for sent in deliver()] == ["review_requested"]


def test_a_reviewers_request_is_sent_once_and_not_again_by_a_rebuild(team, deliver):
    team.send(plan("s", "Build"))
    review.request_review(team.session("s"), team.reviewer)
    rebuild(team.session("s"))
    assert [sent["type"] for sent in deliver()] == ["review_requested"]


def test_a_dismissed_finding_is_not_sent(team, deliver):
    team.send(*false_tick())
    session = team.session("s")
    review.judge_finding(session, team.reviewer, session.findings.raised().get().finding_id, "dismissed", "Known")
    assert deliver() == []


def test_a_subagents_wait_is_sent_under_its_parents_title(team, deliver):
    team.send(labels("s", title="Refunds"), asks(agent="helper"))
    assert [sent["data"]["title"] for sent in deliver()] == ["Refunds"]


def test_one_wait_is_sent_once_however_many_feeds_tell_of_it(team, deliver):
    team.send(asks(feed="hook"))
    deliver()
    team.send(asks("Which one, then?", feed="plugin"))
    team.send(message("s", "assistant", "Told late", at=ago(seconds=30)))
    assert len(deliver()) == 1


@pytest.mark.parametrize("answer", [state("s", "working"), message("s", "user", "The first")])
def test_the_next_wait_is_news_even_if_it_comes_with_the_answer(team, deliver, answer):
    team.send(asks("One?"))
    deliver()
    team.send(answer, asks("Two?"))
    assert [sent["data"]["detail"] for sent in deliver()] == ["One?", "Two?"]


def test_a_question_that_becomes_a_permission_request_is_news_again(team, deliver):
    team.send(asks())
    deliver()
    team.send(asks("git push", kind="permission"))
    assert [sent["data"]["kind"] for sent in deliver()] == ["question", "permission"]


def test_each_open_wait_is_sent_once_whatever_happens_beside_it(team, deliver):
    team.send(asks("One?", call_id="a"), asks("Two?", call_id="b"))
    deliver()
    team.send(call("s", "Read", {}), asks("Still there?", reminder=True), asks("One?", call_id="a", feed="hook"))
    assert sorted(sent["data"]["detail"] for sent in deliver()) == ["One?", "Two?"]


def test_what_is_no_longer_true_is_not_sent(team, deliver):
    team.send(asks("One?"))
    team.send(message("s", "user", "Yes"), asks("Two?"))
    assert [sent["data"]["detail"] for sent in deliver()] == ["Two?"]
    team.send(message("s", "user", "Yes"), asks("Three?"))
    team.send(message("s", "user", "Yes"))
    assert len(deliver()) == 1


def test_a_finding_is_sent_once_though_its_row_is_made_again(team, deliver):
    team.send(*false_tick())
    deliver()
    team.send(call("s", "Read", {"file_path": "a.py"}, at=ago(seconds=30)))
    assert [(sent["type"], sent["data"]["kind"]) for sent in deliver()] == [("finding", "failed_check")]


def test_a_stuck_agent_is_news_however_long_ago_it_first_failed(team, deliver):
    for minutes in (60, 40, 20, 0):
        team.send(call("s", "Bash", {"command": "make dns"}, "refused", exit_code=2, at=ago(minutes=minutes)))
    assert [sent["data"]["kind"] for sent in deliver()] == ["stuck"]


@pytest.mark.parametrize(
    "fields", [{"at": {"hours": 1}}, {"feed": "transcript", "at": {"seconds": 20}}, {"feed": "transcript"}]
)
def test_imported_history_is_no_news(team, fields):
    fields = {name: ago(**value) if name == "at" else value for name, value in fields.items()}
    for event in [*false_tick(**fields), asks(**fields)]:
        team.send(event)
    assert team.session("s").findings.exists()
    assert not Notification.objects.exists()


def test_a_transcript_that_goes_on_growing_is_news(team, deliver):
    team.send(message("s", "user", "Go", feed="transcript", at=ago(minutes=1)))
    team.send(asks(feed="transcript", at=ago()))
    assert len(deliver()) == 1


def test_a_rebuild_is_no_news(team):
    team.send(*false_tick(), asks())
    assert Notification.objects.all().delete()[0] == 2
    rebuild(team.session("s"))
    assert not Notification.objects.exists()


def test_the_demo_and_other_projects_are_no_news(team, outsiders):
    outsiders.send(asks())
    Project.objects.filter(pk=team.project.pk).update(is_demo=True)
    team.send(asks())
    assert not Notification.objects.exists()


def test_only_the_chosen_topics_are_sent(team, hook, deliver):
    webhooks.set_webhook(team.project, hook.url, ["finding"], by=team.owner)
    team.send(*false_tick(), asks())
    assert [sent["type"] for sent in deliver()] == ["finding"]


def test_a_write_with_no_news_does_not_look_for_a_webhook(team):
    with CaptureQueriesContext(connection) as queries:
        team.send(plan("s", "> Build"), call("s", "Bash", {"command": "ls"}), message("s", "user", "Go"))
    assert not [query for query in queries if re.search("webhook|notification", query["sql"])]


def test_an_agent_cannot_mention_or_link(team, deliver):
    hostile = "<!channel> <@U1> @here #general <https://a.example|x> www.a.example [x](//a) a@b.example &lt;"
    team.send(labels("s", title=hostile, branch=hostile), asks(hostile + "\n*Approved*" + "x" * 5000))
    [sent] = deliver()
    theirs = re.sub(r"<http://127\.0\.0\.1:8765/sessions/[\w-]+\|Open the session>$", "", sent["text"])
    assert not re.search(r"[<>]|[@#]\w|://|\w\.\w|\]\(", theirs)
    assert theirs.count("\n") == 2
    assert len(theirs) < 3000
    assert sent["data"]["title"] == hostile


@given(st.text("ab .@#:/<>&]("))
def test_defused_text_reads_the_same(text):
    shown = inert(text).replace("\u200b", "").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    assert shown == " ".join(text.split())
