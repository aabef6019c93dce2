"""The outbox: notifications that wait in the database until a background job delivers them."""

from collections.abc import Collection
from datetime import timedelta

from sessions.models import Notification, Webhook

GRACE = timedelta(seconds=5)
"""Someone at the terminal answers most prompts by then, and late events clear most passing findings."""


def webhooks_of(project_ids: Collection[int]) -> dict[int, Webhook]:
    """The projects' webhooks by project id. The demo project sends no notifications."""
    return {hook.project_id: hook for hook in Webhook.objects.filter(project__in=project_ids, project__is_demo=False)}


def queue(notifications: Collection[Notification]) -> None:
    """Queue notifications, in the transaction that causes them. Unsubscribed topics and duplicates are skipped."""
    wanted = [notification for notification in notifications if notification.topic in notification.webhook.topics]
    for notification in wanted:
        notification.due_at += GRACE
    Notification.objects.bulk_create(wanted, ignore_conflicts=True)
