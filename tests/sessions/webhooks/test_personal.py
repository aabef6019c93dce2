"""A person's own address."""

import threading
from base64 import b64encode
from datetime import timedelta
from email.header import decode_header, make_header

import pytest
from django.utils import timezone

from sessions.actions import erasure, webhooks
from sessions.actions.keys import create_key
from sessions.models import Answer, Membership, Notification, Project, Webhook
from sessions.projections.rebuild import rebuild
from tests.sessions.webhooks.receiver import Receiver
from tests.support.events import ago, labels, state

PAGE = "/accounts/notifications/"


def asks(text="Card or credit?", **fields):
    return state("s", "waiting", **{"kind": "question", "reason": text, **fields})


@pytest.fixture
def listen(receiver, allow):
    allow("127.0.0.1")

    def set_address(user, **fields):
        defaults = {"url": receiver.url, "format": "ntfy", "delay": 30, "quotes_agents": True}
        return webhooks.set_personal_webhook(user, **defaults | fields)

    return set_address


@pytest.fixture
def arrived(receiver):
    def deliver_all():
        for _ in range(Notification.objects.filter(status="pending").update(due_at=timezone.now())):
            webhooks.deliver_due()
        return receiver.requests

    return deliver_all


def link(team):
    session = team.session("s")
    return f"http://127.0.0.1:8765/sessions/{session.uid}#wait-{session.waits[0].key}"


def test_ntfy_gets_a_subagents_wait_once_after_the_delay(team, listen, arrived, receiver):
    listen(team.owner)
    team.send(labels("s", title="Refunds", cwd="/src/billing"), asks(agent="helper"))
    webhooks.deliver_due()
    assert receiver.requests == []
    assert Notification.objects.get().due_at > timezone.now() + timedelta(seconds=15)
    [(headers, body)] = arrived()
    assert (headers["Title"], headers["Click"]) == ("Asks a question: Refunds", link(team))
    assert body.decode() == "Card or credit?\nweb · billing"
    team.send(asks(agent="helper", reminder=True))
    rebuild(team.session("s"))
    assert len(arrived()) == 1


def test_slack_gets_inert_text_beside_the_projects_own_message(team, hook, listen, deliver):
    listen(team.owner, format="slack")
    team.send(labels("s", title="<!channel>"), asks(kind="plan"))
    [own] = [message for message in deliver() if "type" not in message]
    lines = ["*Wants plan approval*: &lt;!channel&gt;", "Card or credit?", "web", f"<{link(team)}|Open on the board>"]
    assert (own["text"].split("\n"), Notification.objects.filter(status="delivered").count()) == (lines, 2)


@pytest.mark.parametrize("title", ["Grüße 🎉" * 18, "a\r\nAttach: x", "=?UTF-8?B?QQ==?=", "bell\x07"])
def test_any_title_stays_one_header_and_any_body_fits(team, listen, arrived, title):
    listen(team.owner)
    team.send(labels("s", title=title, branch="🎉" * 500), asks("🎉#" * 5000))
    [(headers, body)] = arrived()
    expected = "Asks a question: " + " ".join(team.session("s").title.split())
    assert (str(make_header(decode_header(headers["Title"]))), headers["Attach"]) == (expected, None)
    assert len(body) < 4096


def test_a_token_in_the_address_is_sent_as_basic_authentication(team, listen, arrived, receiver):
    webhooks.queue_test(listen(team.owner, url=receiver.url.replace("//", "//:tk_abc@")))
    assert arrived()[0][0]["Authorization"] == "Basic " + b64encode(b":tk_abc").decode()


def test_the_agents_words_can_be_left_out(team, listen, arrived):
    listen(team.owner, quotes_agents=False)
    team.send(labels("s", title="Refunds", cwd="/src/billing"), asks())
    [(headers, body)] = arrived()
    assert [word for word in ("Refunds", "credit", "billing", "web") if word in f"{headers['Title']}{body}"] == []


