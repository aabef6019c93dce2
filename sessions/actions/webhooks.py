"""Set a project's webhook, queue messages for it, and deliver them."""

from collections.abc import Sequence
from datetime import timedelta

import orjson
from django.db import transaction
from django.utils import timezone

from sessions.actions.log_entries import Actor, record_in_project
from sessions.log_entries.webhooks import WebhookRemoved, WebhookSet
from sessions.models import LogEvent, Notification, Project, Webhook
from sessions.models.webhooks import Topic
from sessions.webhooks.addresses import UndeliverableError
from sessions.webhooks.messages import message_for
from sessions.webhooks.outbox import queue, webhooks_of
from sessions.webhooks.signing import new_secret

RETRY_AFTER = [timedelta(seconds=seconds) for seconds in (10, 60, 300, 1800, 7200, 21600)]
LEASE = timedelta(minutes=2)
"""A process that has claimed a message and not settled it by then is assumed to have died."""
KEPT_FOR = timedelta(days=7)

Status = Notification.Status


@transaction.atomic
def set_webhook(project: Project, url: str, topics: Sequence[str], *, by: Actor) -> Webhook:
    """Create or update the project's webhook. A new URL gets a new secret, since the old receiver knows the old."""
    project.lock()
    webhook = Webhook.objects.filter(project=project).first() or Webhook(project=project)
    if webhook.url != url:
        webhook.url, webhook.secret = url, new_secret()
    webhook.topics = list(topics)
    webhook.save()
    record_in_project(project, WebhookSet(host=webhook.host, topics=webhook.topics), by)
    return webhook


@transaction.atomic
def remove_webhook(webhook: Webhook, *, by: Actor) -> None:
    record_in_project(webhook.project, WebhookRemoved(host=webhook.host), by)
    webhook.delete()


def queue_review_request(record: LogEvent) -> None:
    """Queue a notification for a logged review request."""
    root = record.session
    if webhook := webhooks_of([root.project_id]).get(root.project_id):
        queue([Notification(webhook=webhook, session=root, topic=Topic.REVIEW_REQUESTED, subject=f"act:{record.seq}")])


def queue_test(webhook: Webhook) -> None:
    Notification.objects.create(webhook=webhook, topic=Topic.TEST)


def deliver_due() -> None:
    """Send at most one due notification per webhook. Safe in several processes at once.

    That pace suits chat services, and a slow receiver delays the others only once.
    """
    due = Notification.objects.filter(status=Status.PENDING, due_at__lte=timezone.now()).order_by("pk")
    webhook_ids = set(due.order_by().values_list("webhook", flat=True).distinct())
    for webhook_id in webhook_ids:
        notification = due.filter(webhook=webhook_id).select_related("webhook__project", "session__parent").first()
        if notification and _claim(notification):
            _deliver(notification)


def forget_old() -> None:
    """Delete notifications older than `KEPT_FOR`."""
    Notification.objects.filter(due_at__lt=timezone.now() - KEPT_FOR).delete()


def _claim(notification: Notification) -> bool:
    unclaimed = Notification.objects.filter(pk=notification.pk, attempts=notification.attempts, status=Status.PENDING)
    notification.attempts += 1
    return bool(unclaimed.update(attempts=notification.attempts, due_at=timezone.now() + LEASE))


def _deliver(notification: Notification) -> None:
    from sessions.webhooks import sending  # Loads httpx, which a server with no webhook never needs.

    webhook, row = notification.webhook, Notification.objects.filter(pk=notification.pk)
    if (message := message_for(notification)) is None:
        row.update(status=Status.OVERTAKEN)
        return
    try:
        sending.send(webhook.url, webhook.secret, str(notification.uid), orjson.dumps(message))
    except UndeliverableError as error:
        if error.is_final or notification.attempts > len(RETRY_AFTER) or notification.topic == Topic.TEST:
            row.update(status=Status.FAILED, error=str(error))
        else:
            row.update(due_at=timezone.now() + RETRY_AFTER[notification.attempts - 1], error=str(error))
        if error.retry_after:  # The receiver's request covers the other messages that wait for it too.
            resume_at = timezone.now() + error.retry_after
            webhook.notifications.filter(status=Status.PENDING, due_at__lt=resume_at).update(due_at=resume_at)
    else:
        row.update(status=Status.DELIVERED, error="")
