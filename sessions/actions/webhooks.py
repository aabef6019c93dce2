"""Set a project's or a person's webhook, queue messages for it, and deliver them."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from sessions.actions.log_entries import Actor, record_in_project
from sessions.actions.passwords import record_for_person
from sessions.log_entries.webhooks import PersonalWebhookRemoved, PersonalWebhookSet, WebhookRemoved, WebhookSet
from sessions.models import LogEvent, Notification, Project, User, Webhook
from sessions.models.webhooks import Topic
from sessions.queries.faults import DATABASE_OUTAGE
from sessions.webhooks import messages, personal
from sessions.webhooks.addresses import UndeliverableError
from sessions.webhooks.outbox import queue, webhooks_of
from sessions.webhooks.signing import new_secret

logger = logging.getLogger(__name__)

RETRY_AFTER = [timedelta(seconds=seconds) for seconds in (10, 60, 300, 1800, 7200, 21600)]
LEASE = timedelta(minutes=2)
"""A process that has claimed a message and not settled it by then is assumed to have died."""
KEPT_FOR = timedelta(days=7)
_AT_ONCE = 32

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
def set_personal_webhook(user: User, url: str, format: str, delay: int, quotes_agents: bool) -> Webhook:  # noqa: A002
    """Create or update a person's own address. Their projects' logs name its host, since agents' words go there."""
    topics = [Topic.WAITING, Topic.REVIEW_REQUESTED]
    webhook, _ = Webhook.objects.select_for_update().get_or_create(user=user, defaults={"topics": topics})
    if webhook.url != url:
        webhook.url, webhook.secret = url, new_secret()
        webhook.notifications.update(error="")  # Those were the old address's.
    webhook.format, webhook.delay, webhook.quotes_agents = format, delay, quotes_agents
    webhook.save()
    record_for_person(user, PersonalWebhookSet(host=webhook.host, quotes_agents=quotes_agents), user)
    return webhook


@transaction.atomic
def remove_webhook(webhook: Webhook, *, by: Actor) -> None:
    if webhook.project:
        record_in_project(webhook.project, WebhookRemoved(host=webhook.host), by)
    if webhook.user:
        record_for_person(webhook.user, PersonalWebhookRemoved(host=webhook.host), by)
    webhook.delete()


def queue_review_request(record: LogEvent) -> None:
    """Queue a notification for a logged review request."""
    root = record.session
    if webhook := webhooks_of([root.project_id]).get(root.project_id):
        queue([Notification(webhook=webhook, session=root, topic=Topic.REVIEW_REQUESTED, subject=f"act:{record.seq}")])


def queue_test(webhook: Webhook) -> None:
    if not webhook.notifications.filter(topic=Topic.TEST, status=Status.PENDING).exists():
        Notification.objects.create(webhook=webhook, topic=Topic.TEST)


def deliver_due() -> None:
    """Send at most one due notification per webhook. Safe in several processes at once.

    That pace suits chat services. They are sent side by side, so slow receivers cost a round one timeout between them.
    """
    due = Notification.objects.filter(status=Status.PENDING, due_at__lte=timezone.now())
    # In mid-rebuild, a wait or a finding would seem to be over.
    due = due.exclude(session__is_rebuilding=True).exclude(session__parent__is_rebuilding=True)
    firsts = due.values("webhook").annotate(first=Min("pk")).order_by("first").values_list("first", flat=True)
    chosen = due.filter(pk__in=list(firsts[:_AT_ONCE]))
    with ThreadPoolExecutor(_AT_ONCE, "webhook") as pool:
        attempts = {}
        for notification in chosen.select_related("webhook__project", "webhook__user", "session__parent"):
            with _kept_apart():
                if _claim(notification) and (attempt := _start(notification, pool)):
                    attempts[attempt] = notification
        for attempt in as_completed(attempts):
            with _kept_apart():
                _settle(attempts[attempt], attempt)


def forget_old() -> None:
    """Delete notifications older than `KEPT_FOR`."""
    Notification.objects.filter(due_at__lt=timezone.now() - KEPT_FOR).delete()


@contextmanager
def _kept_apart() -> Iterator[None]:
    """A fault in one message must not leave the others unsettled, or they would be sent twice."""
    try:
        yield
    except DATABASE_OUTAGE:
        raise
    except Exception:
        logger.exception("Could not deliver a notification. It is tried again when its lease ends.")


def _claim(notification: Notification) -> bool:
    unclaimed = Notification.objects.filter(pk=notification.pk, attempts=notification.attempts, status=Status.PENDING)
    notification.attempts += 1
    return bool(unclaimed.update(attempts=notification.attempts, due_at=timezone.now() + LEASE))


def _start(notification: Notification, pool: ThreadPoolExecutor) -> Future[None] | None:
    """Word a message and begin to send it, unless it no longer holds."""
    from sessions.webhooks import sending  # Loads httpx, which a server with no webhook never needs.

    webhook = notification.webhook
    if webhook.user:
        payload = personal.payload_for(notification, webhook.user)
    else:
        payload = messages.payload_for(notification, webhook.project) if webhook.project else None
    if payload is None:
        Notification.objects.filter(pk=notification.pk).update(status=Status.OVERTAKEN)
        return None
    return pool.submit(sending.send, webhook.url, webhook.secret, str(notification.uid), *payload)


def _settle(notification: Notification, attempt: Future[None]) -> None:
    webhook, row = notification.webhook, Notification.objects.filter(pk=notification.pk)
    try:
        attempt.result()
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