@pytest.mark.parametrize(("whose", "told"), [("viewer", "viewer"), (None, "owner")])
def test_its_person_hears_or_else_the_owners(team, listen, whose, told):
    for person in (team.owner, team.reviewer, team.viewer):
        listen(person)
    team.send(asks(), key=whose and create_key(team.project, "write", getattr(team, whose)))
    assert Notification.objects.get().webhook.user == getattr(team, told)


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda team: team.send(state("s", "working")),
        lambda team: erasure.erase_session(team.session("s"), by=team.owner),
        lambda team: Membership.objects.filter(user=team.owner).update(role="viewer"),
        lambda team: type(team.owner).objects.update(is_active=False),
    ],
    ids=["answered", "erased", "demoted", "deactivated"],
)
def test_nothing_leaves_once_it_no_longer_applies(team, listen, arrived, meanwhile):
    listen(team.owner)
    team.send(asks())
    assert Notification.objects.exists()
    meanwhile(team)
    assert arrived() == []


@pytest.mark.parametrize(("result", "messages"), [("", 0), ("delivered", 0), ("uncollected", 1)])
def test_an_answer_from_the_board_counts_unless_it_was_lost(team, listen, arrived, result, messages):
    listen(team.owner)
    team.send(asks())
    session = team.session("s")
    place = {"session": session, "root": session, "record": session.log.get(), "seq": 1, "at": timezone.now()}
    Answer.objects.create(**place, wait_key=session.waits[0].key, action="answer", result=result)
    assert len(arrived()) == messages


def test_history_and_the_demo_are_not_news(team, listen):
    listen(team.owner)
    team.send(asks(at=ago(hours=1)))
    Project.objects.update(is_demo=True)
    team.send(asks() | {"session": "demo"})
    assert not Notification.objects.exists()


def test_a_slow_receiver_does_not_hold_up_another(team, listen, arrived, receiver):
    other_has_it, waited = threading.Event(), []
    with Receiver() as other:
        receiver.before_answering = lambda: waited.append(other_has_it.wait(10))
        other.before_answering = other_has_it.set
        webhooks.queue_test(listen(team.owner))
        webhooks.queue_test(listen(team.viewer, url=other.url))
        arrived()
    assert waited == [True]


def test_the_page_saves_tests_and_shows_the_last_failure(team, allow, arrived, receiver):
    allow("127.0.0.1")
    client = team.client_of(team.viewer)
    assert client.post(PAGE, {"url": receiver.url, "format": "ntfy", "delay": "120"}).status_code == 302
    assert team.project.log.order_by("seq").last().payload == '{"host":"127.0.0.1","quotes_agents":false}'
    for receiver.status, failure in ((403, True), (200, False)):
        client.post(PAGE + "test")
        client.post(PAGE + "test")
        assert client.get(PAGE)["Refresh"] == "2"
        arrived()
        page = client.get(PAGE)
        assert ("did not arrive: 127.0.0.1 answered 403." in page.text, "Refresh" in page) == (failure, False)
    assert len(receiver.requests) == 2
    client.post(PAGE + "remove")
    assert not Webhook.objects.exists()


def test_a_private_address_is_refused_when_saved_and_when_sent(team, listen, allow, arrived, receiver):
    webhooks.queue_test(listen(team.owner))
    allow()
    page = team.client_of(team.viewer).post(PAGE, {"url": receiver.url, "format": "slack", "delay": "30"})
    assert "127.0.0.1 is a private address" in page.text
    assert (arrived(), Webhook.objects.count()) == ([], 1)


def test_an_ntfy_address_needs_a_topic(team, allow):
    allow("127.0.0.1")
    page = team.client_of(team.viewer).post(PAGE, {"url": "http://127.0.0.1/", "format": "ntfy", "delay": "30"})
    assert "a server and a topic" in page.text


def test_someone_who_has_left_sees_no_title_and_sends_nothing(team, listen, arrived):
    listen(team.viewer)
    team.send(labels("s", title="Refunds"), asks(), key=create_key(team.project, "write", team.viewer))
    client = team.client_of(team.viewer)
    assert "Refunds" in client.get(PAGE).text
    Membership.objects.filter(user=team.viewer).delete()
    assert "Refunds" not in client.get(PAGE).text
    assert (client.post(PAGE + "test").status_code, arrived()) == (403, [])
