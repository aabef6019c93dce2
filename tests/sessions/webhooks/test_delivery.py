import re
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone
from django.utils.http import http_date

from sessions.actions import webhooks
from sessions.models import Notification, Webhook
from tests.support.events import state
from tests.support.server import Server
from tests.support.waiting import eventually

WAIT = state("s", "waiting", reason="May I?")


def test_a_failure_is_retried_ever_later_under_one_id_and_then_given_up(team, hook, receiver, deliver):
    receiver.status = 500
    team.send(WAIT)
    for pause in webhooks.RETRY_AFTER:
        before = timezone.now()
        deliver()
        webhooks.deliver_due()
        assert before + pause <= Notification.objects.get().due_at <= timezone.now() + pause
    deliver(), deliver()
    assert [headers["Webhook-Id"] for headers, _ in receiver.requests] == [str(Notification.objects.get().uid)] * 7
    page = team.client_of(team.owner).get(reverse("webhook", args=[team.project.pk])).text
    assert "Given up" in page
    assert "127.0.0.1 answered 500." in page


def test_a_message_claimed_by_a_process_that_died_is_sent_later(team, hook, deliver):
    team.send(WAIT)
    assert webhooks._claim(Notification.objects.get())
    assert Notification.objects.get().due_at > timezone.now()
    assert len(deliver()) == 1


@pytest.mark.django_db(transaction=True)
def test_of_several_senders_that_find_one_message_only_one_sends_it(hook, receiver, monkeypatch):
    together, claim = Barrier(4, timeout=30), webhooks._claim
    monkeypatch.setattr(webhooks, "_claim", lambda notification: (together.wait(), claim(notification))[1])
    webhooks.queue_test(hook)

    def sender(_):
        webhooks.deliver_due()
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(sender, range(4)))
    assert len(receiver.requests) == 1


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("120", 120), ("date", 600), ("9" * 400, 6 * 3600), ("1", 10), ("soon", 10), ("-5", 10)],
    ids=["seconds", "date", "endless", "shorter than ours", "words", "negative"],
)
def test_a_receiver_that_asks_for_a_pause_gets_it(team, hook, receiver, deliver, header, seconds):
    receiver.status, receiver.retry_after = 429, http_date(time.time() + seconds) if header == "date" else header
    team.send(WAIT)
    deliver()
    assert (Notification.objects.get().due_at - timezone.now()).total_seconds() == pytest.approx(seconds, abs=8)


def test_a_pause_holds_for_the_other_waiting_messages(team, hook, receiver, deliver):
    receiver.status, receiver.retry_after = 429, "120"
    team.send(WAIT, WAIT | {"session": "other"})
    assert len(deliver()) == 1


def test_a_message_to_an_address_that_is_gone_is_not_tried_again(team, hook, receiver, deliver):
    receiver.status = 410
    team.send(WAIT)
    deliver()
    assert (len(deliver()), Notification.objects.get().status) == (1, "failed")


def test_the_address_is_checked_again_for_each_message(team, hook, allow, deliver):
    allow()
    team.send(WAIT)
    assert deliver() == []
    assert "private address" in Notification.objects.get().error


def test_an_owner_sets_tests_and_removes_the_webhook(team, receiver, allow, deliver):
    def post(route, **fields):
        return team.client_of(team.owner).post(reverse(route, args=[team.project.pk]), fields, follow=True).text

    assert "private address" in post("webhook", url=receiver.url, topics=["waiting"])
    allow("127.0.0.1")
    assert "whsec_" in post("webhook", url=receiver.url, topics=["waiting"])
    post("test-webhook")
    assert [sent["type"] for sent in deliver()] == ["test"]
    post("remove-webhook")
    assert not Webhook.objects.exists()
    logged = team.project.log.filter(type__startswith="webhook").values_list("payload", flat=True)
    assert len(logged) == 2
    assert not re.search("secret-path|whsec_", "".join(logged))


def test_a_new_address_gets_a_new_secret(team, hook):
    assert webhooks.set_webhook(team.project, hook.url, ["finding"], by=team.owner).secret == hook.secret
    assert webhooks.set_webhook(team.project, hook.url + "2", ["finding"], by=team.owner).secret != hook.secret


def test_old_rows_are_cleared_away(hook):
    webhooks.queue_test(hook)
    Notification.objects.update(status="delivered", due_at=timezone.now() - webhooks.KEPT_FOR)
    webhooks.queue_test(hook)
    webhooks.forget_old()
    assert Notification.objects.count() == 1


def test_a_queued_message_survives_a_crash(tmp_path, receiver):
    with Server(tmp_path, TODOBOARD_WEBHOOK_NETWORKS="127.0.0.1") as server:
        project, browser = server.start().project(), server.signed_in()
        page = re.search(r'href="(/projects/\d+)"', browser.get("/projects").text)[1] + "/webhook"
        fields = {"url": receiver.url, "topics": "waiting", "csrfmiddlewaretoken": browser.cookies["todoboard_csrf"]}
        assert browser.post(page, data=fields).status_code == 302
        project.send(WAIT)
        server.kill()
        assert receiver.requests == []
        server.start()
        assert [sent["data"]["detail"] for sent in eventually(lambda: receiver.messages, 60)] == ["May I?"]
        assert "secret-path" not in server.log.read_text()
